#include "agent/sources/live/watch.h"

#include "agent/vm/collections.h"
#include "agent/vm/vm.h"
#include "base/random.h"
#include "os/clock.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    HANDLE_TAG_MASK = 3, /* runtime/jniHandles.hpp */
    MAX_NULL = 0xffff,   /* ZGC colours even a null. */
    MARK_HASH_SHIFT = 8, /* Below it are the lock and the age. */
    MARK_LOCK_MASK = 3,
    MARK_UNLOCKED = 1,
    FIRST_JDK_WITH_ONE_ZGC = 24,
    HELD_SHARE_OF_HEAP = 256,
    MIN_HELD_UNIT = 1 << 20,
    DELETE_BATCH = 256,
};

static struct {
    const struct allocator *heap; /* NULL while nothing is watched. */
    bool reuses_handles;
    bool holds_all; /* Generational ZGC takes weak references for roots in a young collection. */
    double held_unit;
    _Atomic uint64_t held_bytes;
    _Atomic uint64_t seed;
    _Atomic int64_t refusals;

    pthread_mutex_t lock; /* Guards the rest. Nobody calls the JVM with it. */
    size_t handles;       /* In all, the spare ones too. */
    size_t spare_count;
    /* To be deleted. On JDK 8, where the hook cannot make any, to be used again. */
    uintptr_t spare[4 * WATCH_MAX];
} watches = {.lock = PTHREAD_MUTEX_INITIALIZER};

static uintptr_t slot_of(uintptr_t handle) {
    return handle & ~(uintptr_t)HANDLE_TAG_MASK;
}

static bool make_spare_handles(struct error *err) {
    JNIEnv *jni = vm_jni();
    jclass any = (*jni)->FindClass(jni, "java/lang/Object");
    for (jweak handle; any && watches.handles < WATCH_MAX &&
                       (handle = (*jni)->NewWeakGlobalRef(jni, any)) != NULL;
         watches.handles++)
        watches.spare[watches.spare_count++] = (uintptr_t)handle;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, any);
    return watches.handles > 0 || error_set(err, ERR_SYSTEM, "the JVM has no weak references left");
}

bool watch_start(const struct allocator *heap, unsigned major_version, struct error *err) {
    struct vmstructs vm = vm_structs();
    bool is_z = allocator_flag_is_on(vm, "UseZGC");
    const uint64_t *heap_bytes = vmstructs_flag(vm, "MaxHeapSize");
    watches.reuses_handles = major_version == 8;
    watches.holds_all = is_z && (major_version >= FIRST_JDK_WITH_ONE_ZGC ||
                                 allocator_flag_is_on(vm, "ZGenerational"));
    watches.held_unit =
        (double)max_u64(heap_bytes ? *heap_bytes / HELD_SHARE_OF_HEAP : 0, MIN_HELD_UNIT);
    watches.held_bytes = 0;
    watches.refusals = 0;
    watches.seed = (uint64_t)clock_now_ns();
    /* There the collector reads weak references while the program runs. */
    if (watches.reuses_handles && heap->is_concurrent)
        return error_set(err, ERR_UNSUPPORTED, "with Shenandoah it needs JDK 11 or later");
    if (watches.reuses_handles && !make_spare_handles(err))
        return false;
    watches.heap = heap;
    return true;
}

static void delete_spare_handles(void) {
    JNIEnv *jni = vm_jni();
    uintptr_t batch[DELETE_BATCH];
    for (size_t count = DELETE_BATCH; count == DELETE_BATCH;) {
        pthread_mutex_lock(&watches.lock);
        count = min_u64(watches.spare_count, DELETE_BATCH);
        watches.spare_count -= count;
        watches.handles -= count;
        memcpy(batch, watches.spare + watches.spare_count, count * sizeof *batch);
        pthread_mutex_unlock(&watches.lock);
        for (size_t i = 0; i < count; i++)
            (*jni)->DeleteWeakGlobalRef(jni, (jweak)batch[i]);
    }
}

void watch_tick(void) {
    if (!watches.reuses_handles)
        delete_spare_handles();
}

void watch_release(void) {
    watches.heap = NULL;
    delete_spare_handles();
}

