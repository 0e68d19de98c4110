/* JFR format 0.9: fixed-width big-endian numbers, with the metadata as each chunk's last event. */
#include "import/converter.h"
#include "import/legacy_schema.h"
#include "import/mapping.h"
#include "jfr/read/chunk.h"
#include "jfr/read/strings.h"

enum { HEADER_BYTES = 16, RECORD_HEADER_BYTES = 8 };

static const char MAGIC[8] = {'F', 'L', 'R', 0, 0, 0, 0, 9};

struct translator {
    const struct legacy_schema *schema;
    struct builder builder;
    struct buffer pool;
};

static bool recognises(struct bytes file) {
    return file.size >= sizeof MAGIC && memcmp(file.data, MAGIC, sizeof MAGIC) == 0;
}

static uint64_t read_integer(struct cursor *in, enum legacy_data data) {
    size_t size = (size_t)1 << ((data - LEGACY_I1) / 2);
    uint64_t sign = (data - LEGACY_I1) % 2 == 0 ? UINT64_C(1) << (8 * size - 1) : 0;
    return (cursor_be(in, size) ^ sign) - sign;
}

static void copy_structure(struct cursor *in, const struct legacy_structure *structure,
                           struct buffer *out, int depth);

static void copy_utf16(struct cursor *in, struct buffer *out) {
    uint64_t count = cursor_be(in, 4);
    buffer_append_byte(out, JFR_STRING_UTF16);
    builder_put_varint(out, count);
    while (count-- > 0 && !in->overrun)
        builder_put_varint(out, cursor_be(in, 2));
}

static void copy_value(struct cursor *in, const struct legacy_field *field, struct buffer *out,
                       int depth) {
    struct bytes same;
    switch (field->data) {
    case LEGACY_BOOLEAN:
        buffer_append_byte(out, cursor_u8(in));
        break;
    case LEGACY_FLOAT:
    case LEGACY_DOUBLE:
        same = cursor_take(in, field->data == LEGACY_FLOAT ? 4 : 8);
        buffer_append(out, same.data, same.size);
        break;
    case LEGACY_UTF8:
        builder_put_string(out, cursor_take(in, cursor_be(in, 2)));
        break;
    case LEGACY_UTF16:
        copy_utf16(in, out);
        break;
    case LEGACY_STRUCT:
        copy_structure(in, field->inner, out, depth + 1);
        break;
    default:
        builder_put_varint(out, read_integer(in, field->data));
    }
}

static void copy_structure(struct cursor *in, const struct legacy_structure *structure,
                           struct buffer *out, int depth) {
    if (depth > JFR_MAX_NESTING)
        cursor_fail(in);
    for (uint32_t i = 0; i < structure->count && !in->overrun; i++) {
        const struct legacy_field *field = &structure->fields[i];
        uint64_t count = field->is_array ? cursor_be(in, 4) : 1;
        if (field->is_array)
            builder_put_varint(out, count);
        while (count-- > 0 && !in->overrun)
            copy_value(in, field, out, depth);
    }
}

static void copy_event(struct translator *translator, const struct legacy_type *type,
                       struct cursor *in) {
    struct buffer *out = &translator->builder.fields;
    uint64_t end = cursor_be(in, 8);
    uint64_t start = type->has_duration ? cursor_be(in, 8) : end;
    builder_put_varint(out, start);
    if (type->has_duration)
        builder_put_varint(out, end - start);
    if (type->has_thread)
        builder_put_varint(out, cursor_be(in, 4));
    if (type->has_stack)
        builder_put_varint(out, cursor_be(in, 8));
    copy_structure(in, type->structure, out, 0);
    builder_add_event(&translator->builder, type->id);
}

