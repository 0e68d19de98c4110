/* Names for addresses, from an ELF file's symbol table or from the kernel's. Not signal-safe. */
#ifndef IJEN_SYMBOLS_SYMBOL_TABLE_H
#define IJEN_SYMBOLS_SYMBOL_TABLE_H

#include "base/buffer.h"

struct symbol_table;

/* The functions and C++ vtables of the library that is loaded at `base`, from its separate debug
 * file if one is installed. NULL when there is no symbol table, or when the file at `path` is no
 * longer the one that was loaded. The peek guard must be in place.
 *
 * It keeps 12 bytes a symbol and an open descriptor; names are read when asked for. */
struct symbol_table *symbol_table_of_library(const char *path, uintptr_t base);

/* NULL when the kernel hides its addresses from this process. */
struct symbol_table *symbol_table_of_kernel(void);

/* Appends the name of the symbol that covers the address. False when none does. */
MUST_CHECK bool symbol_table_name(const struct symbol_table *table, uintptr_t address,
                                  struct buffer *name);

/* The address of the variable of this name and size in a loaded library, even one that is not
 * exported, or 0. */
uintptr_t symbol_find_variable(const char *path, uintptr_t base, const char *name, size_t size);

/* The same for the first function whose name matches (base/pattern.h). */
uintptr_t symbol_find_function(const char *path, uintptr_t base, const char *pattern);

size_t symbol_table_memory_bytes(const struct symbol_table *table);

/* NULL is allowed. */
void symbol_table_destroy(struct symbol_table *table);

#endif
