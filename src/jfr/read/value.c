#include "jfr/read/value.h"

#include "jfr/read/varint.h"

#include <math.h>

static struct cursor cursor_on(struct jfr_value value) {
    return (struct cursor){value.at, value.chunk->bytes.data + value.chunk->bytes.size, false};
}

void jfr_skip_value(struct cursor *in, const struct jfr_type *type) {
    static const uint8_t FIXED_BYTES[JFR_STRING + 1] = {
        [JFR_BOOLEAN] = 1, [JFR_BYTE] = 1, [JFR_FLOAT] = 4, [JFR_DOUBLE] = 8};
    if (type->varints > 0) {
        jfr_skip_varints(in, type->varints);
    } else if (type->kind == JFR_STRING) {
        jfr_string_read(in, NULL);
    } else if (type->kind != JFR_STRUCT) {
        cursor_take(in, FIXED_BYTES[type->kind]);
    } else {
        for (uint32_t i = 0; i < type->field_count && !in->overrun; i++)
            jfr_skip_field(in, &type->fields[i]);
    }
}

void jfr_skip_field(struct cursor *in, const struct jfr_field *field) {
    uint64_t varints = field->is_pooled ? 1 : field->type->varints;
    if (varints == 1 && !field->is_array) {
        jfr_varint(in);
        return;
    }
    uint64_t count = field->is_array ? jfr_varint(in) : 1;
    if (count > cursor_left(in))
        cursor_fail(in);
    else if (varints > 0)
        jfr_skip_varints(in, count * varints);
    else
        while (count-- > 0 && !in->overrun)
            jfr_skip_value(in, field->type);
}

/* The field stored at `in`, or one item of it. */
static struct jfr_value value_at(const struct jfr_chunk *chunk, const struct jfr_field *field,
                                 struct cursor in, bool is_array) {
    const struct jfr_type *type = field->type;
    struct jfr_value value = {chunk, type, field, cursor_left(&in) ? in.at : NULL, 0, is_array};
    if (is_array || !value.at)
        return value;
    bool is_pooled = field->is_pooled;
    if (!is_pooled && type->kind == JFR_STRING)
        is_pooled = cursor_u8(&in) == JFR_STRING_POOLED;
    if (is_pooled) {
        value.constant = map_get(&type->constant_by_key, jfr_varint(&in));
        value.at = value.constant ? type->constants.items[value.constant - 1].at : NULL;
    }
    if (type->kind == JFR_STRING && value.at && *value.at == JFR_STRING_NULL)
        value.at = NULL;
    return value;
}

struct jfr_value jfr_field_at(const struct jfr_chunk *chunk, const struct jfr_field *field,
                              const uint8_t *at) {
    return value_at(chunk, field, cursor_on((struct jfr_value){chunk, .at = at}), field->is_array);
}

struct jfr_value jfr_get_field(struct jfr_value parent, const struct jfr_field *field) {
    if (!field || !parent.at || parent.is_array)
        return (struct jfr_value){parent.chunk, field ? field->type : NULL, field};
    struct cursor in = cursor_on(parent);
    for (const struct jfr_field *before = parent.type->fields; before < field; before++)
        jfr_skip_field(&in, before);
    return value_at(parent.chunk, field, in, field->is_array);
}

struct jfr_value jfr_get(struct jfr_value parent, const char *path) {
    size_t size = strcspn(path, ".");
    const struct jfr_field *field = NULL;
    for (uint32_t i = 0; parent.type && i < parent.type->field_count && !field; i++) {
        const char *name = parent.type->fields[i].name;
        if (name[0] == path[0] && strncmp(name, path, size) == 0 && name[size] == 0)
            field = &parent.type->fields[i];
    }
    struct jfr_value value = jfr_get_field(parent, field);
    return path[size] ? jfr_get(value, path + size + 1) : value;
}

struct jfr_members jfr_members_of(struct jfr_value parent) {
    struct jfr_members members = {.parent = parent};
    if (!parent.at)
        return members;
    members.in = cursor_on(parent);
    members.count = parent.is_array ? jfr_varint(&members.in) : parent.type->field_count;
    if (parent.is_array && members.count > cursor_left(&members.in))
        members.count = 0;
    return members;
}

