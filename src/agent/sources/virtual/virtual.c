/* The wall time of virtual threads while they are on no carrier. The rest of their time is found by
 * sampling the carriers. Until the JVM makes its first virtual thread, nothing runs here but a test
 * ten times a second. */
#include "agent/recorder/constants.h"
#include "agent/requests/request.h"
#include "agent/sources/source.h"
#include "agent/sources/virtual/census.h"
#include "agent/sources/virtual/unmounted.h"
#include "agent/sources/wall/waits.h"
#include "agent/sources/worker.h"
#include "agent/vm/vm.h"
#include "os/clock.h"
#include "schema/events/wall.h"
#include "schema/virtual_name.h"

enum { MAX_FAMILIES = 64 };

/* With a shorter interval, a census counts for several. */
#define LEAST_PERIOD_NS (20 * NS_PER_MS)

static int64_t step(void);

static struct {
    const struct source_run *run;
    struct worker worker;
    bool is_watching; /* For the first virtual thread. */
    int64_t interval_ns;
    int64_t counted_to_ns;
    int64_t intervals; /* That this census stands for. */
    int64_t samples;
    bool has_warned;
    uint64_t families[MAX_FAMILIES]; /* Hashes of their names. */
} sampler;

static enum thread_state state_of(enum standing standing, const struct stack *stack) {
    if (standing == STANDING_NEW || standing == STANDING_READY)
        return THREAD_READY;
    return standing == STANDING_AT_MONITOR ? THREAD_BLOCKED
                                           : waits_judge_unmounted(sampler.run->world, stack);
}

/* A sample that stands for many threads would give one of them more time than has passed. */
static void make_family(struct virtual_thread *thread) {
    thread->id = VIRTUAL_MANY;
    virtual_name_to_family(thread->name);
    uint64_t hash = hash_bytes(0, thread->name, strlen(thread->name)) | 1;
    for (size_t i = 0; i < MAX_FAMILIES; i++) {
        sampler.families[i] = sampler.families[i] ? sampler.families[i] : hash;
        if (sampler.families[i] == hash)
            return;
    }
    memcpy(thread->name, "*", sizeof "*");
}

static void sample(JNIEnv *jni, jobject thread, uint64_t weight) {
    int64_t intervals = sampler.intervals * (int64_t)weight;
    struct wall_sample_payload payload = {intervals * sampler.interval_ns, intervals};
    struct emission event = {.type = &WALL_SAMPLE, .payload = &payload, .merges = true};
    const char *filter = sampler.run->plan->filter;
    virtual_of(jni, thread, &event.virtual_thread);
    if (filter[0] && !constants_virtual_matches(&event.virtual_thread, filter))
        return;
    struct draft draft;
    enum standing standing = unmounted_sample(jni, thread, &draft);
    if (standing == STANDING_ELSEWHERE)
        return;
    event.context = request_context_of(NULL, event.virtual_thread.id);
    if (weight > 1)
        make_family(&event.virtual_thread);
    event.state = state_of(standing, &draft.stack);
    draft_commit(&draft, &event);
    sampler.samples++;
}

static int64_t step(void) {
    struct quality *quality = sampler.run->quality;
    int64_t interval_ns = sampler.interval_ns;
    int64_t period_ns = (LEAST_PERIOD_NS + interval_ns - 1) / interval_ns * interval_ns;
    int64_t now_ns = clock_now_ns();
    if (now_ns >= sampler.counted_to_ns) {
        int64_t periods = (now_ns - sampler.counted_to_ns) / period_ns + 1;
        sampler.counted_to_ns += periods * period_ns;
        sampler.intervals = periods * (period_ns / interval_ns);
        quality_level(quality, "virtual_threads",
                      (int64_t)census_take(vm_jni(), VIRTUAL_FEW, sample));
        quality_set_total(quality, "virtual_thread_samples", sampler.samples);
    }
    if (!census_is_complete() && !sampler.has_warned) {
        sampler.has_warned = true;
        quality_note(quality, "warning",
                     "the waits of virtual threads that no executor started are missing from the "
                     "wall time; run the JVM without -Djdk.trackAllThreads=false");
    }
    /* Anywhere in the next period, so as not to fall into step with the application. */
    return sampler.counted_to_ns + (int64_t)(hash_mix(0, (uint64_t)now_ns) % (uint64_t)period_ns);
}

static void watch(void) {
    JNIEnv *jni = vm_jni();
    if (!sampler.is_watching || !census_is_needed(jni))
        return;
    sampler.is_watching = false;
    sampler.counted_to_ns = clock_now_ns();
    struct error why;
    if (!census_open(jni, &sampler.run->world->heap, &why) ||
        !unmounted_open(jni, sampler.run->world, &why) || !worker_start(&sampler.worker, &why))
        quality_note(sampler.run->quality, "warning",
                     "the waits of virtual threads are missing from the wall time: %s",
                     why.message);
}

static bool is_wanted(const struct source_run *run) {
    return run->world && run->world->vm.major_version >= VIRTUAL_FIRST_JDK;
}

static bool begin(const struct source_run *run, struct error *err) {
    (void)err;
    memset(&sampler, 0, sizeof sampler);
    sampler.run = run;
    sampler.worker = (struct worker){.name = "ijen-virtual", .enters_jvm = true, .step = step};
    sampler.interval_ns = run->plan->sources[SOURCE_ID_WALL].setting;
    sampler.is_watching = true;
    watch();
    return true;
}

static size_t tick(void) {
    watch();
    return 0;
}

static void stop(void) {
    sampler.is_watching = false;
    worker_stop(&sampler.worker);
}

const struct source SOURCE_VIRTUAL = {
    .id = SOURCE_ID_WALL,
    .needs_walker = true,
    .is_wanted = is_wanted,
    .begin = begin,
    .tick = tick,
    .stop = stop,
};
