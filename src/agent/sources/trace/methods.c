#include "agent/sources/trace/methods.h"

#include "agent/sources/trace/region.h"
#include "base/map.h"
#include "schema/trace_plan.h"

#include <pthread.h>

enum { TEXT_BYTES = 8 << 20 };

struct traced_method *traced_methods;

static struct {
    pthread_mutex_t lock;
    _Atomic uint32_t end;
    struct map ids;     /* By the hash of the three names. */
    struct map offsets; /* Of texts, by their hash. */
    char *texts;
    _Atomic size_t text_bytes;
} methods = {PTHREAD_MUTEX_INITIALIZER, METHOD_FIRST, .text_bytes = 1};

bool methods_prepare(struct error *err) {
    if (!methods.texts && !(methods.texts = region_map(TEXT_BYTES, err)))
        return false;
    if (!traced_methods &&
        !(traced_methods = region_map(METHODS_MAX * sizeof *traced_methods, err)))
        return false;
    for (uint32_t id = 0; id < methods.end; id++) {
        traced_methods[id].wants_times = id < METHOD_FIRST;
        traced_methods[id].threshold_ns = TRACE_NO_THRESHOLD;
        traced_methods[id].why_left_alone = NULL;
        traced_methods[id].has_probes = false;
    }
    return true;
}

static const char *keep(struct bytes text) {
    uint64_t key = hash_bytes(0, text.data, text.size);
    uint32_t offset = map_get(&methods.offsets, key);
    if (offset == 0) {
        offset = (uint32_t)methods.text_bytes;
        if (text.size >= TEXT_BYTES - offset || !map_put(&methods.offsets, key, offset))
            return NULL;
        memcpy(methods.texts + offset, text.data, text.size);
        methods.text_bytes += text.size + 1;
    }
    return methods.texts + offset;
}

uint32_t methods_intern(struct bytes owner, struct bytes name, struct bytes descriptor,
                        uint16_t access) {
    pthread_mutex_lock(&methods.lock);
    struct traced_method method = {keep(owner), keep(name), keep(descriptor), access,
                                   .threshold_ns = TRACE_NO_THRESHOLD};
    uint64_t key = hash_mix(hash_mix(hash_mix(0, (uintptr_t)method.owner), (uintptr_t)method.name),
                            (uintptr_t)method.descriptor);
    uint32_t id = map_get(&methods.ids, key);
    if (id == 0 && method.owner && method.name && method.descriptor && methods.end < METHODS_MAX &&
        map_put(&methods.ids, key, methods.end)) {
        traced_methods[methods.end] = method;
        id = methods.end++;
    }
    pthread_mutex_unlock(&methods.lock);
    return id;
}

void methods_leave_alone(uint32_t id, const char *why) {
    pthread_mutex_lock(&methods.lock);
    traced_methods[id].why_left_alone = keep(bytes_of(why));
    pthread_mutex_unlock(&methods.lock);
}

uint32_t methods_end(void) {
    return methods.end;
}

size_t methods_memory_bytes(void) {
    return methods.text_bytes +
           methods.end * (sizeof *traced_methods + 4 * sizeof(struct map_slot));
}
