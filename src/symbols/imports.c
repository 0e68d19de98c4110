#include "symbols/imports.h"

#include "base/buffer.h"
#include "os/arch.h"

#include <dlfcn.h>
#include <link.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct object {
    uintptr_t base;
    uintptr_t start;
    uintptr_t end;
    const Elf64_Dyn *dynamic;
};

struct redirection {
    const char *name;
    uintptr_t original;
    uintptr_t replacement;
    uint64_t loads;
    struct buffer objects; /* Each is followed by its path. */
};

static int list_object(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct redirection *job = context;
    if (job->objects.size == 0 && job->loads == info->dlpi_adds)
        return 1;
    job->loads = info->dlpi_adds;
    struct object object = {.base = info->dlpi_addr, .start = UINTPTR_MAX};
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            object.start = min_u64(object.start, start);
            object.end = max_u64(object.end, start + segment->p_memsz);
        } else if (segment->p_type == PT_DYNAMIC) {
            object.dynamic = (const Elf64_Dyn *)start;
        }
    }
    buffer_append(&job->objects, &object, sizeof object);
    buffer_append(&job->objects, info->dlpi_name, strlen(info->dlpi_name) + 1);
    return 0;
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

/* Has the kernel add 0 to it, which fails rather than faults. */
static bool is_writable(const void *word) {
    uint32_t unused = 0;
    return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, NULL, word,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

/* The page is left as it was found: the linker may have protected it, or another agent opened it.
 */
static void write_slot(_Atomic uintptr_t *slot, uintptr_t value) {
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    void *page = (void *)((uintptr_t)slot / page_size * page_size);
    bool protected = !is_writable((const void *)slot);
    if (protected && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    atomic_store(slot, value);
    if (protected)
        mprotect(page, page_size, PROT_READ);
}

static void redirect_in(const struct object *object, const struct redirection *job) {
    static const int64_t TABLES[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const Elf64_Sym *symbols = dynamic_pointer(object, DT_SYMTAB);
    const char *names = dynamic_pointer(object, DT_STRTAB);
    for (size_t t = 0; t < COUNT_OF(TABLES); t++) {
        const Elf64_Rela *table = dynamic_pointer(object, TABLES[t][0]);
        size_t count = dynamic_value(object, TABLES[t][1]) / sizeof *table;
        /* The relative ones come first, and name nothing. */
        for (size_t i = TABLES[t][0] == DT_RELA ? dynamic_value(object, DT_RELACOUNT) : 0;
             i < count; i++) {
            uint64_t type = ELF64_R_TYPE(table[i].r_info);
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
            if ((type != ARCH_RELOCATION_CALL && type != ARCH_RELOCATION_ADDRESS) ||
                symbol->st_shndx != SHN_UNDEF || strcmp(names + symbol->st_name, job->name) != 0)
                continue;
            /* A slot that is still lazy points into its own library. */
            _Atomic uintptr_t *slot = (void *)(object->base + table[i].r_offset);
            if (*slot == job->original || (*slot >= object->start && *slot < object->end))
                write_slot(slot, job->replacement);
        }
    }
}

void imports_redirect(const char *name, uintptr_t original, uintptr_t replacement,
                      uint64_t *loads) {
    struct redirection job = {name, original, replacement, *loads};
    dl_iterate_phdr(list_object, &job);
    *loads = job.loads;
    for (size_t at = 0; at < job.objects.size && !job.objects.failed;) {
        struct object object;
        memcpy(&object, job.objects.data + at, sizeof object);
        const char *path = (const char *)job.objects.data + at + sizeof object;
        at += sizeof object + strlen(path) + 1;
        /* Opening it waits until it is relocated, and keeps it from being unloaded meanwhile. */
        void *handle = dlopen(path[0] ? path : NULL, RTLD_LAZY | RTLD_NOLOAD);
        struct link_map *loaded = NULL;
        if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &loaded) == 0 && object.dynamic &&
            loaded->l_ld == object.dynamic && loaded->l_addr == object.base &&
            (replacement < object.start || replacement >= object.end))
            redirect_in(&object, &job);
        if (handle)
            dlclose(handle);
    }
    buffer_free(&job.objects);
}
