#include "agent/vm/threads.h"

#include "agent/vm/births.h"
#include "agent/vm/vm.h"
#include "agent/vm/world.h"
#include "os/thread.h"

#include <stdlib.h>
#include <sys/mman.h>

#define RENAME_PERIOD_NS (300 * NS_PER_MS)
/* /proc is read when the count of threads is not what we know, but for no more than a hundredth of
 * the time. A birth and a death leave the count unchanged, so it is also read once a second, but
 * for no more than a thousandth of the time. */
#define SCAN_PERIOD_NS NS_PER_S
enum { BUCKETS = 4096, URGENT_SCAN_COST_FACTOR = 100, SCAN_COST_FACTOR = 1000 };

enum state { FREE, LIVE, OWN, ENDED, UNLINKED };

/* No JNI or JVMTI call is made under the lock: it could wait for a collection that waits for a new
 * worker thread, which waits for the lock. */
static struct {
    struct thread_record *_Atomic buckets[BUCKETS];
    pthread_mutex_t lock;
    pthread_cond_t unpinned;
    struct thread_record *records;
    struct thread_record *free_records;
    uint32_t used;
    size_t alive;
    size_t pins; /* Threads that use their own record outside the lock. */
    bool running;
    struct threads_observer observer;
    uint64_t flushes;
    int64_t scanned_at_ns;
    int64_t scan_allowed_ns;
    int64_t scan_due_ns;
} registry = {.lock = PTHREAD_MUTEX_INITIALIZER, .unpinned = PTHREAD_COND_INITIALIZER};

/* Newest first, so a reused id finds the thread that has it now. */
static struct thread_record *find(int tid) {
    struct thread_record *thread = registry.buckets[tid % BUCKETS];
    while (thread && thread->tid != tid)
        thread = thread->next;
    return thread;
}

struct thread_record *threads_current(void) {
    return find(thread_id_of(pthread_self()));
}

struct thread_record *threads_find(int tid) {
    return tid > 0 ? find(tid) : NULL;
}

static struct thread_record *add(int tid, enum state state, int64_t unseen_cpu_ns) {
    struct thread_record *thread = registry.free_records;
    if (thread)
        registry.free_records = thread->next;
    else if (registry.used < THREADS_MAX)
        thread = &registry.records[registry.used++];
    else
        return NULL;
    *thread = (struct thread_record){.tid = tid,
                                     .index = (uint32_t)(thread - registry.records),
                                     .is_own = state == OWN,
                                     .state = (uint8_t)state};
    thread->next = registry.buckets[tid % BUCKETS];
    registry.buckets[tid % BUCKETS] = thread;
    registry.alive++;
    if (state == LIVE)
        registry.observer.on_found(registry.observer.context, thread, unseen_cpu_ns);
    return thread;
}

static void end(struct thread_record *thread) {
    if (thread->state != LIVE && thread->state != OWN)
        return;
    if (thread->state == LIVE)
        registry.observer.on_gone(registry.observer.context, thread);
    thread->state = ENDED;
    thread->has_ended = true;
    thread->ended_at_flush = registry.flushes;
    registry.alive--;
}

/* A handler may be passing through the record, so it keeps its link until it is used again. */
static void unlink_record(const struct thread_record *thread) {
    struct thread_record *_Atomic *link = &registry.buckets[thread->tid % BUCKETS];
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
}

/* The calling thread's live record, which stays valid until unpin. */
static struct thread_record *pin_self(void) {
    int tid = thread_id_of(pthread_self());
    pthread_mutex_lock(&registry.lock);
    struct thread_record *thread = NULL;
    if (registry.running) {
        thread = find(tid);
        if (!thread || thread->state == ENDED)
            thread = add(tid, LIVE, 0);
    }
    thread = thread && thread->state == LIVE ? thread : NULL;
    registry.pins += thread != NULL;
    pthread_mutex_unlock(&registry.lock);
    return thread;
}

static void unpin(void) {
    pthread_mutex_lock(&registry.lock);
    if (--registry.pins == 0)
        pthread_cond_broadcast(&registry.unpinned);
    pthread_mutex_unlock(&registry.lock);
}

static void on_birth(void) {
    thread_introduce_self();
    if (pin_self())
        unpin();
}

static void on_exit_thread(void) {
    pthread_mutex_lock(&registry.lock);
    struct thread_record *thread = registry.running ? threads_current() : NULL;
    if (thread) {
        if (!thread->name_version)
            thread_record_read_kernel_name(thread);
        end(thread);
    }
    pthread_mutex_unlock(&registry.lock);
}

void threads_leave_own(void) {
    on_exit_thread();
}

void threads_enter_own(void) {
    pthread_mutex_lock(&registry.lock);
    struct thread_record *stranger = registry.running ? threads_current() : NULL;
    if (stranger) {
        stranger->is_own = true;
        end(stranger);
    }
    if (registry.running)
        add(thread_id_of(pthread_self()), OWN, 0);
    pthread_mutex_unlock(&registry.lock);
}

