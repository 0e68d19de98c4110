#include "agent/sources/wall/roster.h"

#include <sys/mman.h>

void *roster_map_table(size_t item_bytes) {
    void *table = mmap(NULL, THREADS_MAX * item_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (table == MAP_FAILED)
        return NULL;
    madvise(table, THREADS_MAX * item_bytes, MADV_NOHUGEPAGE);
    return table;
}

void roster_unmap_table(void *table, size_t item_bytes) {
    if (table)
        munmap(table, THREADS_MAX * item_bytes);
}
