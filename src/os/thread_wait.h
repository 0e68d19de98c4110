/* What the kernel knows of a thread of this process that is not running. Asking does not disturb
 * the thread. */
#ifndef IJEN_OS_THREAD_WAIT_H
#define IJEN_OS_THREAD_WAIT_H

#include "base/base.h"

#include <ucontext.h>

enum wait_kind {
    WAIT_NONE,   /* It runs, or waits for a processor. */
    WAIT_THREAD, /* For another thread or a signal, perhaps with a timeout. */
    WAIT_TIME,   /* For time to pass, or a process to end. */
    WAIT_LOCK,   /* For a pthread mutex, a file lock or the address space. */
    WAIT_IO,
    WAIT_PAGE, /* In a page fault, at any instruction. */
    WAIT_UNKNOWN,
};

struct thread_wait {
    enum wait_kind kind;
    uintptr_t pc, sp; /* 0 where the kernel does not tell. */
};

/* False when the thread has ended, or /proc cannot be read. */
MUST_CHECK bool thread_wait_read(int tid, struct thread_wait *wait);

/* The wait that the signal being handled has interrupted. */
SIGNAL_SAFE enum wait_kind thread_wait_interrupted(const ucontext_t *context);

/* How long it has waited for a processor in all; -1 where the kernel does not count that. A wait is
 * added when it ends. */
int64_t thread_ready_ns(int tid);

#endif
