/* CPU sampling for a JVM that the stack walker does not know, through JVMTI alone: a thread of ours
 * reads each Java thread's CPU time, and asks for the stack of those that used an interval of it.
 *
 * The JVM gives a stack only at a safepoint, so the samples are biased and all marked as coarse. */
#include "agent/sources/cpu/cpu_sample.h"
#include "agent/vm/vm.h"
#include "base/map.h"
#include "os/thread.h"

#include <errno.h>
#include <stdlib.h>

enum { MAX_THREADS = 16384, SEED_METHOD = 0x5afe };

struct watched {
    struct thread_record record;
    int64_t accounted_ns;
};

static struct {
    struct source_run run;
    pthread_t thread;
    atomic_bool stopping;
    struct watched *threads;
    _Atomic size_t thread_count;
    struct map by_java_id;
    jvmtiFrameInfo *frames;
} sampler;

static struct peek_text text_of(const char *text, size_t skip, size_t drop) {
    size_t size = text ? strlen(text) : 0;
    return size >= skip + drop
               ? (struct peek_text){(uintptr_t)text + skip, (uint32_t)(size - skip - drop)}
               : (struct peek_text){0};
}

static uint32_t intern_method(struct sites *sites, JNIEnv *jni, jmethodID method) {
    jvmtiEnv *jvmti = vm_jvmti();
    uint64_t key = hash_mix(SEED_METHOD, (uintptr_t)method);
    uint32_t id = sites_find(sites, key);
    jclass holder = NULL;
    if (id || (*jvmti)->GetMethodDeclaringClass(jvmti, method, &holder) != JVMTI_ERROR_NONE)
        return id;
    char *texts[TEXT_COUNT] = {0};
    jint modifiers = 0;
    (*jvmti)->GetClassSignature(jvmti, holder, &texts[TEXT_OWNER], NULL);
    (*jvmti)->GetMethodName(jvmti, method, &texts[TEXT_NAME], &texts[TEXT_SIGNATURE], NULL);
    (*jvmti)->GetMethodModifiers(jvmti, method, &modifiers);
    /* A class's signature is its name between L and a semicolon. */
    struct function_description description = {
        .kind = FUNCTION_JAVA,
        .access = (uint16_t)modifiers,
        .texts = {text_of(texts[TEXT_OWNER], 1, 1), text_of(texts[TEXT_NAME], 0, 0),
                  text_of(texts[TEXT_SIGNATURE], 0, 0)},
    };
    id = sites_add_function(sites, key, &description);
    for (size_t i = 0; i < TEXT_COUNT; i++)
        (*jvmti)->Deallocate(jvmti, (unsigned char *)texts[i]);
    (*jni)->DeleteLocalRef(jni, holder);
    return id;
}

static uint16_t line_of(jvmtiFrameInfo frame) {
    jvmtiEnv *jvmti = vm_jvmti();
    jint count = 0;
    jvmtiLineNumberEntry *table = NULL;
    jvmtiLineNumberEntry best = {-1, 0};
    if ((*jvmti)->GetLineNumberTable(jvmti, frame.method, &count, &table) != JVMTI_ERROR_NONE)
        return 0;
    for (jint i = 0; i < count; i++) {
        if (table[i].start_location <= frame.location &&
            table[i].start_location > best.start_location)
            best = table[i];
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)table);
    return (uint16_t)best.line_number;
}

static void write_sample(JNIEnv *jni, struct watched *thread, jint frame_count, uint64_t copies) {
    struct lane *lane = lanes_claim(sampler.run.lanes);
    if (!lane) {
        lanes_count_lost(sampler.run.lanes, copies);
        return;
    }
    struct stack stack;
    struct sample *sample = lane_begin(lane, &stack);
    stack.coarse = true;
    if (frame_count == 0)
        stack.end = WALK_NOT_SAMPLED;
    for (jint i = 0; i < frame_count && stack.end == WALK_WHOLE; i++) {
        jvmtiFrameInfo from = sampler.frames[i];
        struct site_frame frame = {intern_method(stack.sites, jni, from.method), line_of(from),
                                   (uint16_t)(from.location < 0 ? 0 : from.location)};
        uint32_t site = frame.function ? sites_intern(stack.sites, FRAME_COMPILED, &frame, 1) : 0;
        if (stack.count == sampler.run.plan->depth)
            stack.end = WALK_TOO_DEEP;
        else if (site)
            stack.ids[stack.count++] = site;
        else
            stack.end = WALK_NO_ROOM;
    }
    cpu_sample_commit(lane, sample, &stack, sampler.run.plan, &thread->record, clock_now_ns(),
                      copies);
    lane_release(lane, 0);
}

static struct watched *watch(JNIEnv *jni, jthread java_thread, int64_t cpu_ns) {
    uint64_t java_id = (uint64_t)thread_java_id(jni, java_thread);
    uint32_t number = map_get(&sampler.by_java_id, java_id);
    if (number)
        return &sampler.threads[number - 1];
    if (sampler.thread_count == MAX_THREADS ||
        !map_put(&sampler.by_java_id, java_id, (uint32_t)sampler.thread_count + 1)) {
        quality_note(sampler.run.quality, "warning", "only the first %d threads were sampled",
                     MAX_THREADS);
        return NULL;
    }
    struct watched *thread = &sampler.threads[sampler.thread_count++];
    thread->accounted_ns = cpu_ns;
    thread_record_read_java_name(&thread->record, jni, java_thread);
    return thread;
}