/* A thread keeps its first Java identity: `main` would end as "DestroyJavaVM", and a native thread
 * that attaches for each callback would get a new name each time. */
static void adopt(struct thread_record *thread, JNIEnv *jni, jthread java_thread) {
    thread->vm_thread = world_java_thread(jni, java_thread);
    jweak reference = vm_weak_reference(jni, java_thread);
    pthread_mutex_lock(&registry.lock);
    bool first = reference && !thread->java_thread;
    if (first)
        thread->java_thread = reference;
    pthread_mutex_unlock(&registry.lock);
    if (first)
        thread_record_read_java_name(thread, jni, java_thread);
    else if (reference)
        (*jni)->DeleteWeakGlobalRef(jni, reference);
}

static void on_java_start(JNIEnv *jni, jthread java_thread) {
    struct thread_record *thread = pin_self();
    if (thread) {
        births_follow_self();
        adopt(thread, jni, java_thread);
        unpin();
    }
}

static void on_java_end(JNIEnv *jni, jthread java_thread) {
    struct thread_record *thread = pin_self();
    if (thread) {
        births_follow_self();
        thread->vm_thread = 0;
        if (thread->active && (*jni)->IsSameObject(jni, thread->java_thread, java_thread))
            thread_record_read_java_name(thread, jni, java_thread);
        unpin();
    }
}

struct stranger {
    int64_t cpu_ns;
    int tid;
};

static int busiest_first(const void *left, const void *right) {
    const struct stranger *a = left;
    const struct stranger *b = right;
    return (a->cpu_ns < b->cpu_ns) - (a->cpu_ns > b->cpu_ns);
}

/* `limit_ns` bounds the CPU time that a thread found now can have used within the recording. */
static void find_strangers(int64_t limit_ns) {
    struct buffer tids = {0};
    struct buffer strangers = {0};
    thread_list(&tids);
    for (size_t at = 0; at < tids.size; at += sizeof(int)) {
        struct stranger stranger;
        memcpy(&stranger.tid, tids.data + at, sizeof(int));
        stranger.cpu_ns = find(stranger.tid) ? -1 : thread_cpu_ns(stranger.tid);
        if (stranger.cpu_ns >= 0)
            buffer_append(&strangers, &stranger, sizeof stranger);
    }
    struct stranger *items = (void *)strangers.data;
    size_t count = strangers.size / sizeof *items;
    if (count > 0)
        qsort(items, count, sizeof *items, busiest_first);
    for (size_t i = 0; i < count; i++) {
        pthread_mutex_lock(&registry.lock);
        if (!find(items[i].tid))
            add(items[i].tid, LIVE, items[i].cpu_ns < limit_ns ? items[i].cpu_ns : limit_ns);
        pthread_mutex_unlock(&registry.lock);
    }
    buffer_free(&tids);
    buffer_free(&strangers);
}

