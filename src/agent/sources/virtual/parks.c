/* Virtual threads' waits for java.util.concurrent locks. They park in Java, not in Unsafe.park, so
 * probes time them. Waits that were under way before those, or still are at a dump, are found by
 * looking at every virtual thread. */
#include "agent/recorder/gate.h"
#include "agent/sources/lock/hooks.h"
#include "agent/sources/lock/roaming.h"
#include "agent/sources/virtual/census.h"
#include "agent/sources/virtual/late_probes.h"
#include "agent/sources/virtual/unmounted.h"
#include "agent/vm/vm.h"
#include "os/clock.h"

enum {
    FIRST_JDK_WITHOUT_HELPER = 24, /* jdk.internal.misc.VirtualThreads */
    /* Of the waits at a dump, this many are recorded singly, as many more by halves, and so on. */
    SINGLE_WAITS = 256,
};

static struct {
    struct late_probes probes;
    _Atomic int64_t began_ns; /* When the probes were added. */
    bool is_adopting;
    atomic_bool can_walk;
    uint64_t waits_at_dump;
} parks;

static jlong JNICALL parking(JNIEnv *jni, jclass class, jobject thread) {
    (void)class;
    struct wait wait;
    const struct lock_class *lock_class;
    if (!waits_are_recorded || !parks_describe(jni, thread, &wait, &lock_class))
        return 0;
    roaming_begin(thread_java_id(jni, thread), &wait);
    return wait.since_ns;
}

/* LockSupport has not cleared the blocker yet. */
static void JNICALL resumed(JNIEnv *jni, jclass class, jobject thread, jlong since_ns) {
    (void)class;
    struct wait wait = {LOCK_PARK};
    if (!waits_are_recorded)
        return;
    const struct lock_class *lock_class;
    jobject lock = lock_class_any_blocker(jni, thread, &lock_class);
    wait.class_name = lock ? lock_class->name : NULL;
    wait.queue_head = lock ? parks_queue_head(jni, lock, lock_class) : 0;
    wait.since_ns = since_ns >= parks.began_ns ? since_ns : 0; /* Or else it was adopted. */
    roaming_end(thread_java_id(jni, thread), &wait);
}

static void record(JNIEnv *jni, jobject thread, const struct past_wait *wait, uint32_t factor) {
    struct virtual_thread identity;
    struct draft draft;
    virtual_of(jni, thread, &identity);
    struct gate_door *door = factor && parks.can_walk ? waits_enter() : NULL;
    if (!door)
        return;
    if (unmounted_sample(jni, thread, &draft) != STANDING_ELSEWHERE)
        waits_commit(&draft, wait, &identity, factor);
    gate_leave(door);
}

static void JNICALL waking(JNIEnv *jni, jclass class, jobject thread) {
    (void)class;
    struct past_wait wait;
    int64_t id = waits_are_recorded ? thread_java_id(jni, thread) : 0;
    if (id && roaming_release(id) && roaming_take(id, true, &wait))
        record(jni, thread, &wait, 1);
}

#define OF_THREAD "(Ljava/lang/Object;)"
#define NATIVES                                                                                    \
    LIST(const JNINativeMethod, {"parking", OF_THREAD "J", (void *)parking},                       \
         {"resumed", "(Ljava/lang/Object;J)V", (void *)resumed},                                   \
         {"waking", OF_THREAD "V", (void *)waking})
#define PARK(name)                                                                                 \
    {                                                                                              \
        .class_name = "java/lang/VirtualThread", .method = (name),                                 \
        .hooks.entry = {"begin", OF_THREAD "J", {HOOK_THIS}},                                      \
        .hooks.exit = {"end", "(JLjava/lang/Object;)V", {HOOK_TOKEN, HOOK_THIS}},                  \
    }

/* The method that LockSupport.unpark calls, and a timeout does not. */
static const struct probe_set WITH_HELPER = {
    "Parks", NATIVES,
    LIST(const struct probe, PARK("park"), PARK("parkNanos"),
         {.class_name = "jdk/internal/misc/VirtualThreads",
          .method = "unpark",
          .hooks.entry = {"wake", OF_THREAD "V", {HOOK_ARGUMENT}}})};
/* In JDK 24 a timeout calls VirtualThread.unpark too. This class is its JavaLangAccess. */
static const struct probe_set IN_JDK_24 = {
    "Parks", NATIVES,
    LIST(const struct probe, PARK("park"), PARK("parkNanos"),
         {.class_name = "java/lang/System$1",
          .method = "unparkVirtualThread",
          .hooks.entry = {"wake", OF_THREAD "V", {HOOK_ARGUMENT}}})};

