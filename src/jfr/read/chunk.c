#include "jfr/read/chunk.h"

#include "jfr/read/value.h"
#include "jfr/read/varint.h"

#include <inttypes.h>

enum { CHECKPOINT_ENDS_FLUSH = 1 };

/* An event, a checkpoint or the metadata. */
struct record {
    uint64_t size;
    uint64_t type_id;
    struct cursor body;
};

/* False when the size is impossible or runs past the end. */
static ALWAYS_INLINE bool read_record(struct bytes bytes, size_t at, struct record *record) {
    struct cursor in = cursor_at(bytes, at);
    record->size = jfr_varint(&in);
    record->type_id = jfr_varint(&in);
    record->body = in;
    if (in.overrun || record->size > bytes.size - at || bytes.data + at + record->size < in.at)
        return false;
    record->body.end = bytes.data + at + record->size;
    return true;
}

/* Of a cut-off chunk, keeps what precedes the last completed flush, or failing that the last
 * checkpoint: later events refer to constants that were never written. */
static bool keep_whole_part(struct jfr_chunk *chunk, struct error *err) {
    size_t metadata = 0;
    size_t checkpoint_end = 0;
    size_t flush_end = 0;
    size_t metadata_end = 0;
    struct record record;
    for (size_t at = JFR_HEADER_BYTES; read_record(chunk->bytes, at, &record); at += record.size) {
        if (record.type_id == JFR_METADATA_ID) {
            metadata = at;
            metadata_end = at + record.size;
        } else if (record.type_id == JFR_CHECKPOINT_ID) {
            jfr_skip_varints(&record.body, 3);
            checkpoint_end = at + record.size;
            if (cursor_u8(&record.body) & CHECKPOINT_ENDS_FLUSH)
                flush_end = checkpoint_end;
        }
        jfr_chunk_note_read(chunk, record.size);
    }
    if (metadata == 0 || checkpoint_end == 0)
        return error_at(err, ERR_TRUNCATED, chunk->file_offset + chunk->bytes.size,
                        "a chunk ends before the names that its events need were written");
    chunk->header.metadata_offset = metadata;
    chunk->bytes.size = max_u64(flush_end ? flush_end : checkpoint_end, metadata_end);
    return true;
}

static bool read_metadata(struct jfr_chunk *chunk, struct error *err) {
    uint64_t at = chunk->header.metadata_offset;
    struct record record;
    if (at < JFR_HEADER_BYTES || at >= chunk->bytes.size ||
        !read_record(chunk->bytes, at, &record) || record.type_id != JFR_METADATA_ID)
        return error_at(err, ERR_FORMAT, chunk->file_offset,
                        "the chunk has no metadata where its header says");
    chunk->metadata = (struct bytes){chunk->bytes.data + at, record.size};
    if (!jfr_types_parse(record.body, &chunk->types, err))
        return error_append(err, " (at byte %" PRIu64 ")", chunk->file_offset + at);
    chunk->string_type = jfr_type_named(&chunk->types, "java.lang.String");
    return true;
}

static bool count_events(struct jfr_chunk *chunk, struct error *err) {
    struct record record;
    struct jfr_type *type = NULL;
    for (size_t at = JFR_HEADER_BYTES; at < chunk->bytes.size; at += record.size) {
        if (!read_record(chunk->bytes, at, &record))
            return error_at(err, ERR_FORMAT, chunk->file_offset + at,
                            "an event has the impossible size %" PRIu64, record.size);
        /* A checkpoint's pages are not touched here. */
        jfr_chunk_note_read(chunk, min_u64(record.size, 64 * KIB));
        if (record.type_id == JFR_CHECKPOINT_ID)
            ARRAY_PUSH(chunk->checkpoints, at);
        if (record.type_id <= JFR_CHECKPOINT_ID)
            continue;
        if (!type || type->id != record.type_id)
            type = jfr_type_by_id(&chunk->types, record.type_id);
        if (!type) /* The JDK's reader, too, passes over events of undeclared types. */
            continue;
        if (type->event_count++ == 0)
            type->first_event = at;
        type->last_event = at;
    }
    return true;
}

bool jfr_chunk_open(struct jfr_chunk *chunk, struct error *err) {
    chunk->ns_per_tick = 1e9 / (double)chunk->header.ticks_per_second;
    bool is_whole = chunk->bytes.size == chunk->header.size && chunk->header.metadata_offset != 0;
    return (is_whole || keep_whole_part(chunk, err)) && read_metadata(chunk, err) &&
           count_events(chunk, err);
}

static uint64_t file_offset_of(const struct jfr_chunk *chunk, const uint8_t *at) {
    return chunk->file_offset + (uint64_t)(at - chunk->bytes.data);
}

/* Enters the constants from `first` on under their keys. A key written again, as for a renamed
 * thread, takes its latest value. */
static void enter_constants(struct jfr_type *type, size_t first) {
    enum { PREFETCH_KEYS = 12 };
    struct jfr_constant *constants = type->constants.items;
    size_t end = type->constants.count;
    memory_require(map_reserve(&type->constant_by_key, end));
    type->constants.count = first;
    for (size_t i = first; i < end; i++) {
        if (i + PREFETCH_KEYS < end)
            map_prefetch(&type->constant_by_key, constants[i + PREFETCH_KEYS].key);
        struct map_slot *slot = map_probe(&type->constant_by_key, constants[i].key);
        if (slot->value == 0) {
            *slot = (struct map_slot){constants[i].key, (uint32_t)++type->constants.count};
            type->constant_by_key.count++;
        }
        constants[slot->value - 1] = constants[i];
    }
}