static void adopt_java_threads(void) {
    jvmtiEnv *jvmti = vm_jvmti();
    JNIEnv *jni = vm_jni();
    jint count = 0;
    jthread *threads = NULL;
    if ((*jvmti)->GetAllThreads(jvmti, &count, &threads) != JVMTI_ERROR_NONE)
        return;
    (*jni)->EnsureLocalCapacity(jni, count + 16);
    (*jni)->ExceptionClear(jni);
    for (jint i = 0; i < count; i++) {
        int tid = world_thread_id(jni, threads[i]);
        struct thread_record *thread = tid > 0 ? find(tid) : NULL;
        if (thread)
            adopt(thread, jni, threads[i]);
        (*jni)->DeleteLocalRef(jni, threads[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)threads);
}

bool threads_start(struct threads_observer observer, int own_tid, struct error *err) {
    static const struct births_watcher BIRTHS = {on_birth, on_exit_thread};
    static const struct vm_thread_watcher JAVA = {on_java_start, on_java_end};
    if (thread_count() == 0)
        return error_set(
            err, ERR_UNSUPPORTED,
            "the JVM cannot read /proc/self/task, which lists its threads; mount /proc "
            "in its container");
    void *records = mmap(NULL, THREADS_MAX * sizeof(struct thread_record), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (records == MAP_FAILED)
        return error_errno(err, "no memory for the list of threads");
    madvise(records, THREADS_MAX * sizeof(struct thread_record), MADV_NOHUGEPAGE);
    pthread_mutex_lock(&registry.lock);
    registry.records = records;
    registry.observer = observer;
    registry.flushes = 0;
    add(thread_id_of(pthread_self()), OWN, 0);
    add(own_tid, OWN, 0);
    registry.running = true;
    pthread_mutex_unlock(&registry.lock);

    births_watch(&BIRTHS);
    vm_watch_threads(&JAVA);
    registry.scanned_at_ns = clock_now_ns();
    registry.scan_due_ns = registry.scanned_at_ns + SCAN_PERIOD_NS;
    find_strangers(0);
    if (vm_exists())
        adopt_java_threads();
    return true;
}

static void refresh_name(struct thread_record *thread, jweak reference, JNIEnv *jni) {
    thread->active = false;
    jthread java_thread = reference ? (*jni)->NewLocalRef(jni, reference) : NULL;
    if (java_thread)
        thread_record_read_java_name(thread, jni, java_thread);
    else if (!reference)
        thread_record_read_kernel_name(thread);
    if (java_thread)
        (*jni)->DeleteLocalRef(jni, java_thread);
}

static void release(struct thread_record *thread, JNIEnv *jni) {
    if (thread->java_thread)
        (*jni)->DeleteWeakGlobalRef(jni, thread->java_thread);
    free(thread->name);
    thread->java_thread = NULL;
    thread->name = NULL;
}

/* Only this thread frees records, so one stays valid here outside the lock. */
static void tend(struct thread_record *thread, JNIEnv *jni, int64_t now_ns, bool scanning) {
    pthread_mutex_lock(&registry.lock);
    if (scanning && thread->state == LIVE) {
        int64_t cpu_ns = thread_cpu_ns(thread->tid);
        if (cpu_ns < 0)
            end(thread);
        else
            thread->last_cpu_ns = cpu_ns;
    }
    /* The flush that was under way at its end, and the one that we had not heard of yet, may both
     * have missed its last events. A handler cannot take a whole flush to pass through it either.
     */
    bool unlink = thread->state == ENDED && registry.flushes > thread->ended_at_flush + 2;
    bool recycle = thread->state == UNLINKED && registry.flushes > thread->ended_at_flush;
    if (unlink) {
        unlink_record(thread);
        thread->state = UNLINKED;
        thread->ended_at_flush = registry.flushes;
    } else if (recycle) {
        thread->state = FREE;
        thread->next = registry.free_records;
        registry.free_records = thread;
    }
    jweak reference = thread->java_thread;
    bool rename =
        thread->state == LIVE && thread->active && now_ns - thread->named_at_ns >= RENAME_PERIOD_NS;
    pthread_mutex_unlock(&registry.lock);
    if (unlink)
        release(thread, jni);
    if (rename) {
        thread->named_at_ns = now_ns;
        refresh_name(thread, reference, jni);
    }
}

void threads_tick(uint64_t flushes) {
    JNIEnv *jni = vm_jni();
    int64_t now_ns = clock_now_ns();
    size_t count = thread_count();
    pthread_mutex_lock(&registry.lock);
    registry.flushes = flushes;
    uint32_t used = registry.used;
    bool scanning = now_ns >= registry.scan_due_ns || count != registry.alive;
    pthread_mutex_unlock(&registry.lock);

    int64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    scanning &= now_ns >= registry.scan_allowed_ns;
    for (uint32_t i = 0; i < used; i++)
        tend(&registry.records[i], jni, now_ns, scanning);
    if (!scanning)
        return;
    find_strangers(now_ns - registry.scanned_at_ns);
    int64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    registry.scanned_at_ns = now_ns;
    registry.scan_allowed_ns = now_ns + cost_ns * URGENT_SCAN_COST_FACTOR;
    registry.scan_due_ns =
        now_ns + (int64_t)max_u64(SCAN_PERIOD_NS, (uint64_t)cost_ns * SCAN_COST_FACTOR);
}

void threads_report_again(void) {
    pthread_mutex_lock(&registry.lock);
    for (uint32_t i = 0; i < registry.used; i++) {
        if (registry.records[i].state == LIVE) {
            registry.observer.on_gone(registry.observer.context, &registry.records[i]);
            registry.observer.on_found(registry.observer.context, &registry.records[i], 0);
        }
    }
    pthread_mutex_unlock(&registry.lock);
}

void threads_stop(void) {
    births_watch(NULL);
    vm_watch_threads(NULL);
    pthread_mutex_lock(&registry.lock);
    registry.running = false;
    while (registry.pins > 0)
        pthread_cond_wait(&registry.unpinned, &registry.lock);
    pthread_mutex_unlock(&registry.lock);
    for (uint32_t i = 0; i < registry.used; i++) {
        struct thread_record *thread = &registry.records[i];
        if (thread->state == LIVE && thread->active)
            refresh_name(thread, thread->java_thread, vm_jni());
        end(thread);
    }
}

void threads_free(void) {
    if (!registry.records)
        return;
    for (uint32_t i = 0; i < registry.used; i++)
        release(&registry.records[i], vm_jni());
    for (size_t i = 0; i < BUCKETS; i++)
        registry.buckets[i] = NULL;
    munmap(registry.records, THREADS_MAX * sizeof(struct thread_record));
    registry.records = registry.free_records = NULL;
    registry.used = 0;
    registry.alive = 0;
}

size_t threads_memory_bytes(void) {
    enum { TYPICAL_NAME_BYTES = 48 };
    return sizeof registry + registry.used * (sizeof(struct thread_record) + TYPICAL_NAME_BYTES);
}
