#include "import/rows.h"

#include "jfr/read/java_name.h"

#include <inttypes.h>
#include <math.h>

void rows_bind(struct bound_feed *bound, const struct jfr_type *type) {
    bound->header = event_fields_of(type);
    bound->weight = jfr_field_named(type, bound->feed.weight);
    bound->count = jfr_field_named(type, bound->feed.count);
    bound->amount = jfr_field_named(type, bound->feed.amount);
    bound->span = jfr_field_named(type, bound->feed.span);
    bound->leaf = jfr_field_named(type, bound->feed.leaf);
    bound->repeated = jfr_field_named(type, "repeated");
    for (size_t i = 0; i < SAMPLE_MAX_KEYS; i++)
        bound->keys[i] = jfr_field_named(type, bound->feed.keys[i].field);
}

static bool read_fields(struct rows *rows, const struct jfr_event *event) {
    ARRAY_RESERVE(rows->values, event->type->field_count);
    struct jfr_members fields = jfr_members_of(jfr_event_value(rows->chunk, event));
    for (uint32_t i = 0; i < event->type->field_count; i++) {
        if (!jfr_members_next(&fields, &rows->values.items[i]))
            return false;
    }
    return true;
}

static const struct jfr_value *value_of(const struct rows *rows, const struct jfr_type *type,
                                        const struct jfr_field *field) {
    static const struct jfr_value NONE;
    return field ? &rows->values.items[field - type->fields] : &NONE;
}

static double number_or(const struct jfr_value *value, double otherwise) {
    if (value->at)
        jfr_number(*value, &otherwise);
    return otherwise;
}

static int64_t integer_or_zero(const struct jfr_value *value) {
    return value->at ? jfr_integer_or(*value, 0) : 0;
}

static uint32_t name_of(struct rows *rows, const struct jfr_value *value) {
    if (!value->at)
        return 0;
    uint64_t constant = (uint64_t)value->type->index << 32 | value->constant;
    uint32_t name = value->constant ? map_get(&rows->name_by_constant, constant) : 0;
    if (name)
        return name;
    int64_t integer;
    rows->text.size = 0;
    if (!jfr_text(*value, &rows->text) && jfr_integer(*value, &integer))
        buffer_printf(&rows->text, "%" PRId64, integer);
    if (strcmp(value->type->name, "java.lang.Class") == 0)
        java_name_make_stable(&rows->text, 0);
    name = names_intern(&rows->names, buffer_bytes(&rows->text));
    memory_require(!value->constant || map_put(&rows->name_by_constant, constant, name));
    return name;
}

static uint32_t key_of(struct rows *rows, const struct feed_key *key, const struct jfr_value *field,
                       struct jfr_value event) {
    if (key->compose) {
        rows->text.size = 0;
        key->compose(event, &rows->text);
        return names_intern(&rows->names, buffer_bytes(&rows->text));
    }
    return !field->at && key->text ? names_intern(&rows->names, bytes_of(key->text))
                                   : name_of(rows, field);
}

/* The part of an event that counts: all or none by its start, but a batch of samples by how many
 * of them, evenly spaced, lie in the range. */
static double share_in_range(const struct rows *rows, int64_t time_ns, double span_ns,
                             double count) {
    if (span_ns <= 0 || count <= 1)
        return time_ns >= rows->from_ns && time_ns < rows->to_ns;
    double step_ns = span_ns / (count - 1);
    double first = fmax(0, ceil(((double)rows->from_ns - (double)time_ns) / step_ns));
    double end = fmin(count, ceil(((double)rows->to_ns - (double)time_ns) / step_ns));
    return fmax(0, end - first) / count;
}

static void merge(struct rows *rows, const struct row *row) {
    uint64_t hash = hash_bytes(0, &row->key, sizeof row->key);
    for (uint32_t found; (found = map_get(&rows->by_hash, hash)) != 0; hash++) {
        struct row *known = &rows->list.items[found - 1];
        if (memcmp(&known->key, &row->key, sizeof row->key) == 0) {
            known->weight += row->weight;
            known->count += row->count;
            known->observations += row->observations;
            known->amount += row->amount;
            return;
        }
    }
    ARRAY_PUSH(rows->list, *row);
    memory_require(map_put(&rows->by_hash, hash, (uint32_t)rows->list.count));
}

void rows_add(struct rows *rows, const struct bound_feed *bound, const struct jfr_event *event) {
    const struct jfr_type *type = event->type;
    const struct event_fields *header = &bound->header;
    if (!read_fields(rows, event))
        return;
    struct jfr_value whole = jfr_event_value(rows->chunk, event);
    struct sample sample = {.count = number_or(value_of(rows, type, bound->count), 1),
                            .amount = number_or(value_of(rows, type, bound->amount), NAN)};
    sample.weight =
        number_or(value_of(rows, type, bound->weight), bound->feed.weight ? 0 : sample.count);
    if (bound->feed.adjust && !bound->feed.adjust(whole, &sample))
        return;

    struct row row = {.key.type = type->index};
    double share = 1;
    if (rows->is_timed || rows->from_ns > INT64_MIN || rows->to_ns < INT64_MAX) {
        int64_t span_ns = integer_or_zero(value_of(rows, type, bound->span));
        row.time_ns =
            jfr_integer_or(*value_of(rows, type, header->time), rows->chunk->header.start_ns);
        row.duration_ns =
            span_ns > 0 ? span_ns : integer_or_zero(value_of(rows, type, header->duration));
        share = share_in_range(rows, row.time_ns, (double)span_ns, sample.count);
        if (share == 0)
            return;
    }
    row.weight = sample.weight * share;
    row.count = share == 1 ? sample.count : round(sample.count * share);
    row.amount = sample.amount * share;
    row.observations = integer_or_zero(value_of(rows, type, bound->repeated)) ? 0 : 1;
    if (type->profile && bound->count) /* Converted stacks: each of their samples was observed. */
        row.observations = row.count;

    row.key.context = integer_or_zero(value_of(rows, type, header->context));
    row.key.thread = value_of(rows, type, header->thread)->constant;
    row.key.state = name_of(rows, value_of(rows, type, header->state));
    if (rows->wants_stacks) {
        row.key.stack = value_of(rows, type, header->stack)->constant;
        row.key.leaf = value_of(rows, type, bound->leaf)->constant;
    }
    for (size_t i = 0; i < SAMPLE_MAX_KEYS && bound->profile.keys[i]; i++)
        row.key.keys[i] =
            key_of(rows, &bound->feed.keys[i], value_of(rows, type, bound->keys[i]), whole);
    if (rows->is_timed)
        ARRAY_PUSH(rows->list, row);
    else
        merge(rows, &row);
}

void rows_clear(struct rows *rows) {
    rows->list.count = 0;
    map_clear(&rows->by_hash);
}

void rows_free(struct rows *rows) {
    free(rows->list.items);
    free(rows->values.items);
    names_free(&rows->names);
    map_free(&rows->by_hash);
    map_free(&rows->name_by_constant);
    buffer_free(&rows->text);
}
