/* jfr_join_event. */
#include "jfr/join/join.h"
#include "jfr/read/varint.h"
#include "jfr/write/encode.h"
#include "schema/frame.h"

/* Constants can refer to each other in cycles. What lies deeper becomes null. */
enum { MAX_DEPTH = 256 };

static uint32_t key_of(struct jfr_join *join, struct jfr_value constant, int depth);

/* Valid until the next call. Its data is NULL for a null. */
static struct bytes text_of(struct jfr_join *join, struct jfr_value value) {
    join->text.size = 0;
    return jfr_text(value, &join->text) ? bytes_of(buffer_text(&join->text)) : (struct bytes){0};
}

static const char *kept_text(struct jfr_join *join, struct jfr_value value) {
    struct bytes text = text_of(join, value);
    return text.data ? arena_text(&join->arena, text) : NULL;
}

static struct bytes name_at(struct jfr_join *join, struct jfr_value value, const char *path) {
    const char *text = kept_text(join, jfr_get(value, path));
    return bytes_of(text ? text : "");
}

static enum frame_kind frame_kind_of(struct jfr_join *join, struct jfr_value type) {
    struct bytes description = text_of(join, type);
    for (enum frame_kind kind = 0; kind < FRAME_KIND_COUNT; kind++) {
        /* The JDK's "Native" is a Java method that is declared so. */
        if (kind != FRAME_NATIVE &&
            bytes_equal(description, bytes_of(frame_kind_description(kind))))
            return kind;
    }
    return FRAME_COMPILED;
}

static uint32_t join_stack(struct jfr_join *join, struct jfr_value stack, int depth) {
    struct buffer frames = {0};
    struct jfr_members members = jfr_members_of(jfr_get(stack, "frames"));
    size_t count = 0;
    for (struct jfr_value frame; jfr_members_next(&members, &frame); count++) {
        int64_t line = jfr_integer_or(jfr_get(frame, "lineNumber"), 0);
        jfr_put_number(&frames, key_of(join, jfr_get(frame, "method"), depth));
        jfr_put_number(&frames, line > 0 ? (uint64_t)line : 0);
        jfr_put_number(&frames, (uint32_t)jfr_integer_or(jfr_get(frame, "bytecodeIndex"), 0));
        jfr_put_number(&frames, frame_kind_of(join, jfr_get(frame, "type")));
    }
    memory_require(!frames.failed);
    uint32_t key = count == 0 ? 0
                              : jfr_pools_stack(&join->writer->pools, buffer_bytes(&frames), count,
                                                jfr_integer_or(jfr_get(stack, "truncated"), 0));
    buffer_free(&frames);
    return key;
}

static uint32_t join_thread(struct jfr_join *join, struct jfr_value value) {
    struct jfr_thread thread = {
        .os_name = kept_text(join, jfr_get(value, "osName")),
        .os_id = jfr_integer_or(jfr_get(value, "osThreadId"), 0),
        .java_name = kept_text(join, jfr_get(value, "javaName")),
        .java_id = jfr_integer_or(jfr_get(value, "javaThreadId"), 0),
        .is_virtual = jfr_integer_or(jfr_get(value, "virtual"), 0),
    };
    return jfr_pools_thread(&join->writer->pools, &thread);
}

static uint32_t join_method(struct jfr_join *join, struct jfr_value value) {
    struct jfr_method method = {
        name_at(join, value, "type.name"),
        name_at(join, value, "name"),
        name_at(join, value, "descriptor"),
        (uint16_t)jfr_integer_or(jfr_get(value, "modifiers"), 0),
    };
    return jfr_pools_method(&join->writer->pools, &method);
}

static bool put_value(struct jfr_join *join, struct jfr_value value, int depth, struct buffer *out);

static uint32_t join_constant(struct jfr_join *join, uint32_t type_id, struct jfr_value value,
                              int depth) {
    struct jfr_pools *pools = &join->writer->pools;
    struct buffer encoded = {0};
    switch (type_id) {
    case JFR_THREAD:
        return join_thread(join, value);
    case JFR_STACK_TRACE:
        return join_stack(join, value, depth);
    case JFR_METHOD:
        return join_method(join, value);
    case JFR_CLASS:
        return jfr_pools_class(pools, name_at(join, value, "name"));
    case JFR_PACKAGE:
        return jfr_pools_package(pools, name_at(join, value, "name"));
    case JFR_SYMBOL:
        return jfr_pools_symbol(pools, text_of(join, value));
    case JFR_FRAME_TYPE:
    case JFR_THREAD_STATE:
        return 0; /* Only samples have them. */
    case JFR_CLASS_LOADER:
        jfr_put_number(&encoded, key_of(join, jfr_get(value, "type"), depth));
        jfr_put_number(&encoded, key_of(join, jfr_get(value, "name"), depth));
        break;
    default:
        if (!put_value(join, value, depth, &encoded))
            encoded.size = 0;
    }
    memory_require(!encoded.failed);
    uint32_t key = encoded.size ? jfr_pools_guest(pools, type_id, buffer_bytes(&encoded)) : 0;
    buffer_free(&encoded);
    return key;
}

