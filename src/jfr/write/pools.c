#include "jfr/write/pools.h"

#include "base/secrets.h"
#include "jfr/write/encode.h"
#include "jfr/write/metadata.h"
#include "schema/frame.h"

static const enum jfr_type_id TYPE_OF[POOL_KIND_COUNT] = {
    [POOL_FRAME_TYPES] = JFR_FRAME_TYPE, [POOL_THREAD_STATES] = JFR_THREAD_STATE,
    [POOL_THREADS] = JFR_THREAD,         [POOL_STACKS] = JFR_STACK_TRACE,
    [POOL_METHODS] = JFR_METHOD,         [POOL_CLASSES] = JFR_CLASS,
    [POOL_PACKAGES] = JFR_PACKAGE,       [POOL_SYMBOLS] = JFR_SYMBOL,
};

static uint32_t next_id(struct jfr_pools *pools, enum jfr_pool_kind kind) {
    /* Some readers keep ids in a Java int. */
    pools->last_id[kind] = pools->last_id[kind] % INT32_MAX + 1;
    return pools->last_id[kind];
}

static struct buffer *begin_constant(struct jfr_pools *pools, enum jfr_pool_kind kind,
                                     uint32_t id) {
    pools->pending_count[kind]++;
    jfr_put_number(&pools->pending[kind], id);
    return &pools->pending[kind];
}

/* Gives the id for a constant's content. Returns where to encode it when it is new, else NULL. */
static struct buffer *intern(struct jfr_pools *pools, enum jfr_pool_kind kind, struct bytes content,
                             uint32_t *id) {
    uint64_t key = hash_bytes(kind, content.data, content.size);
    *id = map_get(&pools->ids, key);
    if (*id)
        return NULL;
    *id = next_id(pools, kind);
    pools->failed |= !map_put(&pools->ids, key, *id);
    return begin_constant(pools, kind, *id);
}

uint32_t jfr_pools_symbol(struct jfr_pools *pools, struct bytes text) {
    uint32_t id;
    bool may_be_first = text.size == 0 && pools->pending_count[POOL_SYMBOLS] == 0;
    if (may_be_first && !map_get(&pools->ids, hash_bytes(POOL_SYMBOLS, text.data, 0)))
        jfr_put_utf8(begin_constant(pools, POOL_SYMBOLS, next_id(pools, POOL_SYMBOLS)),
                     bytes_of("-")); /* Nothing refers to it: see jfr_put_utf8. */
    struct buffer *out = intern(pools, POOL_SYMBOLS, text, &id);
    if (out)
        jfr_put_utf8(out, text.data ? text : bytes_of(""));
    return id;
}

/* For constants whose fields are all numbers. */
static uint32_t intern_numbers(struct jfr_pools *pools, enum jfr_pool_kind kind,
                               const uint32_t *numbers, size_t count) {
    uint32_t id;
    struct bytes content = {(const uint8_t *)numbers, count * sizeof *numbers};
    struct buffer *out = intern(pools, kind, content, &id);
    for (size_t i = 0; out && i < count; i++)
        jfr_put_number(out, numbers[i]);
    return id;
}

uint32_t jfr_pools_package(struct jfr_pools *pools, struct bytes name) {
    uint32_t symbol = jfr_pools_symbol(pools, name);
    return intern_numbers(pools, POOL_PACKAGES, &symbol, 1);
}

uint32_t jfr_pools_class(struct jfr_pools *pools, struct bytes name) {
    /* A hidden class's name ends in a slash and a number, which is no package. */
    size_t package_size = 0;
    for (size_t i = 0; i + 1 < name.size && name.data[0] != '['; i++) {
        if (name.data[i] == '/' && (name.data[i + 1] < '0' || name.data[i + 1] > '9'))
            package_size = i;
    }
    uint32_t package =
        package_size ? jfr_pools_package(pools, (struct bytes){name.data, package_size}) : 0;
    uint32_t fields[] = {0, jfr_pools_symbol(pools, name), package, 0};
    return intern_numbers(pools, POOL_CLASSES, fields, COUNT_OF(fields));
}

uint32_t jfr_pools_method(struct jfr_pools *pools, const struct jfr_method *method) {
    uint32_t fields[] = {jfr_pools_class(pools, method->class_name),
                         jfr_pools_symbol(pools, method->name),
                         jfr_pools_symbol(pools, method->descriptor), method->modifiers, false};
    return intern_numbers(pools, POOL_METHODS, fields, COUNT_OF(fields));
}

uint32_t jfr_pools_stack(struct jfr_pools *pools, struct bytes frames, size_t count,
                         bool truncated) {
    uint32_t id;
    struct buffer *out = intern(pools, POOL_STACKS, frames, &id);
    if (out) {
        buffer_append_byte(out, truncated);
        jfr_put_number(out, count);
        buffer_append(out, frames.data, frames.size);
    }
    return id;
}

uint32_t jfr_pools_new_thread_id(struct jfr_pools *pools) {
    return next_id(pools, POOL_THREADS);
}

/* Servers such as Dropwizard name a thread after the URL that it serves. */
static struct bytes thread_name_of(const char *name) {
    return name ? secrets_before_query(name) : (struct bytes){0};
}

