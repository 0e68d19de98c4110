#include "agent/sources/lock/lock_class.h"

#include "agent/vm/vm.h"
#include "base/hash.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { CLASSES = 8192, MAX_PROBES = 16 };

#define LOCKS "java/util/concurrent/locks/"

/* Latches, futures and the like of the JDK's are synchronizers too, but never have an owner. */
static const char *const KNOWN_LOCKS[] = {LOCKS "Reentrant", LOCKS "StampedLock",
                                          "java/util/concurrent/Semaphore$"};

/* The classes that have a queue of waiters, and its field in each JDK. */
static const struct {
    const char *class, *field, *type;
} QUEUES[] = {
    {LOCKS "AbstractQueuedSynchronizer", "head", "L" LOCKS "AbstractQueuedSynchronizer$Node;"},
    {LOCKS "AbstractQueuedLongSynchronizer", "head",
     "L" LOCKS "AbstractQueuedLongSynchronizer$Node;"},
    {LOCKS "StampedLock", "head", "L" LOCKS "StampedLock$Node;"},
    {LOCKS "StampedLock", "whead", "L" LOCKS "StampedLock$WNode;"},
};

static struct {
    jclass ownable;
    jfieldID owner, blocker;
    struct {
        jclass class;
        jfieldID head;
    } queues[COUNT_OF(QUEUES)];
    struct lock_class *_Atomic table[CLASSES];
} known;

static jfieldID find_field(JNIEnv *jni, const char *class_name, const char *name, const char *type,
                           jclass *global) {
    jclass class = (*jni)->FindClass(jni, class_name);
    jfieldID field = class ? (*jni)->GetFieldID(jni, class, name, type) : NULL;
    (*jni)->ExceptionClear(jni);
    if (field && global)
        *global = (*jni)->NewGlobalRef(jni, class);
    (*jni)->DeleteLocalRef(jni, class);
    return field;
}

bool lock_classes_prepare(JNIEnv *jni) {
    if (known.ownable)
        return known.blocker != NULL;
    known.blocker = find_field(jni, "java/lang/Thread", "parkBlocker", "Ljava/lang/Object;", NULL);
    known.owner = find_field(jni, LOCKS "AbstractOwnableSynchronizer", "exclusiveOwnerThread",
                             "Ljava/lang/Thread;", &known.ownable);
    for (size_t i = 0; i < COUNT_OF(QUEUES); i++)
        known.queues[i].head = find_field(jni, QUEUES[i].class, QUEUES[i].field, QUEUES[i].type,
                                          &known.queues[i].class);
    return known.blocker && known.ownable;
}

static struct lock_class *named(const char *name, size_t size) {
    struct lock_class *entry = calloc(1, sizeof *entry + size + 1);
    if (entry)
        entry->name = memcpy(entry + 1, name, size);
    return entry;
}

static struct lock_class *describe(JNIEnv *jni, jclass class, jint hash) {
    jvmtiEnv *jvmti = vm_jvmti();
    char *signature = NULL;
    if ((*jvmti)->GetClassSignature(jvmti, class, &signature, NULL) != JVMTI_ERROR_NONE)
        return NULL;
    size_t brackets = signature[0] == 'L';
    struct lock_class *entry = named(signature + brackets, strlen(signature) - 2 * brackets);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
    if (!entry)
        return NULL;
    entry->hash = hash;
    entry->class = (*jni)->NewWeakGlobalRef(jni, class);
    entry->has_owner = (*jni)->IsAssignableFrom(jni, class, known.ownable);
    for (size_t i = 0; i < COUNT_OF(QUEUES); i++) {
        if (known.queues[i].class && (*jni)->IsAssignableFrom(jni, class, known.queues[i].class))
            entry->queue_head = known.queues[i].head;
    }
    if (entry->has_owner)
        entry->as_blocker = strstr(entry->name, "Lock$") || strstr(entry->name, "Mutex")
                                ? ALWAYS_A_LOCK
                                : A_LOCK_WHEN_OWNED;
    for (size_t i = 0; i < COUNT_OF(KNOWN_LOCKS); i++) {
        if (text_starts_with(entry->name, KNOWN_LOCKS[i]))
            entry->as_blocker = ALWAYS_A_LOCK;
    }
    return entry;
}

static const struct lock_class *find(JNIEnv *jni, jclass class) {
    jint hash = 0;
    (*vm_jvmti())->GetObjectHashCode(vm_jvmti(), class, &hash);
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        struct lock_class *_Atomic *place = &known.table[((uint32_t)hash + probe) % CLASSES];
        struct lock_class *entry = *place;
        if (!entry) {
            struct lock_class *fresh = describe(jni, class, hash);
            if (!fresh || atomic_compare_exchange_strong(place, &entry, fresh))
                return fresh;
            (*jni)->DeleteWeakGlobalRef(jni, fresh->class);
            free(fresh);
        }
        if (entry->hash == hash && (*jni)->IsSameObject(jni, entry->class, class))
            return entry;
    }
    return NULL;
}

const struct lock_class *lock_class_of(JNIEnv *jni, jobject lock) {
    static const struct lock_class UNKNOWN;
    jclass class = (*jni)->GetObjectClass(jni, lock);
    const struct lock_class *entry = find(jni, class);
    (*jni)->DeleteLocalRef(jni, class);
    return entry ? entry : &UNKNOWN;
}

const char *lock_class_keep_name(const char *name) {
    size_t size = strlen(name);
    uint64_t hash = hash_bytes(0, name, size);
    for (size_t probe = 0; size > 0 && probe < MAX_PROBES; probe++) {
        struct lock_class *_Atomic *place = &known.table[(hash + probe) % CLASSES];
        struct lock_class *entry = *place;
        if (!entry) {
            struct lock_class *fresh = named(name, size);
            if (!fresh || atomic_compare_exchange_strong(place, &entry, fresh))
                return fresh ? fresh->name : NULL;
            free(fresh);
        }
        if (strcmp(entry->name, name) == 0)
            return entry->name;
    }
    return NULL;
}

jthread lock_class_owner(JNIEnv *jni, jobject lock, const struct lock_class *class) {
    return class->has_owner ? (*jni)->GetObjectField(jni, lock, known.owner) : NULL;
}

jobject lock_class_any_blocker(JNIEnv *jni, jthread thread, const struct lock_class **class) {
    jobject blocker = (*jni)->GetObjectField(jni, thread, known.blocker);
    if (blocker)
        *class = lock_class_of(jni, blocker);
    return blocker;
}

jobject lock_class_blocker(JNIEnv *jni, jthread thread, const struct lock_class **class) {
    jobject blocker = lock_class_any_blocker(jni, thread, class);
    if (!blocker || (*class)->as_blocker == ALWAYS_A_LOCK)
        return blocker;
    jthread owner = lock_class_owner(jni, blocker, *class);
    (*jni)->DeleteLocalRef(jni, owner ? owner : blocker);
    return owner ? blocker : NULL;
}

uint64_t lock_class_identify(jobject lock) {
    jint hash = 0;
    (*vm_jvmti())->GetObjectHashCode(vm_jvmti(), lock, &hash);
    return UINT64_C(1) << 63 | (uint32_t)hash; /* No address is like that. */
}