/* `since_ns` is when the round before this one began, or 0 in the first. */
static void visit(JNIEnv *jni, jthread java_thread, int64_t since_ns) {
    jvmtiEnv *jvmti = vm_jvmti();
    jlong cpu_ns = 0;
    if ((*jvmti)->GetThreadCpuTime(jvmti, java_thread, &cpu_ns) != JVMTI_ERROR_NONE)
        return;
    int64_t interval_ns = sampler.run.plan->cpu_interval;
    /* A thread that attaches, as the main thread does again at exit, brings its past with it. */
    int64_t past_ns = since_ns == 0 || cpu_ns > clock_now_ns() - since_ns ? cpu_ns : 0;
    struct watched *thread = watch(jni, java_thread, past_ns);
    int64_t copies = thread ? (cpu_ns - thread->accounted_ns) / interval_ns : 0;
    if (copies <= 0)
        return;
    thread->accounted_ns += copies * interval_ns;
    jint count = 0;
    if ((*jvmti)->GetStackTrace(jvmti, java_thread, 0, (jint)sampler.run.plan->depth + 1,
                                sampler.frames, &count) != JVMTI_ERROR_NONE)
        count = 0;
    thread_record_read_java_name(&thread->record, jni, java_thread);
    write_sample(jni, thread, count, (uint64_t)copies);
}

static void visit_all(JNIEnv *jni, int64_t since_ns) {
    jvmtiEnv *jvmti = vm_jvmti();
    jint count = 0;
    jthread *threads = NULL;
    jthread self = NULL;
    if ((*jni)->PushLocalFrame(jni, 16) != JNI_OK) {
        (*jni)->ExceptionClear(jni);
        return;
    }
    (*jvmti)->GetCurrentThread(jvmti, &self);
    if ((*jvmti)->GetAllThreads(jvmti, &count, &threads) == JVMTI_ERROR_NONE) {
        (*jni)->EnsureLocalCapacity(jni, count + 16);
        (*jni)->ExceptionClear(jni);
        for (jint i = 0; i < count && !sampler.stopping; i++) {
            if (!(*jni)->IsSameObject(jni, threads[i], self))
                visit(jni, threads[i], since_ns);
        }
        (*jvmti)->Deallocate(jvmti, (unsigned char *)threads);
    }
    (*jni)->PopLocalFrame(jni, NULL);
}

static void *run_sampler(void *unused) {
    (void)unused;
    struct error err;
    if (!vm_thread_enter("ijen-sampler", &err)) {
        quality_note(sampler.run.quality, "warning", "nothing was sampled: %s", err.message);
        return NULL;
    }
    int64_t pause_ns = (int64_t)min_u64((uint64_t)sampler.run.plan->cpu_interval, 100 * NS_PER_MS);
    for (int64_t since_ns = 0; !sampler.stopping;) {
        int64_t start_ns = clock_now_ns();
        visit_all(vm_jni(), since_ns);
        since_ns = start_ns;
        /* Each stack stops a thread, or on old JVMs all of them: at most a tenth of the time. */
        int64_t spent_ns = (int64_t)min_u64((uint64_t)(clock_now_ns() - start_ns), 50 * NS_PER_MS);
        clock_sleep_ns(pause_ns > 9 * spent_ns ? pause_ns : 9 * spent_ns);
    }
    vm_thread_leave();
    return NULL;
}

static bool is_wanted(const struct source_run *run) {
    return !run->world || run->plan->cpu->engine == CPU_ENGINE_JVMTI;
}

static bool check(const struct source_run *run, struct error *err) {
    jvmtiCapabilities wanted = {.can_get_thread_cpu_time = 1, .can_get_line_numbers = 1};
    if (run->plan->cpu->unit != UNIT_NANOSECONDS)
        return error_set(err, ERR_UNSUPPORTED,
                         "%s needs a JVM that the stack walker knows; use -e cpu",
                         run->plan->cpu->name);
    return (*vm_jvmti())->AddCapabilities(vm_jvmti(), &wanted) == JVMTI_ERROR_NONE ||
           error_set(err, ERR_UNSUPPORTED, "this JVM does not tell its threads' CPU time");
}

static void release(void) {
    for (size_t i = 0; i < sampler.thread_count; i++)
        free(sampler.threads[i].record.name);
    free(sampler.threads);
    free(sampler.frames);
    map_free(&sampler.by_java_id);
    sampler.thread_count = 0;
}

static bool start(const struct source_run *run, struct error *err) {
    sampler.run = *run;
    sampler.stopping = false;
    sampler.threads = calloc(MAX_THREADS, sizeof *sampler.threads);
    sampler.frames = calloc(run->plan->depth + 1, sizeof *sampler.frames);
    errno = sampler.threads && sampler.frames
                ? thread_start(&sampler.thread, "ijen-sampler", run_sampler, NULL)
                : ENOMEM;
    if (errno) {
        error_errno(err, "cannot start the sampler's thread");
        release();
        return false;
    }
    quality_note(run->quality, "cpu_engine", "JVMTI, at safepoints");
    quality_level(run->quality, "cpu_interval_ns", run->plan->cpu_interval);
    quality_note(run->quality, "warning",
                 "stacks were taken at safepoints, so the profile is biased, and it has no native "
                 "frames and none of the JVM's own threads");
    return true;
}

static size_t tick(void) {
    return sampler.thread_count * sizeof *sampler.threads;
}

static void stop(void) {
    sampler.stopping = true;
    pthread_join(sampler.thread, NULL);
}

const struct source SOURCE_CPU_AT_SAFEPOINTS = {
    .id = SOURCE_ID_CPU,
    .is_wanted = is_wanted,
    .check = check,
    .start = start,
    .tick = tick,
    .stop = stop,
    .release = release,
};
