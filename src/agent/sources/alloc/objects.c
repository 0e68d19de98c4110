#include "agent/sources/alloc/objects.h"

#include "agent/recorder/emit.h"
#include "agent/sources/alloc/late_class.h"
#include "agent/sources/alloc/pace.h"
#include "agent/vm/collections.h"
#include "agent/vm/threads.h"
#include "agent/vm/vm.h"
#include "agent/vm/world.h"
#include "os/clock.h"

#include <sys/mman.h>

enum { FIRST_JDK_WITH_SAMPLING = 11 };

/* It never reaches the file. The last field is named so that all before it is copied too. */
static const struct event_type HEAP_SAMPLE = {
    .header = EVENT_INSTANT,
    .fields = LIST(const struct event_field, EVENT_FIELD(struct heap_sample, object_class),
                   EVENT_FIELD(struct heap_sample, lost_bytes)),
};

static struct allocator heap;

static struct {
    const struct source_run *run;
    const struct objects_engine *engine;
    struct objects_thread *threads; /* By thread_record.index. */
    size_t threads_used;
    uint64_t seed;
    enum { NOT_BEGUN, RUNNING, FAILED, STOPPED } state;
    struct error failure;
    size_t users;
    size_t ticks;
    _Atomic int64_t samples;
    _Atomic int64_t lost_bytes;
} sampler;

const struct heap_sample *objects_sample_of(const struct sample *sample) {
    return sample->event.type == &HEAP_SAMPLE ? sample->event.payload : NULL;
}

const char *objects_class_of(const struct heap_sample *sample, char room[OBJECTS_NAME_BYTES]) {
    return sample->ticket ? late_class_name(sample->ticket, room, OBJECTS_NAME_BYTES)
                          : sample->object_class;
}

const struct allocator *objects_heap(void) {
    return &heap;
}

bool objects_check(const struct source_run *run, struct error *err) {
    return heap.heap || allocator_read(vm_structs(), run->world->vm.major_version, &heap, err);
}

bool objects_start(const struct source_run *run, struct error *err) {
    if (sampler.users == 0) {
        void *threads = mmap(NULL, THREADS_MAX * sizeof *sampler.threads, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (threads == MAP_FAILED)
            return error_errno(err, "no memory for sampling allocations");
        memset(&sampler, 0, sizeof sampler);
        sampler.run = run;
        sampler.threads = threads;
        sampler.seed = (uint64_t)clock_now_ns();
        sampler.engine =
            run->world->vm.major_version < FIRST_JDK_WITH_SAMPLING ? &ENGINE_TLAB : &ENGINE_JVMTI;
        pace_start(run->plan);
    }
    sampler.users++;
    return true;
}

void objects_on_thread_found(struct thread_record *thread, int64_t unseen_cpu_ns) {
    (void)unseen_cpu_ns;
    sampler.seed = hash_mix(sampler.seed, (uint64_t)thread->tid);
    sampler.threads[thread->index] = (struct objects_thread){.points.random = sampler.seed};
    sampler.threads_used = max_u64(sampler.threads_used, thread->index + 1);
}

/* A thread that is already there is first heard of when its TLAB runs out. What it allocates until
 * then is counted from here. */
static void note_existing_threads(void) {
    jvmtiEnv *jvmti = vm_jvmti();
    JNIEnv *jni = vm_jni();
    jint count = 0;
    jthread *threads = NULL;
    if ((*jni)->PushLocalFrame(jni, THREADS_MAX) != 0) {
        (*jni)->ExceptionClear(jni);
        return;
    }
    (*jvmti)->GetAllThreads(jvmti, &count, &threads);
    for (jint i = 0; i < count; i++) {
        uint64_t allocated = allocator_allocated_by(&heap, world_java_thread(jni, threads[i]));
        /* This is NULL if the thread ended before that was read. */
        const struct thread_record *record = threads_find(world_thread_id(jni, threads[i]));
        if (record)
            sampler.threads[record->index].points.seen = allocated;
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)threads);
    (*jni)->PopLocalFrame(jni, NULL);
}

bool objects_begin(const struct source_run *run, struct error *err) {
    if (sampler.state == NOT_BEGUN) {
        if (!allocator_flag_is_on(vm_structs(), "UseTLAB"))
            run->warn(run, "with -XX:-UseTLAB compiled code may allocate unseen, and its bytes "
                           "then have no site; leave that option out");
        note_existing_threads();
        bool begun = collections_watch((uint32_t *)heap.full_collections_at, &sampler.failure) &&
                     sampler.engine->begin(run, &sampler.failure);
        sampler.state = begun ? RUNNING : FAILED;
    }
    if (sampler.state == FAILED)
        *err = sampler.failure;
    return sampler.state == RUNNING;
}

size_t objects_tick(void) {
    if (sampler.ticks++ % sampler.users != 0)
        return 0;
    pace_tick();
    if (sampler.state == RUNNING && sampler.engine->tick)
        sampler.engine->tick();
    struct quality *quality = sampler.run->quality;
    if (sampler.samples > 0) {
        quality_set_total(quality, "alloc_samples_taken", sampler.samples);
        /* In steps, so that it is not written at every flush. */
        uint64_t interval = pace_interval();
        unsigned low_bits = 63 - (unsigned)__builtin_clzll(interval | 8) - 3;
        quality_level(quality, "alloc_interval_bytes", (int64_t)(interval >> low_bits << low_bits));
    }
    if (sampler.lost_bytes > 0)
        quality_set_total(quality, "alloc_unsampled_bytes", sampler.lost_bytes);
    return sampler.threads_used * sizeof *sampler.threads + late_class_memory_bytes();
}

void objects_stop(void) {
    if (sampler.state == RUNNING || sampler.state == FAILED)
        sampler.engine->stop();
    sampler.state = STOPPED;
}

void objects_release(void) {
    if (--sampler.users > 0)
        return;
    collections_unwatch();
    munmap(sampler.threads, THREADS_MAX * sizeof *sampler.threads);
}

struct objects_thread *objects_current_thread(void) {
    const struct thread_record *thread = threads_current();
    return thread && !thread->is_own ? &sampler.threads[thread->index] : NULL;
}

void objects_emit(struct heap_sample *sample, int64_t began_ns) {
    int64_t own_ns = clock_now_ns() - began_ns;
    sources_add_cost(own_ns < NS_PER_MS ? own_ns : 0);
    int64_t own_lost_bytes = sample->lost_bytes;
    /* What finds no room in the lanes still counts in its thread's total. */
    struct objects_thread *thread = objects_current_thread();
    sample->lost_bytes += thread->owed_bytes;
    thread->owed_bytes = 0;
    if (!emit_from_java(&(struct emission){&HEAP_SAMPLE, sample, began_ns})) {
        watch_end(&sample->watch);
        thread->owed_bytes = sample->bytes + sample->lost_bytes;
        own_lost_bytes += sample->bytes;
    }
    sampler.samples++;
    if (own_lost_bytes)
        sampler.lost_bytes += own_lost_bytes;
    pace_count_sample((uint64_t)sample->bytes, clock_now_ns() - began_ns);
    pace_set_backlog(emit_backlog());
}
