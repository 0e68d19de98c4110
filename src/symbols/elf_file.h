/* The symbol table of an ELF file, read with pread. A mapping would count towards the JVM's memory
 * and would fault if the file were cut short. */
#ifndef IJEN_SYMBOLS_ELF_FILE_H
#define IJEN_SYMBOLS_ELF_FILE_H

#include "base/buffer.h"

#include <elf.h>

struct elf_file {
    int fd;
    Elf64_Shdr symbols;
    Elf64_Shdr names;
};

/* Opens the best table for the library loaded at `base`: its own full one, that of its debug file,
 * or its exports. The caller closes file->fd. */
MUST_CHECK bool elf_file_open(const char *path, uintptr_t base, struct elf_file *file);

/* Calls `visit` for each defined symbol until it returns false. */
void elf_file_each_symbol(const struct elf_file *file,
                          bool (*visit)(void *context, const Elf64_Sym *symbol), void *context);

/* Appends the name at this offset in the table of names. */
MUST_CHECK bool elf_file_name(const struct elf_file *file, uint32_t offset, struct buffer *name);

#endif