static void copy_checkpoint(struct translator *translator, struct cursor *in) {
    const struct legacy_schema *schema = translator->schema;
    struct buffer *out = &translator->pool;
    cursor_take(in, 16); /* Its time, and the offset of the one before. */
    while (cursor_left(in) > 0) {
        const struct legacy_type *type = legacy_type_in(schema, &schema->pools, cursor_be(in, 4));
        uint64_t count = cursor_be(in, 4);
        if (!type) {
            cursor_fail(in);
            return;
        }
        out->size = 0;
        for (uint64_t i = 0; i < count && !in->overrun; i++) {
            uint64_t key = read_integer(in, type->key);
            builder_put_varint(out, key);
            copy_structure(in, type->structure, out, 0);
            if (type->id == LEGACY_THREAD)
                builder_put_varint(out, key);
        }
        memory_require(!out->failed);
        builder_add_pool(&translator->builder, legacy_pool_id(type->id), count, buffer_bytes(out));
    }
}

/* Takes one record from `in`. Its body is left overrun when its size is impossible. */
static struct cursor take_record(struct cursor *in, uint64_t *type) {
    uint64_t size = cursor_be(in, 4);
    *type = cursor_be(in, 4);
    struct bytes body = cursor_take(in, size - RECORD_HEADER_BYTES);
    return (struct cursor){body.data, body.data + body.size, in->overrun};
}

static bool copy_records(struct translator *translator, struct bytes file, size_t at, size_t end,
                         struct error *err) {
    const struct legacy_schema *schema = translator->schema;
    for (struct cursor in = cursor_at((struct bytes){file.data, end}, at); cursor_left(&in) > 0;) {
        uint64_t offset = (uint64_t)(in.at - file.data);
        uint64_t id;
        struct cursor body = take_record(&in, &id);
        const struct legacy_type *type = legacy_type_in(schema, &schema->events, id);
        if (id == JFR_CHECKPOINT_ID)
            copy_checkpoint(translator, &body);
        else if (type)
            copy_event(translator, type, &body);
        if (body.overrun)
            return error_at(err, ERR_FORMAT, offset, "an event has an impossible size or count");
    }
    return true;
}

/* Sets *end when it succeeds. */
static bool convert_chunk(const struct converter_job *job, size_t at, size_t *end,
                          struct error *err) {
    struct cursor header = cursor_at(job->file, at + sizeof MAGIC);
    uint64_t metadata = cursor_be(&header, 8);
    if (!recognises((struct bytes){job->file.data + at, job->file.size - at}))
        return error_at(err, ERR_FORMAT, at, "no chunk of format 0.9 starts where one should");
    struct cursor in = cursor_at(job->file, at + min_u64(metadata, job->file.size));
    uint64_t id;
    struct cursor body = take_record(&in, &id);
    if (metadata < HEADER_BYTES || body.overrun || id != JFR_METADATA_ID)
        return error_at(err, ERR_TRUNCATED, at,
                        "a chunk is cut off or unfinished, without the names that its events need");

    struct legacy_schema schema = {0};
    struct translator translator = {&schema, {job->out}};
    bool ok =
        legacy_schema_parse(body, &schema) ||
        error_at(err, ERR_FORMAT, at + metadata, "the metadata has an impossible count or type");
    if (ok) {
        legacy_schema_declare(&schema, &translator.builder);
        builder_begin_chunk(&translator.builder);
        ok = copy_records(&translator, job->file, at + HEADER_BYTES, at + metadata, err);
        if (ok)
            builder_end_chunk(&translator.builder, &schema.clock);
        else if (!builder_abandon_chunk(&translator.builder))
            error_errno(err, "cannot write a temporary file");
    }
    *end = (size_t)(in.at - job->file.data);
    builder_free(&translator.builder);
    buffer_free(&translator.pool);
    legacy_schema_free(&schema);
    return ok;
}

static bool convert(const struct converter_job *job, struct error *err) {
    struct bytes file = job->file;
    for (size_t at = 0, end = 0; at < file.size; at = end) {
        if (!convert_chunk(job, at, &end, err)) {
            if (err->kind == ERR_SYSTEM)
                return false;
            const uint8_t *next =
                memmem(file.data + at + 1, file.size - at - 1, MAGIC, sizeof MAGIC);
            end = next ? (size_t)(next - file.data) : file.size;
            recording_lose(job->recording, job->path, end - at, err);
        }
        mapping_drop_pages((struct bytes){file.data + at, end - at});
        recording_report(job->recording, "converting", end, file.size);
    }
    return true;
}

const struct converter converter_legacy_jfr = {recognises, convert};
