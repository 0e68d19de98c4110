#include "agent/sources/worker.h"

#include "agent/vm/threads.h"
#include "agent/vm/vm.h"
#include "os/thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic int64_t total_cpu_ns;

static void *run(void *context) {
    struct worker *worker = context;
    struct error unused; /* The JVM refuses a thread only when it is about to end. */
    threads_enter_own();
    if (!worker->enters_jvm || vm_thread_enter(worker->name, &unused)) {
        for (int64_t counted_ns = 0; !worker->stopping;) {
            struct timespec due = clock_timespec(worker->step());
            int64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
            total_cpu_ns += cpu_ns - counted_ns;
            counted_ns = cpu_ns;
            while (syscall(SYS_futex, &worker->woken, FUTEX_WAIT_BITSET_PRIVATE, 0, &due, NULL,
                           FUTEX_BITSET_MATCH_ANY) != 0 &&
                   errno == EINTR) {
            }
            worker->woken = 0;
        }
        if (worker->enters_jvm)
            vm_thread_leave();
    }
    threads_leave_own();
    return NULL;
}

bool worker_start(struct worker *worker, struct error *err) {
    worker->stopping = false;
    worker->woken = 0;
    errno = thread_start(&worker->thread, worker->name, run, worker);
    worker->is_running = errno == 0;
    return worker->is_running || error_errno(err, "cannot start the thread %s", worker->name);
}

void worker_wake(struct worker *worker) {
    int saved_errno = errno;
    if (!worker->woken && !atomic_exchange(&worker->woken, 1))
        syscall(SYS_futex, &worker->woken, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    errno = saved_errno;
}

void worker_stop(struct worker *worker) {
    if (!worker->is_running)
        return;
    worker->stopping = true;
    worker_wake(worker);
    pthread_join(worker->thread, NULL);
    worker->is_running = false;
}

int64_t workers_cpu_ns(void) {
    return total_cpu_ns;
}