static const struct probe_set WITHOUT_HELPER = {
    "Parks", NATIVES,
    LIST(const struct probe, PARK("park"), PARK("parkNanos"),
         {.class_name = "java/lang/VirtualThread",
          .method = "unpark",
          .descriptor = "()V",
          .hooks.entry = {"wake", OF_THREAD "V", {HOOK_THIS}}})};

static bool can_look(JNIEnv *jni) {
    const struct walk_world *world = parks.probes.run->world;
    struct error unused; /* The waits that begin and end in the recording need none of this. */
    if (!parks.can_walk && census_is_needed(jni))
        parks.can_walk =
            census_open(jni, &world->heap, &unused) && unmounted_open(jni, world, &unused);
    return parks.can_walk && waits_are_recorded;
}

static void adopt(JNIEnv *jni, jobject thread, uint64_t weight) {
    enum { LOCAL_REFERENCES = 8 };
    (void)weight;
    struct wait wait;
    const struct lock_class *lock_class;
    /* parks_describe leaves references behind, and there may be millions of threads. */
    if (unmounted_standing(jni, thread) != STANDING_PARKED ||
        (*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK) {
        (*jni)->ExceptionClear(jni);
        return;
    }
    if (parks_describe(jni, thread, &wait, &lock_class)) {
        wait.since_ns = parks.began_ns;
        roaming_adopt(thread_java_id(jni, thread), &wait);
    }
    (*jni)->PopLocalFrame(jni, NULL);
}

static void record_so_far(JNIEnv *jni, jobject thread, uint64_t weight) {
    (void)weight;
    struct past_wait wait;
    const struct lock_class *lock_class;
    enum standing standing = unmounted_standing(jni, thread);
    if (standing == STANDING_ELSEWHERE || !roaming_take(thread_java_id(jni, thread), false, &wait))
        return;
    /* An adopted wait may have timed out unseen. */
    jobject lock = wait.kind == LOCK_PARK ? lock_class_any_blocker(jni, thread, &lock_class) : NULL;
    (*jni)->DeleteLocalRef(jni, lock);
    if (wait.kind == LOCK_PARK && (!lock || lock_class->name != wait.class_name))
        return;
    uint64_t seen = parks.waits_at_dump++;
    uint32_t factor = (uint32_t)(seen / SINGLE_WAITS + 1);
    record(jni, thread, &wait, hash_mix(seen, (uint64_t)wait.end_ns) % factor ? 0 : factor);
}

static void offer(void) {
    bool was_added = parks.probes.is_added;
    late_probes_offer(&parks.probes);
    if (parks.probes.is_added && !was_added) {
        parks.began_ns = clock_now_ns();
        parks.is_adopting = !vm_is_starting();
    }
}

static bool begin(const struct source_run *run, struct error *err) {
    (void)err;
    unsigned version = run->world->vm.major_version;
    const struct probe_set *set = version < FIRST_JDK_WITHOUT_HELPER    ? &WITH_HELPER
                                  : version == FIRST_JDK_WITHOUT_HELPER ? &IN_JDK_24
                                                                        : &WITHOUT_HELPER;
    parks.probes = (struct late_probes){run, set, "lock",
                                        "virtual threads' waits for java.util.concurrent locks"};
    parks.is_adopting = false;
    parks.began_ns = clock_now_ns();
    offer();
    return true;
}

static size_t tick(void) {
    if (!parks.probes.run)
        return 0;
    if (parks.is_adopting && can_look(vm_jni()))
        census_take(vm_jni(), CENSUS_ALL, adopt);
    parks.is_adopting = false;
    offer();
    return 0;
}

static void before_dump(void) {
    parks.waits_at_dump = 0;
    if (parks.probes.run && can_look(vm_jni()))
        census_take(vm_jni(), CENSUS_ALL, record_so_far);
}

static void stop(void) {
    before_dump();
    parks.probes.run = NULL;
}

/* It must come before SOURCE_LOCK, whose stop ends the recording of waits. */
const struct source SOURCE_VIRTUAL_PARKS = {
    .id = SOURCE_ID_LOCK,
    .needs_walker = true,
    .is_wanted = late_probes_may_be_needed,
    .begin = begin,
    .tick = tick,
    .before_dump = before_dump,
    .stop = stop,
};
