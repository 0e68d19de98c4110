#include "symbols/imports.h"

#include "os/arch.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

struct object {
    uintptr_t wanted;
    uintptr_t base;
    uintptr_t end;
    const Elf64_Dyn *dynamic;
    uintptr_t read_only_start; /* The part that the linker protects after relocating it. */
    uintptr_t read_only_end;
};

static int find_object(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct object *result = context;
    struct object object = {.wanted = result->wanted, .base = info->dlpi_addr};
    bool found = false;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            found |= object.wanted - start < segment->p_memsz;
            object.end = start + segment->p_memsz;
        } else if (segment->p_type == PT_DYNAMIC) {
            object.dynamic = (const Elf64_Dyn *)start;
        } else if (segment->p_type == PT_GNU_RELRO) {
            object.read_only_start = start;
            object.read_only_end = start + segment->p_memsz;
        }
    }
    if (found)
        *result = object;
    return found;
}

static uintptr_t dynamic_value(const struct object *object, int64_t tag) {
    for (const Elf64_Dyn *entry = object->dynamic; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

/* glibc relocates these entries in place; other dynamic linkers leave them as offsets. */
static const void *dynamic_pointer(const struct object *object, int64_t tag) {
    uintptr_t value = dynamic_value(object, tag);
    return (const void *)(value && value < object->base ? object->base + value : value);
}

static bool write_slot(const struct object *object, _Atomic uintptr_t *slot, uintptr_t value) {
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)slot / page_size * page_size;
    /* The linker rounds both ends down, so a last partial page stays writable. */
    bool protected =
        (uintptr_t)slot >= object->read_only_start && page + page_size <= object->read_only_end;
    if (protected && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    /* The page stays writable: other agents patch this table too, and may have opened it already.
     */
    atomic_store(slot, value);
    return true;
}

bool imports_redirect(uintptr_t address_in_library, const char *name, uintptr_t replacement,
                      _Atomic uintptr_t *original) {
    static const int64_t TABLES[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    struct object object = {.wanted = address_in_library};
    if (!dl_iterate_phdr(find_object, &object) || !object.dynamic)
        return false;
    const Elf64_Sym *symbols = dynamic_pointer(&object, DT_SYMTAB);
    const char *names = dynamic_pointer(&object, DT_STRTAB);
    bool redirected = false;
    for (size_t t = 0; t < COUNT_OF(TABLES); t++) {
        const Elf64_Rela *table = dynamic_pointer(&object, TABLES[t][0]);
        size_t count = dynamic_value(&object, TABLES[t][1]) / sizeof *table;
        for (size_t i = 0; i < count; i++) {
            uint64_t type = ELF64_R_TYPE(table[i].r_info);
            if ((type != ARCH_RELOCATION_CALL && type != ARCH_RELOCATION_ADDRESS) ||
                strcmp(names + symbols[ELF64_R_SYM(table[i].r_info)].st_name, name) != 0)
                continue;
            _Atomic uintptr_t *slot = (void *)(object.base + table[i].r_offset);
            /* A slot that is still lazy leads to the resolver, which would overwrite ours. */
            uintptr_t target = *slot;
            if (target >= object.base && target < object.end)
                target = (uintptr_t)dlsym(RTLD_DEFAULT, name);
            if (!target || target == replacement)
                continue;
            *original = target;
            redirected |= write_slot(&object, slot, replacement);
        }
    }
    return redirected;
}
