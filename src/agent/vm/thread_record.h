/* Who a thread is, for as long as events may refer to it. */
#ifndef IJEN_AGENT_VM_THREAD_RECORD_H
#define IJEN_AGENT_VM_THREAD_RECORD_H

#include "base/buffer.h"

#include <jvmti.h>
#include <stdatomic.h>

struct thread_record {
    int tid;
    uint32_t
        index; /* Below THREADS_MAX, and unique among live records: for a source's own table. */
    struct thread_record *_Atomic next;
    /* Set with each sample. Only threads that are sampled have their names looked up again. */
    atomic_bool active;
    /* The C++ vtable of the JVM's thread object, which names it where the JVM does not (JDK 8). */
    _Atomic uintptr_t vtable;
    /* Its JavaThread while it may run Java code, or 0. Another thread reads it only with peek. */
    _Atomic uintptr_t vm_thread;

    atomic_bool has_ended;  /* Whoever keeps the record must let go of it at the next flush. */
    bool is_own;            /* The profiler's. */
    _Atomic uint32_t pokes; /* A bit for each reason (sources/poke.h). */

    /* Only through the functions below. */
    char *name;
    int64_t java_id; /* 0 when it is not a thread of Java's. */
    _Atomic uint32_t name_version;

    /* The registry's. */
    uint8_t state;
    jweak java_thread;
    int64_t last_cpu_ns; /* A recent reading, for a thread that ends unannounced. */
    int64_t named_at_ns;
    uint64_t ended_at_flush;

    /* The recorder's. */
    uint32_t jfr_id;
    uint32_t jfr_chunk;
    uint32_t jfr_name_version;
    uint32_t filter_name_version;
    bool jfr_described;
    bool selected;
};

/* These may be called from any thread. A Java name is never replaced by the kernel's. */
void thread_record_set_name(struct thread_record *thread, const char *name, int64_t java_id);
void thread_record_read_kernel_name(struct thread_record *thread);

/* Calls into the JVM, so the caller must hold no lock that the JVM's threads may want. */
void thread_record_read_java_name(struct thread_record *thread, JNIEnv *jni, jthread java_thread);

/* Appends the name, if there is one, and returns the Java id. */
int64_t thread_record_name(const struct thread_record *thread, struct buffer *name);

/* Thread.getId(), without running Java code. */
int64_t thread_java_id(JNIEnv *jni, jthread java_thread);

#endif
