#include "agent/sources/virtual/census.h"

#include "agent/sources/virtual/java_field.h"
#include "agent/vm/java_class.h"
#include "agent/vm/vm.h"
#include "os/clock.h"

#include <pthread.h>

enum {
    /* A table that is reached by chance, but holds this many, is looked at every time after. */
    BIG_TABLE = 32,
    MAX_BIG_TABLES = 32,
    MAX_CONTAINERS = 256, /* To look at in one census, and as many platform threads. */
    MAX_BUCKETS = 16384,  /* Likewise, of one table: they never shrink. */
    MAX_SCOPE_DEPTH = 32,
    LOCAL_REFERENCES = 16 * MAX_SCOPE_DEPTH,
};

enum field {
    LOOSE_THREADS,
    REGISTRY,
    EXECUTOR_THREADS,
    POOL_THREADS,
    SCOPE_FLOCK,
    FLOCK_THREADS,
    THREAD_SCOPE,
    OUTER_SCOPE,
    REFERENT,
    SET_MAP,
    MAP_TABLE,
    NODE_KEY,
    NODE_NEXT,
    TREE_FIRST,
    NEXT_TABLE,
    FIELD_COUNT
};

#define MAP "java.util.concurrent.ConcurrentHashMap"
#define NODE_TYPE "Ljava/util/concurrent/ConcurrentHashMap$Node;"
#define SET_TYPE "Ljava/util/Set;"
#define SCOPE_TYPE "Ljdk/internal/vm/StackableScope;"

static struct java_field fields[FIELD_COUNT] = {
    [LOOSE_THREADS] = {"jdk.internal.vm.ThreadContainers$RootContainer$TrackingRootContainer",
                       "VTHREADS", SET_TYPE},
    [REGISTRY] = {"jdk.internal.vm.ThreadContainers", "CONTAINER_REGISTRY", SET_TYPE},
    [EXECUTOR_THREADS] = {"java.util.concurrent.ThreadPerTaskExecutor", "threads", SET_TYPE},
    [POOL_THREADS] = {"jdk.internal.vm.SharedThreadContainer", "virtualThreads", SET_TYPE},
    [SCOPE_FLOCK] = {"jdk.internal.misc.ThreadFlock$ThreadContainerImpl", "flock",
                     "Ljdk/internal/misc/ThreadFlock;"},
    [FLOCK_THREADS] = {"jdk.internal.misc.ThreadFlock", "threads", SET_TYPE},
    [THREAD_SCOPE] = {"java.lang.Thread", "headStackableScopes", SCOPE_TYPE},
    [OUTER_SCOPE] = {"jdk.internal.vm.StackableScope", "previous", SCOPE_TYPE},
    [REFERENT] = {"java.lang.ref.Reference", "referent", "Ljava/lang/Object;"},
    [SET_MAP] = {MAP "$CollectionView", "map", "Ljava/util/concurrent/ConcurrentHashMap;"},
    [MAP_TABLE] = {MAP, "table", "[" NODE_TYPE},
    [NODE_KEY] = {MAP "$Node", "key", "Ljava/lang/Object;"},
    [NODE_NEXT] = {MAP "$Node", "next", NODE_TYPE},
    [TREE_FIRST] = {MAP "$TreeBin", "first", "Ljava/util/concurrent/ConcurrentHashMap$TreeNode;"},
    [NEXT_TABLE] = {MAP "$ForwardingNode", "nextTable", "[" NODE_TYPE},
};

static struct {
    jclass virtual_thread;
    jmethodID map_size;
    const struct heap_layout *heap;
    uint16_t first_element;
    bool is_complete;
    uint64_t random;
    uint64_t population; /* At the last census. */
    jweak big_maps[MAX_BIG_TABLES];
    size_t big_count;
} census;

struct draw {
    JNIEnv *jni;
    census_visitor *visit;
    uint32_t wanted;
    uint64_t weight; /* What each thread should stand for. */
    uint64_t population;
    size_t big_count; /* Those that were known at the start. */
    uint32_t depth;
};

typedef void key_visitor(struct draw *draw, jobject key, uint64_t weight);

bool census_is_needed(JNIEnv *jni) {
    if (!census.virtual_thread)
        census.virtual_thread = java_class_load(jni, "java.lang.VirtualThread");
    return java_class_is_initialised(jni, census.virtual_thread);
}

bool census_open(JNIEnv *jni, const struct heap_layout *heap, struct error *err) {
    if (census.first_element && census.map_size)
        return true;
    if (!java_fields_load(jni, fields, FIELD_COUNT, err))
        return false;
    jclass array = java_class_load(jni, "[Ljava.lang.Object;");
    census.first_element = java_class_element_offset(jni, array);
    (*jni)->DeleteGlobalRef(jni, array);
    census.map_size = (*jni)->GetMethodID(jni, fields[MAP_TABLE].type, "size", "()I");
    (*jni)->ExceptionClear(jni);
    census.heap = heap;
    census.is_complete = true;
    census.random = (uint64_t)clock_now_ns();
    return (census.first_element && census.map_size) ||
           error_set(err, ERR_UNSUPPORTED, "this JDK's tables of threads cannot be read");
}

