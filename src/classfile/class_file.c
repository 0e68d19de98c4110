#include "classfile/class_file.h"

#include <stdlib.h>

#define MAGIC UINT32_C(0xcafebabe)
enum { OLDEST_VERSION = 45, MAX_ANNOTATION_DEPTH = 32 };

/* The bytes after the tag. Text has a length of its own. */
static const uint8_t ENTRY_BYTES[] = {
    [3] = 4,  [4] = 4,  [5] = 8,  [6] = 8,  [7] = 2,  [8] = 2,  [9] = 4,  [10] = 4,
    [11] = 4, [12] = 4, [15] = 3, [16] = 2, [17] = 4, [18] = 4, [19] = 2, [20] = 2,
};

bool class_pool_parse(struct cursor *in, uint32_t count, struct class_pool *out,
                      struct error *err) {
    if (count == 0 || count > UINT16_MAX || count - 1 > cursor_left(in))
        return error_set(err, ERR_FORMAT, "a constant pool cannot have %u entries here", count);
    uint32_t *offsets = calloc(count, sizeof *offsets);
    if (!offsets)
        return error_set(err, ERR_LIMIT, "out of memory");
    const uint8_t *start = in->at;
    uint32_t index = 1;
    uint8_t tag = 0;
    while (index < count) {
        offsets[index] = (uint32_t)(in->at - start) + 1;
        tag = cursor_u8(in);
        if (tag != POOL_UTF8 && (tag >= COUNT_OF(ENTRY_BYTES) || !ENTRY_BYTES[tag]))
            break;
        cursor_take(in, tag == POOL_UTF8 ? cursor_u16(in) : ENTRY_BYTES[tag]);
        index += tag == POOL_LONG || tag == POOL_DOUBLE ? 2 : 1;
    }
    if (index != count || in->overrun) {
        free(offsets);
        return in->overrun
                   ? error_set(err, ERR_TRUNCATED, "the class ends in its constant pool")
                   : error_set(err, ERR_UNSUPPORTED,
                               "constant %u is damaged or of an unknown kind (%u)", index, tag);
    }
    *out = (struct class_pool){{start, (size_t)(in->at - start)}, offsets, count};
    return true;
}

void class_pool_free(struct class_pool *pool) {
    free(pool->offsets);
    *pool = (struct class_pool){0};
}

/* A cursor after the entry's tag, or at the end when there is no such entry. */
static struct cursor entry_at(const struct class_pool *pool, uint32_t index, enum pool_tag tag) {
    uint32_t offset = index < pool->count ? pool->offsets[index] : 0;
    bool fits = offset > 0 && pool->entries.data[offset - 1] == tag;
    return cursor_at(pool->entries, fits ? offset : UINT64_MAX);
}

struct bytes class_pool_text(const struct class_pool *pool, uint32_t index) {
    struct cursor in = entry_at(pool, index, POOL_UTF8);
    return cursor_take(&in, cursor_u16(&in));
}

struct bytes class_pool_class(const struct class_pool *pool, uint32_t index) {
    struct cursor in = entry_at(pool, index, POOL_CLASS);
    return class_pool_text(pool, cursor_u16(&in));
}

struct class_member class_pool_method(const struct class_pool *pool, uint32_t index) {
    struct cursor in = entry_at(pool, index, POOL_METHOD);
    if (in.overrun)
        in = entry_at(pool, index, POOL_INTERFACE_METHOD);
    struct class_member member = {.owner = class_pool_class(pool, cursor_u16(&in))};
    in = entry_at(pool, cursor_u16(&in), POOL_NAME_AND_TYPE);
    member.name = class_pool_text(pool, cursor_u16(&in));
    member.descriptor = class_pool_text(pool, cursor_u16(&in));
    return member;
}

static void read_attributes(struct cursor *in, const struct class_pool *pool,
                            struct class_method *member) {
    for (size_t left = cursor_u16(in); left > 0 && !in->overrun; left--) {
        struct bytes name = class_pool_text(pool, cursor_u16(in));
        struct bytes contents = cursor_take(in, cursor_be(in, 4));
        if (bytes_are(name, "Code"))
            member->code = contents;
        else if (bytes_are(name, "RuntimeVisibleAnnotations"))
            member->annotations = contents;
    }
}