void jfr_pools_describe_thread(struct jfr_pools *pools, uint32_t id,
                               const struct jfr_thread *thread) {
    struct buffer *out = begin_constant(pools, POOL_THREADS, id);
    jfr_put_string(out, thread_name_of(thread->os_name));
    jfr_put_number(out, (uint64_t)thread->os_id);
    jfr_put_string(out, thread_name_of(thread->java_name));
    jfr_put_number(out, (uint64_t)thread->java_id);
    buffer_append_byte(out, thread->is_virtual);
}

uint32_t jfr_pools_thread(struct jfr_pools *pools, const struct jfr_thread *thread) {
    const char *name = thread->java_name ? thread->java_name
                       : thread->os_name ? thread->os_name
                                         : "";
    uint64_t ids =
        hash_mix(hash_mix(POOL_THREADS, (uint64_t)thread->java_id), (uint64_t)thread->os_id);
    uint64_t key = hash_bytes(ids, name, strlen(name));
    uint32_t id = map_get(&pools->ids, key);
    if (id)
        return id;
    id = next_id(pools, POOL_THREADS);
    pools->failed |= !map_put(&pools->ids, key, id);
    jfr_pools_describe_thread(pools, id, thread);
    return id;
}

uint32_t jfr_pools_virtual_thread(struct jfr_pools *pools, const char *name, int64_t java_id) {
    return jfr_pools_thread(pools, &(struct jfr_thread){NULL, 0, name, java_id, true});
}

uint32_t jfr_pools_guest(struct jfr_pools *pools, uint32_t type_id, struct bytes encoded) {
    uint64_t key = hash_bytes(hash_mix(POOL_GUESTS, type_id), encoded.data, encoded.size);
    uint32_t id = map_get(&pools->ids, key);
    if (id)
        return id;
    id = next_id(pools, POOL_GUESTS);
    pools->failed |= !map_put(&pools->ids, key, id);
    jfr_put_number(&pools->pending[POOL_GUESTS], type_id);
    jfr_put_number(&pools->pending[POOL_GUESTS], 1);
    buffer_append(begin_constant(pools, POOL_GUESTS, id), encoded.data, encoded.size);
    return id;
}

void jfr_pools_begin_chunk(struct jfr_pools *pools) {
    map_clear(&pools->ids);
    for (uint32_t kind = 0; kind < FRAME_KIND_COUNT; kind++)
        jfr_put_text(begin_constant(pools, POOL_FRAME_TYPES, kind), frame_kind_description(kind));
    for (uint32_t state = 0; state < THREAD_STATE_COUNT; state++)
        jfr_put_text(begin_constant(pools, POOL_THREAD_STATES, JFR_FIRST_STATE + state),
                     thread_state_name(state));
}

bool jfr_pools_put_checkpoint(struct jfr_pools *pools, struct buffer *out, int64_t ticks,
                              uint64_t back) {
    /* The JDK's reader refuses a pool with nothing in it. */
    size_t pool_count = 0;
    for (size_t kind = 0; kind < POOL_KIND_COUNT; kind++)
        pool_count +=
            kind == POOL_GUESTS ? pools->pending_count[kind] : pools->pending_count[kind] > 0;
    if (pool_count == 0)
        return false;
    size_t start = jfr_event_begin(out, JFR_CHECKPOINT_EVENT);
    jfr_put_number(out, (uint64_t)ticks);
    jfr_put_number(out, 0); /* Duration. */
    jfr_put_number(out, 0 - back);
    buffer_append_byte(out, 1); /* It ends a flush. */
    jfr_put_number(out, pool_count);
    for (size_t kind = 0; kind < POOL_KIND_COUNT; kind++) {
        struct buffer *pending = &pools->pending[kind];
        if (pools->pending_count[kind] == 0)
            continue;
        if (kind != POOL_GUESTS) {
            jfr_put_number(out, TYPE_OF[kind]);
            jfr_put_number(out, pools->pending_count[kind]);
        }
        buffer_append(out, pending->data, pending->size);
        out->failed |= pending->failed || pools->failed;
        pending->size = 0;
        pools->pending_count[kind] = 0;
    }
    jfr_event_end(out, start);
    return true;
}

size_t jfr_pools_pending_bytes(const struct jfr_pools *pools) {
    size_t bytes = 0;
    for (size_t kind = 0; kind < POOL_KIND_COUNT; kind++)
        bytes += pools->pending[kind].size;
    return bytes;
}

size_t jfr_pools_memory_bytes(const struct jfr_pools *pools) {
    size_t bytes = pools->ids.capacity * sizeof(struct map_slot);
    for (size_t kind = 0; kind < POOL_KIND_COUNT; kind++)
        bytes += pools->pending[kind].capacity;
    return bytes;
}

void jfr_pools_free(struct jfr_pools *pools) {
    for (size_t kind = 0; kind < POOL_KIND_COUNT; kind++) {
        buffer_free(&pools->pending[kind]);
        pools->pending_count[kind] = 0;
    }
    map_free(&pools->ids);
    pools->failed = false;
}