bool census_is_complete(void) {
    return census.is_complete;
}

static uint64_t random_below(uint64_t limit) {
    census.random += UINT64_C(0x9e3779b97f4a7c15);
    return hash_mix(census.random, census.random >> 29) % limit;
}

static uint64_t divide_up(uint64_t count, uint64_t by) {
    return by ? max_u64(1, (count + by - 1) / by) : 1;
}

static uint64_t size_of(JNIEnv *jni, jobject map) {
    jint size = map ? (*jni)->CallIntMethod(jni, map, census.map_size) : 0;
    (*jni)->ExceptionClear(jni);
    return (uint64_t)size;
}

/* NOLINTBEGIN(misc-no-recursion): scopes nest, as far as MAX_SCOPE_DEPTH. */

static void visit_bucket(struct draw *draw, jobjectArray table, jsize index, uint64_t weight,
                         key_visitor *visit) {
    JNIEnv *jni = draw->jni;
    jobject node = (*jni)->GetObjectArrayElement(jni, table, index);
    jobjectArray larger = java_field_get(jni, &fields[NEXT_TABLE], node);
    if (larger) {
        visit_bucket(draw, larger, index, weight, visit);
        visit_bucket(draw, larger, index + (*jni)->GetArrayLength(jni, table), weight, visit);
        (*jni)->DeleteLocalRef(jni, larger);
    } else if (node && (*jni)->IsInstanceOf(jni, node, fields[TREE_FIRST].type)) {
        node = java_field_follow(jni, &fields[TREE_FIRST], node);
    }
    for (; node; node = java_field_follow(jni, &fields[NODE_NEXT], node)) {
        jobject key = java_field_get(jni, &fields[NODE_KEY], node);
        if (key)
            visit(draw, key, weight);
        (*jni)->DeleteLocalRef(jni, key);
    }
}

/* One bucket of each run of `stride`: threads lie in the order of their ids, so a workload that
 * starts its kinds in turn would fool a fixed step. */
static void visit_map(struct draw *draw, jobject map, uint64_t size, uint64_t stride,
                      uint64_t weight, key_visitor *visit) {
    JNIEnv *jni = draw->jni;
    const struct heap_layout *heap = census.heap;
    jobjectArray table = size > 0 ? java_field_get(jni, &fields[MAP_TABLE], map) : NULL;
    uint64_t length = table ? (uint64_t)(*jni)->GetArrayLength(jni, table) : 0;
    stride = draw->wanted == CENSUS_ALL ? 1 : max_u64(stride, divide_up(length, MAX_BUCKETS));
    bool is_sparse = length > 8 * size;
    for (uint64_t run = 0; run < length; run += stride) {
        uint64_t index = run + (stride > 1 ? random_below(stride) : 0);
        if (index >= length)
            break;
        /* A tenth of what JNI takes to say that a bucket is empty. */
        if (is_sparse &&
            !heap_address_in(heap, heap_follow_local(heap, (uintptr_t)table) +
                                       census.first_element + index * heap_reference_bytes(heap)))
            continue;
        visit_bucket(draw, table, (jsize)index, weight * stride, visit);
    }
    (*jni)->DeleteLocalRef(jni, table);
}

static void visit_scopes_of(struct draw *draw, jobject thread, uint64_t weight);

static void visit_thread(struct draw *draw, jobject thread, uint64_t weight) {
    if (!(*draw->jni)->IsInstanceOf(draw->jni, thread, census.virtual_thread))
        return;
    draw->visit(draw->jni, thread, weight);
    visit_scopes_of(draw, thread, weight);
}

static void visit_threads(struct draw *draw, jobject map, uint64_t size, uint64_t weight) {
    draw->population += size * weight;
    uint64_t stride = max_u64(draw->weight / weight, divide_up(size, draw->wanted));
    visit_map(draw, map, size, stride, weight, visit_thread);
}

/* Deletes the reference. */
static void visit_set(struct draw *draw, jobject set, uint64_t weight) {
    JNIEnv *jni = draw->jni;
    jobject map = java_field_follow(jni, &fields[SET_MAP], set);
    size_t known = 0;
    while (map && known < draw->big_count &&
           !(*jni)->IsSameObject(jni, map, census.big_maps[known]))
        known++;
    if (map && known == draw->big_count) {
        uint64_t size = size_of(jni, map);
        if (size >= BIG_TABLE && census.big_count < MAX_BIG_TABLES)
            census.big_maps[census.big_count++] = (*jni)->NewWeakGlobalRef(jni, map);
        (*jni)->ExceptionClear(jni);
        visit_threads(draw, map, size, weight);
    }
    (*jni)->DeleteLocalRef(jni, map);
}

