#include "agent/sources/lock/lock_class.h"

#include "agent/vm/vm.h"
#include "base/hash.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { CLASSES = 8192, MAX_PROBES = 16, MAX_SHORTCUTS = 4 };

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

/* All the classes of one name, in any loader, of which the same is known. */
struct kind {
    struct lock_class facts;
    _Atomic uint32_t shortcuts;
};

/* From a class to its kind. It outlives the class, so one that is loaded again and again gets only
 * a few, and its later copies are found by their name. */
struct shortcut {
    jweak class;
    jint hash;
    struct kind *kind;
};

static struct {
    jclass ownable, condition;
    jfieldID owner, blocker;
    struct {
        jclass class;
        jfieldID head;
    } queues[COUNT_OF(QUEUES)];
    struct kind *_Atomic kinds[CLASSES];
    struct shortcut *_Atomic shortcuts[CLASSES];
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

static jclass keep_class(JNIEnv *jni, const char *name) {
    jclass class = (*jni)->FindClass(jni, name);
    (*jni)->ExceptionClear(jni);
    jclass global = (*jni)->NewGlobalRef(jni, class);
    (*jni)->DeleteLocalRef(jni, class);
    return global;
}

bool lock_classes_prepare(JNIEnv *jni) {
    if (known.ownable)
        return known.blocker != NULL;
    known.blocker = find_field(jni, "java/lang/Thread", "parkBlocker", "Ljava/lang/Object;", NULL);
    known.owner = find_field(jni, LOCKS "AbstractOwnableSynchronizer", "exclusiveOwnerThread",
                             "Ljava/lang/Thread;", &known.ownable);
    known.condition = keep_class(jni, LOCKS "AbstractQueuedSynchronizer$ConditionObject");
    for (size_t i = 0; i < COUNT_OF(QUEUES); i++)
        known.queues[i].head = find_field(jni, QUEUES[i].class, QUEUES[i].field, QUEUES[i].type,
                                          &known.queues[i].class);
    return known.blocker && known.ownable;
}

/* The lasting entry that equals this one, whose name is not terminated. NULL without room. */
static struct kind *intern(struct lock_class wanted, size_t name_size) {
    uint64_t hash = hash_bytes(0, wanted.name, name_size);
    for (size_t probe = 0; name_size > 0 && probe < MAX_PROBES; probe++) {
        struct kind *_Atomic *place = &known.kinds[(hash + probe) % CLASSES];
        struct kind *kind = *place;
        if (!kind) {
            struct kind *fresh = calloc(1, sizeof *fresh + name_size + 1);
            if (!fresh)
                return NULL;
            fresh->facts = wanted;
            fresh->facts.name = memcpy(fresh + 1, wanted.name, name_size);
            if (atomic_compare_exchange_strong(place, &kind, fresh))
                return fresh;
            free(fresh);
        }
        const struct lock_class *facts = &kind->facts;
        if (strncmp(facts->name, wanted.name, name_size) == 0 && !facts->name[name_size] &&
            facts->as_blocker == wanted.as_blocker && facts->has_owner == wanted.has_owner &&
            facts->queue_head == wanted.queue_head)
            return kind;
    }
    return NULL;
}

static struct kind *describe(JNIEnv *jni, jclass class) {
    jvmtiEnv *jvmti = vm_jvmti();
    char *signature = NULL;
    if ((*jvmti)->GetClassSignature(jvmti, class, &signature, NULL) != JVMTI_ERROR_NONE)
        return NULL;
    size_t brackets = signature[0] == 'L';
    struct lock_class facts = {signature + brackets};
    facts.has_owner = (*jni)->IsAssignableFrom(jni, class, known.ownable);
    for (size_t i = 0; i < COUNT_OF(QUEUES); i++) {
        if (known.queues[i].class && (*jni)->IsAssignableFrom(jni, class, known.queues[i].class))
            facts.queue_head = known.queues[i].head;
    }
    if (facts.has_owner)
        facts.as_blocker = strstr(facts.name, "Lock$") || strstr(facts.name, "Mutex")
                               ? ALWAYS_A_LOCK
                               : A_LOCK_WHEN_OWNED;
    for (size_t i = 0; i < COUNT_OF(KNOWN_LOCKS); i++) {
        if (text_starts_with(facts.name, KNOWN_LOCKS[i]))
            facts.as_blocker = ALWAYS_A_LOCK;
    }
    struct kind *kind = intern(facts, strlen(signature) - 2 * brackets);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
    return kind;
}

static void add_shortcut(JNIEnv *jni, struct shortcut *_Atomic *place, struct shortcut shortcut) {
    struct shortcut *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return;
    *fresh = shortcut;
    fresh->class = vm_weak_reference(jni, shortcut.class);
    if (atomic_compare_exchange_strong(place, &(struct shortcut *){NULL}, fresh)) {
        shortcut.kind->shortcuts++;
        return;
    }
    (*jni)->DeleteWeakGlobalRef(jni, fresh->class);
    free(fresh);
}

static const struct lock_class *find(JNIEnv *jni, jclass class) {
    jint hash = 0;
    (*vm_jvmti())->GetObjectHashCode(vm_jvmti(), class, &hash);
    struct shortcut *_Atomic *vacant = NULL;
    for (size_t probe = 0; !vacant && probe < MAX_PROBES; probe++) {
        struct shortcut *_Atomic *place = &known.shortcuts[((uint32_t)hash + probe) % CLASSES];
        const struct shortcut *shortcut = *place;
        if (!shortcut)
            vacant = place;
        else if (shortcut->hash == hash && (*jni)->IsSameObject(jni, shortcut->class, class))
            return &shortcut->kind->facts;
    }
    struct kind *kind = describe(jni, class);
    if (kind && vacant && kind->shortcuts < MAX_SHORTCUTS)
        add_shortcut(jni, vacant, (struct shortcut){class, hash, kind});
    return kind ? &kind->facts : NULL;
}

const struct lock_class *lock_class_of(JNIEnv *jni, jobject lock) {
    static const struct lock_class UNKNOWN;
    jclass class = (*jni)->GetObjectClass(jni, lock);
    const struct lock_class *entry = find(jni, class);
    (*jni)->DeleteLocalRef(jni, class);
    return entry ? entry : &UNKNOWN;
}

const char *lock_class_keep_name(const char *name) {
    const struct kind *kind = intern((struct lock_class){name}, strlen(name));
    return kind ? kind->facts.name : NULL;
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
    jobject blocker = (*jni)->GetObjectField(jni, thread, known.blocker);
    /* A pool's worker parks on a condition after each task, so that is ruled out first. */
    if (blocker && known.condition && (*jni)->IsInstanceOf(jni, blocker, known.condition)) {
        (*jni)->DeleteLocalRef(jni, blocker);
        return NULL;
    }
    if (!blocker || (*class = lock_class_of(jni, blocker))->as_blocker == ALWAYS_A_LOCK)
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
