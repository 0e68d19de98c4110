#include "os/patch.h"

#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Has the kernel add 0 to it, which fails rather than faults. */
static bool is_writable(const void *word) {
    uint32_t unused = 0;
    return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, NULL, word,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

bool patch_word(void *word, uintptr_t value) {
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    void *page = (void *)((uintptr_t)word / page_size * page_size);
    /* Or one caller could close the page that another has just found open. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool protected = !is_writable(word);
    bool is_open = !protected || mprotect(page, page_size, PROT_READ | PROT_WRITE) == 0;
    if (is_open)
        atomic_store((_Atomic uintptr_t *)word, value);
    if (is_open && protected)
        mprotect(page, page_size, PROT_READ);
    pthread_mutex_unlock(&lock);
    return is_open;
}
