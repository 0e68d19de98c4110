#include "agent/sources/poke.h"

#include "agent/recorder/gate.h"
#include "agent/sources/cpu/cpu_signal.h"
#include "agent/vm/threads.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

static poke_handler *_Atomic handlers[POKE_REASON_COUNT];
static _Atomic uint32_t waiting; /* Too high by those that threads took to their end. */
static int process_id;

bool poke_listen(enum poke_reason reason, poke_handler *handler, struct error *err) {
    handlers[reason] = handler;
    process_id = getpid();
    waiting = 0;
    return cpu_signal_claim(err) != 0;
}

bool poke_send(struct thread_record *thread, enum poke_reason reason) {
    uint32_t bit = 1U << reason;
    int saved_errno = errno;
    /* The application may have taken the signal for itself. */
    int signal = cpu_signal_number();
    bool sent = false;
    if (signal) {
        waiting++;
        if (atomic_fetch_or(&thread->pokes, bit) & bit)
            waiting--;
        else
            sent = syscall(SYS_tgkill, process_id, thread->tid, signal) == 0;
    }
    errno = saved_errno;
    return sent;
}

bool pokes_may_be_waiting(void) {
    return atomic_load_explicit(&waiting, memory_order_relaxed) != 0;
}

void pokes_answer(const ucontext_t *context) {
    struct gate_door *door = gate_enter();
    if (!door)
        return;
    struct thread_record *thread = threads_current();
    uint32_t reasons = thread && thread->pokes ? atomic_exchange(&thread->pokes, 0) : 0;
    for (size_t reason = 0; reason < POKE_REASON_COUNT; reason++) {
        if (reasons >> reason & 1) {
            waiting--;
            handlers[reason](thread, context);
        }
    }
    gate_leave(door);
}