static uint32_t key_of(struct jfr_join *join, struct jfr_value constant, int depth) {
    enum { UNDER_WAY = INT32_MIN }; /* No key is as high. */
    if (!constant.constant || depth > MAX_DEPTH)
        return 0;
    uint32_t type_id = jfr_join_declare(join, constant.type);
    struct joined_type *type = &join->types[constant.type->index];
    if (!type->keys)
        type->keys = ARENA_NEW(&join->arena, uint32_t, constant.type->constants.count + 1);
    uint32_t *key = &type->keys[constant.constant];
    if (*key == 0) {
        *key = (uint32_t)UNDER_WAY;
        constant.field = NULL;
        *key = join_constant(join, type_id, constant, depth + 1);
    }
    return *key == (uint32_t)UNDER_WAY ? 0 : *key;
}

static uint64_t on_our_clock(const struct jfr_join *join, const struct jfr_field *field,
                             uint64_t stored) {
    if (!field || field->scale != 0 || stored == INT64_MAX || stored == (uint64_t)INT64_MIN)
        return stored; /* Not ticks; or forever, or missing. */
    bool is_moment = field->unit == JFR_TIMESTAMP;
    double ticks = (double)(int64_t)(stored - (is_moment ? (uint64_t)join->clock.ticks : 0));
    double ns = ticks * join->clock.ns_per_tick;
    if (ns <= -0x1p62 || ns >= 0x1p62)
        return INT64_MAX;
    return (uint64_t)(int64_t)ns + (is_moment ? (uint64_t)join->clock.ns : 0);
}

/* A field, or an item of an array. */
static bool put_member(struct jfr_join *join, struct jfr_value member, int depth,
                       struct buffer *out) {
    if (member.is_array || !member.field->is_pooled)
        return put_value(join, member, depth, out);
    jfr_put_number(out, key_of(join, member, depth));
    return true;
}

static bool put_value(struct jfr_join *join, struct jfr_value value, int depth,
                      struct buffer *out) {
    static const uint8_t FIXED_BYTES[JFR_STRING + 1] = {
        [JFR_BOOLEAN] = 1, [JFR_BYTE] = 1, [JFR_FLOAT] = 4, [JFR_DOUBLE] = 8};
    enum jfr_kind kind = value.type->kind;
    if (kind == JFR_STRING && !value.is_array) {
        jfr_put_string(out, text_of(join, value));
        return true;
    }
    if (jfr_is_null(value))
        return false;
    if (kind == JFR_STRUCT || value.is_array) {
        struct jfr_members members = jfr_members_of(value);
        bool is_whole = true;
        if (value.is_array)
            jfr_put_number(out, members.count);
        for (struct jfr_value member; is_whole && jfr_members_next(&members, &member);)
            is_whole = put_member(join, member, depth, out);
        return is_whole && !members.in.overrun;
    }
    struct cursor in = {value.at, join->chunk->bytes.data + join->chunk->bytes.size};
    if (FIXED_BYTES[kind]) {
        struct bytes fixed = cursor_take(&in, FIXED_BYTES[kind]);
        buffer_append(out, fixed.data, fixed.size);
    } else {
        jfr_put_number(out, on_our_clock(join, value.field, jfr_varint(&in)));
    }
    return !in.overrun;
}

static void put_edited(struct jfr_join *join, struct jfr_value event, struct jfr_value member,
                       struct buffer *out) {
    text_of(join, member);
    join->edit(join->context, event, member.field, &join->text);
    memory_require(!join->text.failed);
    jfr_put_text(out, buffer_text(&join->text));
}

bool jfr_join_event(struct jfr_join *join, const struct jfr_event *event, struct buffer *out) {
    uint32_t id = jfr_join_declare(join, event->type);
    size_t start = jfr_event_begin(out, id);
    struct jfr_value value = jfr_event_value(join->chunk, event);
    struct jfr_members members = jfr_members_of(value);
    bool is_whole = id != 0;
    for (struct jfr_value member; is_whole && jfr_members_next(&members, &member);) {
        if (join->edit && member.type->kind == JFR_STRING && !member.is_array &&
            !member.field->is_pooled && !jfr_is_null(member))
            put_edited(join, value, member, out);
        else
            is_whole = put_member(join, member, 0, out);
    }
    is_whole &= !members.in.overrun && members.in.at <= event->bytes.data + event->bytes.size;
    if (is_whole)
        jfr_event_end(out, start);
    else
        out->size = start;
    memory_require(!out->failed);
    return is_whole;
}

void jfr_join_end(struct jfr_join *join) {
    buffer_free(&join->text);
    arena_free(&join->arena);
    *join = (struct jfr_join){0};
}