/* A structured scope is known only to the thread that opened it. */
static void visit_scopes_of(struct draw *draw, jobject thread, uint64_t weight) {
    JNIEnv *jni = draw->jni;
    if (draw->depth == MAX_SCOPE_DEPTH)
        return;
    draw->depth++;
    for (jobject scope = java_field_get(jni, &fields[THREAD_SCOPE], thread); scope;
         scope = java_field_follow(jni, &fields[OUTER_SCOPE], scope)) {
        jobject flock = java_field_get(jni, &fields[SCOPE_FLOCK], scope);
        visit_set(draw, java_field_follow(jni, &fields[FLOCK_THREADS], flock), weight);
    }
    draw->depth--;
}

/* NOLINTEND(misc-no-recursion) */

static void visit_container(struct draw *draw, jobject reference, uint64_t weight) {
    JNIEnv *jni = draw->jni;
    jobject container = java_field_get(jni, &fields[REFERENT], reference);
    visit_set(draw, java_field_get(jni, &fields[EXECUTOR_THREADS], container), weight);
    visit_set(draw, java_field_get(jni, &fields[POOL_THREADS], container), weight);
    /* Where loose threads are not tracked, a scope that one of them opens is registered. */
    jobject flock = java_field_follow(jni, &fields[SCOPE_FLOCK], container);
    visit_set(draw, java_field_follow(jni, &fields[FLOCK_THREADS], flock), weight);
}

/* They can only be listed all at once, so many of them are listed less often. */
static void visit_platform_threads(struct draw *draw) {
    static uint64_t last_count;
    JNIEnv *jni = draw->jni;
    jvmtiEnv *jvmti = vm_jvmti();
    uint64_t weight = draw->wanted == CENSUS_ALL ? 1 : divide_up(last_count, MAX_CONTAINERS);
    jint count = 0;
    jthread *threads = NULL;
    if (!java_class_is_initialised(jni, fields[FLOCK_THREADS].type) || random_below(weight) != 0 ||
        (*jvmti)->GetAllThreads(jvmti, &count, &threads) != JVMTI_ERROR_NONE)
        return;
    last_count = (uint64_t)count;
    (*jni)->EnsureLocalCapacity(jni, count + LOCAL_REFERENCES);
    (*jni)->ExceptionClear(jni);
    for (jint i = 0; i < count; i++)
        visit_scopes_of(draw, threads[i], weight);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)threads);
}

/* Gives the tables that are still big, and their sizes' sum. */
static uint64_t hold_big_maps(JNIEnv *jni, jobject *maps, uint64_t *sizes) {
    uint64_t sum = 0;
    size_t kept = 0;
    for (size_t i = 0; i < census.big_count; i++) {
        maps[kept] = (*jni)->NewLocalRef(jni, census.big_maps[i]);
        sizes[kept] = size_of(jni, maps[kept]);
        bool is_repeat = false;
        for (size_t j = 0; j < kept; j++)
            is_repeat |= (*jni)->IsSameObject(jni, maps[j], maps[kept]);
        if (is_repeat || sizes[kept] < BIG_TABLE / 2) {
            (*jni)->DeleteWeakGlobalRef(jni, census.big_maps[i]);
            continue;
        }
        sum += sizes[kept];
        census.big_maps[kept++] = census.big_maps[i];
    }
    census.big_count = kept;
    return sum;
}

static uint64_t take(JNIEnv *jni, uint32_t wanted, census_visitor *visit) {
    if ((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK) {
        (*jni)->ExceptionClear(jni);
        return 0;
    }
    jobject maps[MAX_BIG_TABLES] = {0};
    uint64_t sizes[MAX_BIG_TABLES] = {0};
    uint64_t expected = max_u64(hold_big_maps(jni, maps, sizes), census.population);
    struct draw draw = {jni, visit, wanted, divide_up(expected, wanted),
                        .big_count = census.big_count};
    for (size_t i = 0; i < draw.big_count; i++)
        visit_threads(&draw, maps[i], sizes[i], 1);

    jobject registry = java_field_get_static(jni, &fields[REGISTRY]);
    jobject loose = java_field_get_static(jni, &fields[LOOSE_THREADS]);
    census.is_complete = loose || !registry;
    visit_set(&draw, loose, 1);
    registry = java_field_follow(jni, &fields[SET_MAP], registry);
    uint64_t containers = size_of(jni, registry);
    visit_map(&draw, registry, containers, divide_up(containers, MAX_CONTAINERS), 1,
              visit_container);
    visit_platform_threads(&draw);
    (*jni)->PopLocalFrame(jni, NULL);
    return census.population = draw.population;
}

uint64_t census_take(JNIEnv *jni, uint32_t wanted, census_visitor *visit) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    uint64_t population = take(jni, wanted, visit);
    pthread_mutex_unlock(&lock);
    return population;
}