bool jfr_members_next(struct jfr_members *members, struct jfr_value *member) {
    if (members->next == members->count)
        return false;
    const struct jfr_value *parent = &members->parent;
    if (parent->is_array) {
        *member = value_at(parent->chunk, parent->field, members->in, false);
        if (parent->field->is_pooled)
            jfr_varint(&members->in);
        else
            jfr_skip_value(&members->in, parent->type);
    } else {
        const struct jfr_field *field = &parent->type->fields[members->next];
        *member = value_at(parent->chunk, field, members->in, field->is_array);
        jfr_skip_field(&members->in, field);
    }
    members->next++;
    return !members->in.overrun;
}

static int64_t saturate(double value) {
    return value >= 0x1p63 ? INT64_MAX : value <= -0x1p63 ? INT64_MIN : (int64_t)value;
}

int64_t jfr_scale(const struct jfr_chunk *chunk, const struct jfr_field *field, int64_t stored) {
    int64_t result;
    if (!field || field->scale == 1 || stored == INT64_MAX) /* The greatest means "forever". */
        return stored;
    if (field->scale > 1)
        return __builtin_mul_overflow(stored, (int64_t)field->scale, &result)
                   ? saturate((double)stored * field->scale)
                   : result;
    if (field->unit != JFR_TIMESTAMP)
        return saturate((double)stored * (field->scale > 0 ? field->scale : chunk->ns_per_tick));
    int64_t ticks = (int64_t)((uint64_t)stored - (uint64_t)chunk->header.start_ticks);
    return __builtin_add_overflow(saturate((double)ticks * chunk->ns_per_tick),
                                  chunk->header.start_ns, &result)
               ? INT64_MAX
               : result;
}

static bool read_stored_integer(struct jfr_value value, int64_t *out) {
    struct cursor in = cursor_on(value);
    bool is_unsigned = value.field && value.field->is_unsigned;
    enum jfr_kind kind = value.type->kind;
    uint64_t bits = kind <= JFR_BYTE ? cursor_u8(&in) : jfr_varint(&in);
    switch (kind) {
    case JFR_BOOLEAN:
        *out = bits != 0;
        return true;
    case JFR_BYTE:
        *out = is_unsigned || bits < 0x80 ? (int64_t)bits : (int64_t)bits - 0x100;
        return true;
    case JFR_CHAR:
    case JFR_SHORT:
        *out = is_unsigned || kind == JFR_CHAR ? (uint16_t)bits : (int16_t)bits;
        return true;
    case JFR_INT:
        *out = is_unsigned ? (int64_t)(uint32_t)bits : (int64_t)(int32_t)bits;
        return *out != INT32_MIN || (value.field && value.field->unit == JFR_PLAIN);
    case JFR_LONG:
        *out = (int64_t)bits;
        return *out != INT64_MIN || (value.field && value.field->unit == JFR_PLAIN);
    default:
        return false;
    }
}

static bool is_real(struct jfr_value value) {
    return value.type->kind == JFR_FLOAT || value.type->kind == JFR_DOUBLE;
}

static bool read_real(struct jfr_value value, double *out) {
    struct cursor in = cursor_on(value);
    double real;
    if (value.type->kind == JFR_FLOAT) {
        uint32_t bits = (uint32_t)cursor_be(&in, sizeof bits);
        float single;
        memcpy(&single, &bits, sizeof single);
        real = single;
    } else {
        uint64_t bits = cursor_be(&in, sizeof bits);
        memcpy(&real, &bits, sizeof real);
    }
    if (value.field)
        real *= value.field->scale > 0 ? value.field->scale : value.chunk->ns_per_tick;
    if (!isfinite(real))
        return false;
    *out = real;
    return true;
}

bool jfr_integer(struct jfr_value value, int64_t *out) {
    int64_t stored;
    double real;
    if (!value.at || value.is_array)
        return false;
    if (is_real(value)) {
        if (!read_real(value, &real))
            return false;
        *out = saturate(real);
        return true;
    }
    if (!read_stored_integer(value, &stored))
        return false;
    *out = jfr_scale(value.chunk, value.field, stored);
    return true;
}

bool jfr_number(struct jfr_value value, double *out) {
    int64_t integer;
    if (value.at && !value.is_array && is_real(value))
        return read_real(value, out);
    if (!jfr_integer(value, &integer))
        return false;
    *out = (double)integer;
    return true;
}
