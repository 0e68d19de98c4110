#include "agent/sources/operations/listeners.h"

#include "agent/probes/supertypes.h"
#include "agent/session/server.h"
#include "agent/vm/vm.h"
#include "base/hash.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_METHODS = 1024 };

/* Kept as long as the process lasts, by the hashes of their names. */
static struct {
    pthread_mutex_t lock; /* For adding. */
    jvmtiEnv *jvmti;
    struct {
        uint64_t class, method;
    } methods[MAX_METHODS];
    _Atomic size_t count;
    atomic_bool has_news;
} known = {.lock = PTHREAD_MUTEX_INITIALIZER};

static uint64_t hash_of(uint64_t seed, struct bytes text) {
    return hash_bytes(seed, text.data, text.size);
}

static uint64_t method_key(struct class_member method) {
    return hash_of(hash_of(hash_of(0, method.owner), method.name), method.descriptor);
}

static bool has_method(uint64_t key) {
    for (size_t i = 0; i < known.count; i++) {
        if (known.methods[i].method == key)
            return true;
    }
    return false;
}

/* Which argument is the message: the last, after what a lambda has captured. -1 when it is none,
 * as in `queue::add`, whose method has other callers. */
static int message_argument(struct bytes descriptor) {
    struct cursor in = cursor_at(descriptor, 1);
    struct bytes last = {0};
    int count = 0;
    for (struct bytes type; (type = descriptor_take_type(&in)).size > 0; count++)
        last = type;
    bool is_message =
        bytes_are(last, "Ljavax/jms/Message;") || bytes_are(last, "Ljakarta/jms/Message;");
    return is_message && HOOK_ARGUMENT + count <= UINT8_MAX ? count - 1 : -1;
}

static bool add(struct class_member method) {
    uint64_t key = method_key(method);
    pthread_mutex_lock(&known.lock);
    bool is_new = known.count < MAX_METHODS && !has_method(key);
    if (is_new) {
        known.methods[known.count].class = hash_of(0, method.owner);
        known.methods[known.count].method = key;
        known.count++;
    }
    pthread_mutex_unlock(&known.lock);
    return is_new;
}

static bool add_callees(jclass lambda) {
    jint count = 0;
    jint size = 0;
    unsigned char *bytes = NULL;
    if (!known.jvmti ||
        (*known.jvmti)->GetConstantPool(known.jvmti, lambda, &count, &size, &bytes) !=
            JVMTI_ERROR_NONE)
        return false;
    struct cursor in = cursor_at((struct bytes){bytes, (size_t)size}, 0);
    struct class_pool pool;
    struct error ignored;
    bool has_added = false;
    if (class_pool_parse(&in, (uint32_t)count, &pool, &ignored)) {
        for (uint32_t i = 1; i < pool.count; i++) {
            struct class_member method = class_pool_method(&pool, i);
            if (method.descriptor.size > 0 && message_argument(method.descriptor) >= 0)
                has_added |= add(method);
        }
        class_pool_free(&pool);
    }
    (*known.jvmti)->Deallocate(known.jvmti, bytes);
    return has_added;
}

void listeners_find_loaded(void) {
    JNIEnv *jni = vm_jni();
    jvmtiEnv *jvmti = known.jvmti ? known.jvmti : vm_new_jvmti();
    if (!jvmti)
        return;
    (*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_get_constant_pool = 1});
    known.jvmti = jvmti;
    jint count = 0;
    jclass *classes = NULL;
    (*jvmti)->GetLoadedClasses(jvmti, &count, &classes);
    (*jni)->EnsureLocalCapacity(jni, count + 16);
    (*jni)->ExceptionClear(jni);
    for (jint i = 0; i < count; i++) {
        char *name = class_name_of(jvmti, classes[i]);
        if (name && strstr(name, "$$Lambda") &&
            (supertypes_include(jni, jvmti, classes[i], "javax/jms/MessageListener") ||
             supertypes_include(jni, jvmti, classes[i], "jakarta/jms/MessageListener")))
            add_callees(classes[i]);
        (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
        (*jni)->DeleteLocalRef(jni, classes[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)classes);
}

void listeners_follow(jclass listener) {
    if (add_callees(listener)) {
        known.has_news = true;
        server_await_tick();
    }
}

bool listeners_take_news(void) {
    return atomic_exchange(&known.has_news, false);
}

bool listeners_want_class(const char *name) {
    uint64_t key = known.count > 0 ? hash_of(0, bytes_of(name)) : 0;
    for (size_t i = 0; i < known.count; i++) {
        if (known.methods[i].class == key)
            return true;
    }
    return false;
}

bool listeners_choose(struct probe_target target, struct method_hooks *hooks) {
    struct class_member method = {target.file->name, target.method->name,
                                  target.method->descriptor};
    if (!has_method(method_key(method)))
        return false;
    hooks->entry.values[0] = (uint8_t)(HOOK_ARGUMENT + message_argument(method.descriptor));
    return true;
}
