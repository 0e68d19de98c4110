#include "symbols/library.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

/* The list can be relinked under us; a bound keeps a cycle from hanging the handler. */
enum { MAX_LIBRARIES = 8192, MAX_SEGMENTS = 64, ELF_MAGIC = 0x464c457f };

static bool contains(const struct library *library, uintptr_t address) {
    return address >= library->code_start && address < library->code_end;
}

static void read_segments(struct library *library, uintptr_t headers, size_t count) {
    for (size_t i = 0; i < count && i < MAX_SEGMENTS; i++) {
        uintptr_t header = headers + i * sizeof(Elf64_Phdr);
        uint32_t type = peek_u32(header + offsetof(Elf64_Phdr, p_type));
        uintptr_t start = library->base + peek_word(header + offsetof(Elf64_Phdr, p_vaddr));
        if (type == PT_GNU_EH_FRAME) {
            library->unwind_table = start;
        } else if (type == PT_LOAD && peek_u32(header + offsetof(Elf64_Phdr, p_flags)) & PF_X) {
            library->code_start = library->code_start ? library->code_start : start;
            library->code_end = start + peek_word(header + offsetof(Elf64_Phdr, p_memsz));
        }
    }
}

static bool search_link_map(uintptr_t link, uintptr_t address, struct library *out) {
    struct library found = {0};
    for (size_t i = 0; link && i < MAX_LIBRARIES; i++) {
        uintptr_t base = peek_word(link + offsetof(struct link_map, l_addr));
        if (base <= address && base > found.base) {
            found.base = base;
            found.path = peek_word(link + offsetof(struct link_map, l_name));
        }
        link = peek_word(link + offsetof(struct link_map, l_next));
    }
    if (!found.base || peek_u32(found.base) != ELF_MAGIC)
        return false;
    read_segments(&found, found.base + peek_word(found.base + offsetof(Elf64_Ehdr, e_phoff)),
                  peek_u16(found.base + offsetof(Elf64_Ehdr, e_phnum)));
    if (!contains(&found, address))
        return false;
    *out = found;
    return true;
}

bool libraries_find(const struct libraries *libraries, uintptr_t address, struct library *out) {
    for (size_t i = 0; i < COUNT_OF(libraries->resident); i++) {
        if (contains(&libraries->resident[i], address)) {
            *out = libraries->resident[i];
            return true;
        }
    }
    return search_link_map(libraries->link_map, address, out);
}

void libraries_init(struct libraries *libraries, uintptr_t libjvm_address) {
    *libraries = (struct libraries){0};
    struct link_map *program = NULL;
    void *handle = dlopen(NULL, RTLD_LAZY);
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &program) != 0)
        return;
    libraries->link_map = (uintptr_t)program;
    /* A program that is not position-independent has base 0, and no ELF header there. */
    libraries->resident[LIBRARY_PROGRAM] =
        (struct library){.base = program->l_addr, .path = (uintptr_t)program->l_name};
    read_segments(&libraries->resident[LIBRARY_PROGRAM], getauxval(AT_PHDR), getauxval(AT_PHNUM));
    search_link_map(libraries->link_map, libjvm_address, &libraries->resident[LIBRARY_JVM]);
    search_link_map(libraries->link_map, (uintptr_t)getauxval, &libraries->resident[LIBRARY_C]);
    for (size_t i = 0; i < LIBRARY_RESIDENT_COUNT; i++)
        libraries->resident[i].resident = true;
}

static int read_unload_count(struct dl_phdr_info *info, size_t size, void *count) {
    (void)size;
    *(uint64_t *)count = info->dlpi_subs;
    return 1;
}

uint64_t libraries_unload_count(void) {
    uint64_t count = 0;
    dl_iterate_phdr(read_unload_count, &count);
    return count;
}