static bool index_pool(struct jfr_chunk *chunk, struct cursor *in, struct error *err) {
    uint64_t offset = file_offset_of(chunk, in->at);
    uint64_t id = jfr_varint(in);
    uint64_t count = jfr_varint(in);
    struct jfr_type *type = jfr_type_by_id(&chunk->types, id);
    if (!type && count == 0 && !in->overrun)
        return true;
    if (!type)
        return error_at(err, ERR_FORMAT, offset, "constants of the undeclared type %" PRIu64, id);
    if (count > cursor_left(in) || count >= UINT32_MAX - type->constants.count)
        return error_at(err, ERR_FORMAT, offset, "an impossible count of %" PRIu64 " %s constants",
                        count, type->name);
    for (uint64_t i = 0; i < count; i++) {
        struct jfr_constant constant = {.key = jfr_varint(in)};
        constant.at = in->at;
        jfr_skip_value(in, type);
        if (in->overrun)
            return error_at(err, ERR_FORMAT, file_offset_of(chunk, constant.at),
                            "a %s constant has an impossible count or length", type->name);
        if (type->kind == JFR_STRING && *constant.at == JFR_STRING_POOLED)
            return error_at(err, ERR_FORMAT, file_offset_of(chunk, constant.at),
                            "the pool of strings is cyclic: it refers to itself");
        jfr_chunk_note_read(chunk, (size_t)(in->at - constant.at));
        ARRAY_PUSH(type->constants, constant);
    }
    enter_constants(type, type->constants.count - count);
    return true;
}

static bool index_checkpoint(struct jfr_chunk *chunk, size_t at, struct error *err) {
    struct record record;
    bool is_whole = read_record(chunk->bytes, at, &record);
    struct cursor *in = &record.body;
    jfr_skip_varints(in, 2); /* Time and duration. */
    int64_t to_previous = (int64_t)jfr_varint(in);
    cursor_u8(in);
    uint64_t pools = jfr_varint(in);
    if (to_previous > 0)
        return error_at(err, ERR_FORMAT, chunk->file_offset + at,
                        "the chain of constant pools is cyclic: a link points forward");
    if (!is_whole || in->overrun || pools > cursor_left(in))
        return error_at(err, ERR_FORMAT, chunk->file_offset + at,
                        "an impossible count of %" PRIu64 " constant pools", pools);
    for (uint64_t i = 0; i < pools; i++) {
        if (!index_pool(chunk, in, err))
            return false;
    }
    return true;
}

bool jfr_chunk_index_constants(struct jfr_chunk *chunk, struct error *err) {
    for (size_t i = 0; !chunk->is_indexed && i < chunk->checkpoints.count; i++) {
        if (!index_checkpoint(chunk, chunk->checkpoints.items[i], err))
            return false;
    }
    chunk->is_indexed = true;
    return true;
}

static bool has_pooled_string(const struct jfr_event *event) {
    struct cursor in = {event->fields, event->bytes.data + event->bytes.size};
    for (uint32_t i = 0; i < event->type->field_count && cursor_left(&in) > 0; i++) {
        if (event->type->fields[i].type->kind == JFR_STRING && *in.at == JFR_STRING_POOLED)
            return true;
        jfr_skip_field(&in, &event->type->fields[i]);
    }
    return false;
}

bool jfr_chunk_needs_constants(struct jfr_chunk *chunk, const bool *wanted) {
    for (size_t i = 0; i < chunk->types.count; i++) {
        const struct jfr_type *type = &chunk->types.items[i];
        for (uint32_t at = 0; wanted[i] && at < type->field_count; at++) {
            const struct jfr_field *field = &type->fields[at];
            if (field->is_pooled || field->is_array || field->type->kind == JFR_STRUCT)
                return true;
        }
    }
    struct jfr_events events = jfr_events_of(chunk, wanted);
    for (struct jfr_event event; jfr_events_next(&events, &event);) {
        if (has_pooled_string(&event))
            return true;
    }
    return false;
}

void jfr_chunk_close(struct jfr_chunk *chunk) {
    jfr_types_free(&chunk->types);
    free(chunk->checkpoints.items);
    chunk->checkpoints.items = NULL;
}

struct jfr_events jfr_events_of(struct jfr_chunk *chunk, const bool *wanted) {
    struct jfr_events events = {.chunk = chunk, .wanted = wanted, .next = chunk->bytes.size};
    for (size_t i = 0; i < chunk->types.count; i++) {
        const struct jfr_type *type = &chunk->types.items[i];
        if (wanted[i] && type->event_count > 0) {
            events.next = min_u64(events.next, type->first_event);
            events.end = max_u64(events.end, type->last_event + 1);
        }
    }
    return events;
}

bool jfr_events_next(struct jfr_events *events, struct jfr_event *event) {
    struct jfr_chunk *chunk = events->chunk;
    struct record record;
    while (events->next < events->end && read_record(chunk->bytes, events->next, &record)) {
        struct bytes bytes = {chunk->bytes.data + events->next, record.size};
        events->next += record.size;
        jfr_chunk_note_read(chunk, min_u64(record.size, 64 * KIB));
        const struct jfr_type *type = jfr_type_by_id(&chunk->types, record.type_id);
        if (type && events->wanted[type->index] && record.type_id > JFR_CHECKPOINT_ID) {
            *event = (struct jfr_event){type, bytes, record.body.at};
            return true;
        }
    }
    return false;
}