/* The more bytes are held, the smaller the chance of a large object. They stay at some ten units,
 * or 4% of the heap, through a hundred thousand of them. */
static bool draw_held(struct watch *watch, uint64_t size) {
    double units = (double)watches.held_bytes / watches.held_unit;
    double chance = watches.held_unit / (1 + units * units * units * units) / (double)size;
    uint64_t seed = watches.seed++;
    if (chance < 1 && random_share(&seed) >= chance)
        return false;
    watch->weight /= chance < 1 ? chance : 1;
    watch->held_bytes = min_u64(size, UINT32_MAX);
    watches.held_bytes += watch->held_bytes;
    return true;
}

static struct watch prepare(uintptr_t address, uint64_t size, uint64_t weight) {
    bool is_humongous = allocator_is_humongous(watches.heap, size);
    return (struct watch){
        .address = address,
        .weight = (double)weight,
        .pauses = collections_begun(),
        .kind = watches.heap->is_concurrent || is_humongous ? WATCH_SLOW : WATCH_MOVING,
    };
}

static struct watch refuse(struct watch *watch) {
    watch_absolve(watch);
    watches.refusals++;
    return (struct watch){0};
}

struct watch watch_object(JNIEnv *jni, jobject object, uint64_t size, uint64_t weight,
                          bool is_plain_array) {
    if (!watches.heap)
        return (struct watch){0};
    struct watch watch = prepare(peek_word(slot_of((uintptr_t)object)), size, weight);
    bool is_eager = is_plain_array && allocator_is_humongous(watches.heap, size);
    jint hash;
    if (is_eager && watches.heap->regions &&
        (*vm_jvmti())->GetObjectHashCode(vm_jvmti(), object, &hash) == JVMTI_ERROR_NONE) {
        watch.kind = WATCH_FIXED;
        watch.handle = peek_word(watch.address);
        return watch;
    }
    if ((watches.holds_all || is_eager) && !draw_held(&watch, size))
        return (struct watch){0};
    pthread_mutex_lock(&watches.lock);
    bool has_room = watches.handles < COUNT_OF(watches.spare);
    watches.handles += has_room;
    pthread_mutex_unlock(&watches.lock);
    watch.handle = has_room ? (uintptr_t)vm_weak_reference(jni, object) : 0;
    return watch.handle ? watch : refuse(&watch);
}

struct watch watch_address(uintptr_t object, uint64_t size, uint64_t weight) {
    if (!watches.heap)
        return (struct watch){0};
    struct watch watch = prepare(object, size, weight);
    if (watch.kind == WATCH_SLOW && !draw_held(&watch, size))
        return (struct watch){0};
    pthread_mutex_lock(&watches.lock);
    watch.handle = watches.spare_count ? watches.spare[--watches.spare_count] : 0;
    pthread_mutex_unlock(&watches.lock);
    if (!watch.handle)
        return refuse(&watch);
    /* As JNIHandles::make_weak_global does. The collector reads it only at a safepoint, and none
     * can come before the object is complete. */
    *(volatile uintptr_t *)slot_of(watch.handle) = object;
    return watch;
}

uintptr_t watch_look(const struct watch *watch) {
    if (watch->kind != WATCH_FIXED) {
        uintptr_t object = peek_word(slot_of(watch->handle));
        return object > MAX_NULL ? object : 0;
    }
    if (!allocator_region_is_used(watches.heap, watch->address))
        return 0;
    uintptr_t mark = peek_word(watch->address);
    bool is_displaced = (mark & MARK_LOCK_MASK) != MARK_UNLOCKED && mark > MAX_NULL;
    return is_displaced || (mark ^ watch->handle) >> MARK_HASH_SHIFT == 0 ? watch->address : 0;
}

void watch_absolve(struct watch *watch) {
    watches.held_bytes -= watch->held_bytes;
    watch->held_bytes = 0;
}

void watch_end(const struct watch *watch) {
    if (watch->kind == WATCH_NONE || watch->kind == WATCH_FIXED)
        return;
    watches.held_bytes -= watch->held_bytes;
    pthread_mutex_lock(&watches.lock);
    watches.spare[watches.spare_count++] = watch->handle;
    pthread_mutex_unlock(&watches.lock);
}

int64_t watch_refusals(void) {
    return watches.refusals;
}
