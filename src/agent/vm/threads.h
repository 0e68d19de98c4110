/* Every thread of the process during one recording: Java's, the JVM's own, and native ones.
 *
 * Threads report themselves before they run and as they end (births.h). The few that cannot are
 * found in /proc. A record outlives its thread until the recorder has written all that refers to
 * it.
 *
 * The functions that are not signal-safe belong to the session thread, except where noted. */
#ifndef IJEN_AGENT_VM_THREADS_H
#define IJEN_AGENT_VM_THREADS_H

#include "agent/vm/thread_record.h"
#include "base/error.h"

enum { THREADS_MAX = 1 << 16 };

/* Called one at a time, from any thread, under a lock: they must not call into the JVM. */
struct threads_observer {
    void *context;
    /* `unseen_cpu_ns` is what a thread that was found late used before. */
    void (*on_found)(void *context, struct thread_record *thread, int64_t unseen_cpu_ns);
    /* Called by the thread itself, or when it can run no signal handler of ours any more. */
    void (*on_gone)(void *context, struct thread_record *thread);
};

/* The world must be open. Reports the threads that are there now, the busiest first, but for the
 * caller and `own_tid`, which are the profiler's. */
MUST_CHECK bool threads_start(struct threads_observer observer, int own_tid, struct error *err);

/* Finds strangers, follows renames, and frees records. `flushes` counts the recorder's flushes. */
void threads_tick(uint64_t flushes);

/* Reports every thread as gone and then as found. */
void threads_report_again(void);

/* Reports every thread as gone. The records stay until threads_free. */
void threads_stop(void);
void threads_free(void);

size_t threads_memory_bytes(void);

/* The calling thread's record, or NULL. */
SIGNAL_SAFE struct thread_record *threads_current(void);

/* The newest record with this id, which may be of a thread that has just ended; or NULL. */
SIGNAL_SAFE struct thread_record *threads_find(int tid);

/* The first and the last thing that a further thread of the profiler's does. */
void threads_enter_own(void);
void threads_leave_own(void);

#endif
