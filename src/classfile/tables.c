/* Moves the offsets in the attributes of a method's code. An attribute that is not known here is
 * dropped: the JVM ignores it, and its offsets would be wrong. */
#include "classfile/body.h"

enum { FRAMES_SINCE_VERSION = 50 };

/* The targets of type annotations within code (JVMS table 4.7.20-B). */
enum { LOCAL_VARIABLE = 0x40, RESOURCE = 0x41, CATCH = 0x42, CAST = 0x47, LAST_TARGET = 0x4b };

static void copy(struct cursor *in, size_t size, struct buffer *out) {
    struct bytes bytes = cursor_take(in, size);
    buffer_append(out, bytes.data, bytes.size);
}

static size_t copy_count(struct cursor *in, struct buffer *out) {
    size_t count = cursor_u16(in);
    buffer_put(out, count, 2);
    return count;
}

static uint32_t moved(const struct body *body, struct cursor *in, uint32_t at) {
    if (at <= body->code.size)
        return body->places[at].at;
    cursor_fail(in);
    return 0;
}

/* The prologue belongs to the first line, and the parameters exist during it. */
static uint32_t moved_start(const struct body *body, struct cursor *in, uint32_t at) {
    return at == 0 ? 0 : moved(body, in, at);
}

static void move_range(const struct body *body, struct cursor *in, struct buffer *out) {
    uint32_t old_start = cursor_u16(in);
    uint32_t start = moved_start(body, in, old_start);
    uint32_t end = moved_start(body, in, old_start + cursor_u16(in));
    buffer_put(out, start, 2);
    buffer_put(out, end - start, 2);
}

static void move_line(const struct body *body, struct cursor *in, struct buffer *out) {
    buffer_put(out, moved_start(body, in, cursor_u16(in)), 2);
    copy(in, 2, out);
}

static void move_variable(const struct body *body, struct cursor *in, struct buffer *out) {
    move_range(body, in, out);
    copy(in, 6, out);
}

static void move_annotation(const struct body *body, struct cursor *in, struct buffer *out) {
    uint8_t target = cursor_u8(in);
    buffer_append_byte(out, target);
    if (target == LOCAL_VARIABLE || target == RESOURCE) {
        for (size_t left = copy_count(in, out); left > 0 && !in->overrun; left--) {
            move_range(body, in, out);
            copy(in, 2, out);
        }
    } else if (target == CATCH) {
        copy(in, 2, out);
    } else if (target > CATCH && target <= LAST_TARGET) {
        buffer_put(out, moved(body, in, cursor_u16(in)), 2);
        copy(in, target >= CAST, out);
    } else {
        cursor_fail(in);
    }
    struct cursor rest = *in;
    cursor_take(&rest, 2 * (size_t)cursor_u8(&rest));
    annotation_skip(&rest);
    copy(in, rest.overrun ? SIZE_MAX : (size_t)(rest.at - in->at), out);
}

static const struct table {
    const char *name;
    void (*move_row)(const struct body *body, struct cursor *in, struct buffer *out);
    bool is_optional; /* The JVM does not check it, and compilers have got it wrong. */
} TABLES[] = {
    {"LineNumberTable", move_line},
    {"LocalVariableTable", move_variable},
    {"LocalVariableTypeTable", move_variable},
    {"RuntimeVisibleTypeAnnotations", move_annotation, true},
    {"RuntimeInvisibleTypeAnnotations", move_annotation, true},
};

/* Returns where the contents start. */
static size_t begin_attribute(struct buffer *out, uint16_t name) {
    buffer_put(out, (uint64_t)name << 32, 6);
    return out->size;
}

static void end_attribute(struct buffer *out, size_t start) {
    buffer_patch(out, start - 4, out->size - start, 4);
}

static bool move_table(const struct body *body, const struct table *table, uint16_t name,
                       struct bytes old, struct buffer *out) {
    size_t before = out->size;
    size_t start = begin_attribute(out, name);
    struct cursor in = cursor_at(old, 0);
    for (size_t left = copy_count(&in, out); left > 0 && !in.overrun; left--)
        table->move_row(body, &in, out);
    end_attribute(out, start);
    if (in.overrun)
        out->size = before;
    return !in.overrun;
}

bool body_write_tables(struct body *body, struct buffer *out) {
    size_t count_at = out->size;
    size_t count = 0;
    buffer_put(out, 0, 2);
    struct cursor in = cursor_at(body->attributes, 0);
    struct bytes frames = bytes_of("");
    for (size_t left = cursor_u16(&in); left > 0 && !in.overrun; left--) {
        uint16_t name_index = cursor_u16(&in);
        struct bytes name = class_pool_text(&body->file->pool, name_index);
        struct bytes old = cursor_take(&in, cursor_be(&in, 4));
        /* A name that is not the class's own is from hooks that were added before. */
        if (bytes_are(name, "StackMapTable") || name_index >= body->file->pool.count)
            frames = old;
        for (const struct table *table = TABLES; table < TABLES + COUNT_OF(TABLES); table++) {
            if (!bytes_are(name, table->name))
                continue;
            if (move_table(body, table, name_index, old, out))
                count++;
            else if (!table->is_optional)
                return body_damaged(body, table->name);
        }
    }
    if (in.overrun || count == UINT16_MAX)
        return body_damaged(body, "attributes");
    if (body->file->major_version >= FRAMES_SINCE_VERSION &&
        (frames.size > 0 || body->handler_at || body->has_head_islands)) {
        size_t start = begin_attribute(out, additions_text(body->pool, bytes_of("StackMapTable")));
        if (!body_write_frames(body, frames, out))
            return false;
        end_attribute(out, start);
        count++;
    }
    buffer_patch(out, count_at, count, 2);
    return true;
}