/* Fields have the same form as methods. */
static struct class_method read_member(struct cursor *in, const struct class_pool *pool) {
    struct class_method member = {.code = {in->at, 0}, .annotations = {in->at, 0}};
    member.access = cursor_u16(in);
    member.name = class_pool_text(pool, cursor_u16(in));
    member.descriptor = class_pool_text(pool, cursor_u16(in));
    read_attributes(in, pool, &member);
    return member;
}

bool class_file_parse(struct bytes input, struct class_file *out, struct error *err) {
    struct cursor in = cursor_at(input, 0);
    struct class_file file = {0};
    if (cursor_be(&in, 4) != MAGIC || input.size > INT32_MAX)
        return error_set(err, ERR_FORMAT, "not a class file");
    cursor_u16(&in);
    file.major_version = cursor_u16(&in);
    if (file.major_version < OLDEST_VERSION)
        return error_set(err, ERR_FORMAT, "no class has version %u", file.major_version);
    if (!class_pool_parse(&in, cursor_u16(&in), &file.pool, err))
        return false;
    cursor_u16(&in);
    file.this_index = cursor_u16(&in);
    file.name = class_pool_class(&file.pool, file.this_index);
    file.super_name = class_pool_class(&file.pool, cursor_u16(&in));
    file.interfaces = cursor_take(&in, 2 * (size_t)cursor_u16(&in));
    for (size_t left = cursor_u16(&in); left > 0 && !in.overrun; left--)
        read_member(&in, &file.pool);
    file.method_count = cursor_u16(&in);
    file.methods = calloc(file.method_count + 1, sizeof *file.methods);
    for (size_t i = 0; file.methods && i < file.method_count && !in.overrun; i++)
        file.methods[i] = read_member(&in, &file.pool);
    read_attributes(&in, &file.pool, &(struct class_method){0});
    if (!file.methods || in.overrun || file.name.size == 0) {
        bool has_memory = file.methods != NULL;
        class_file_free(&file);
        return has_memory ? error_set(err, ERR_FORMAT, "the class is cut short or has no name")
                          : error_set(err, ERR_LIMIT, "out of memory");
    }
    file.bytes = (struct bytes){input.data, (size_t)(in.at - input.data)};
    *out = file;
    return true;
}

void class_file_free(struct class_file *file) {
    class_pool_free(&file->pool);
    free(file->methods);
    *file = (struct class_file){0};
}

struct bytes class_file_interface(const struct class_file *file, size_t number) {
    struct cursor in = cursor_at(file->interfaces, 2 * number);
    return class_pool_class(&file->pool, cursor_u16(&in));
}

static void skip_pairs(struct cursor *in, unsigned depth);

static void skip_value(struct cursor *in, unsigned depth) {
    uint8_t tag = cursor_u8(in);
    uint16_t first = cursor_u16(in);
    if (depth > MAX_ANNOTATION_DEPTH)
        cursor_fail(in);
    else if (tag == 'e')
        cursor_u16(in);
    else if (tag == '@')
        skip_pairs(in, depth + 1);
    for (; tag == '[' && first > 0 && !in->overrun; first--)
        skip_value(in, depth + 1);
}

static void skip_pairs(struct cursor *in, unsigned depth) {
    for (size_t left = cursor_u16(in); left > 0 && !in->overrun; left--) {
        cursor_u16(in);
        skip_value(in, depth);
    }
}

void annotation_skip(struct cursor *in) {
    cursor_u16(in);
    skip_pairs(in, 0);
}

bool class_method_has_annotation(const struct class_file *file, const struct class_method *method,
                                 const char *type) {
    struct cursor in = cursor_at(method->annotations, 0);
    for (size_t left = cursor_u16(&in); left > 0 && !in.overrun; left--) {
        if (bytes_are(class_pool_text(&file->pool, cursor_u16(&in)), type))
            return true;
        skip_pairs(&in, 0);
    }
    return false;
}

struct bytes class_method_bytecode(const struct class_method *method) {
    struct cursor in = cursor_at(method->code, 4);
    return cursor_take(&in, cursor_be(&in, 4));
}

struct bytes descriptor_take_type(struct cursor *in) {
    struct cursor ahead = *in;
    uint8_t letter = cursor_u8(&ahead);
    while (letter == '[')
        letter = cursor_u8(&ahead);
    bool known = letter != 0 && strchr("BCDFIJSZVL", letter);
    while (letter == 'L' && !ahead.overrun && cursor_u8(&ahead) != ';')
        continue;
    return cursor_take(in, known && !ahead.overrun ? (size_t)(ahead.at - in->at) : 0);
}
