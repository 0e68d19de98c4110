#include "export/event_json.h"

#include <stdio.h>

enum { MAX_VALUES = 1000 * 1000 };

struct converter {
    struct event_walk walk;
    size_t frames;
    struct buffer text;
    struct error *err;
};

bool event_value_has_short_form(struct jfr_value value) {
    static const char *const NAMED[] = {"java.lang.Class",       "jdk.types.Method",
                                        "jdk.types.ClassLoader", "jdk.types.ThreadGroup",
                                        "jdk.types.Module",      "jdk.types.Package"};
    const struct jfr_type *type = value.type;
    if (value.is_array || type->kind != JFR_STRUCT)
        return !value.is_array && (type->kind == JFR_STRING || type->kind == JFR_CHAR);
    for (size_t i = 0; i < COUNT_OF(NAMED); i++) {
        if (strcmp(type->name, NAMED[i]) == 0)
            return true;
    }
    return value.field && type->field_count == 1 && !type->fields[0].is_array &&
           type->fields[0].type->kind == JFR_STRING;
}

bool event_walk_enter(struct event_walk *walk, struct jfr_value value, struct error *err) {
    uint64_t offset = value.chunk->file_offset + (uint64_t)(value.at - value.chunk->bytes.data);
    for (size_t i = 0; value.constant && i < walk->depth; i++) {
        if (walk->path[i] == value.at)
            return error_at(err, ERR_FORMAT, offset,
                            "the constant pool is cyclic: a %s contains itself", value.type->name);
    }
    walk->values += jfr_members_of(value).count;
    if (walk->depth == COUNT_OF(walk->path) || walk->values > MAX_VALUES)
        return error_at(err, ERR_LIMIT, offset,
                        "an event nests over %zu deep or has over %d values", COUNT_OF(walk->path),
                        MAX_VALUES);
    walk->path[walk->depth++] = value.constant ? value.at : NULL;
    return true;
}

/* A float gets the fewest digits that identify it: 0.1, and not 0.10000000149. */
static double shortened(double single) {
    for (int digits = 6; digits < 9; digits++) {
        char text[32];
        snprintf(text, sizeof text, "%.*g", digits, single);
        if (strtof(text, NULL) == (float)single)
            return strtod(text, NULL);
    }
    return single;
}

static json_t *number_of(struct jfr_value value) {
    enum jfr_kind kind = value.type->kind;
    int64_t integer;
    double real;
    if (kind == JFR_FLOAT || kind == JFR_DOUBLE)
        return jfr_number(value, &real) ? json_real(kind == JFR_FLOAT ? shortened(real) : real)
                                        : json_null();
    if (!jfr_integer(value, &integer))
        return json_null();
    return kind == JFR_BOOLEAN ? json_boolean(integer) : json_integer(integer);
}

static json_t *convert(struct converter *converter, struct jfr_value value);

static json_t *members_of(struct converter *converter, struct jfr_value value) {
    if (!event_walk_enter(&converter->walk, value, converter->err))
        return NULL;
    json_t *all = value.is_array ? json_array() : json_object();
    struct jfr_members members = jfr_members_of(value);
    if (value.is_array && strcmp(value.type->name, "jdk.types.StackFrame") == 0)
        members.count = min_u64(members.count, converter->frames);
    for (struct jfr_value member; jfr_members_next(&members, &member);) {
        json_t *one = convert(converter, member);
        if (!one) {
            json_decref(all);
            return NULL;
        }
        memory_require((value.is_array
                            ? json_array_append_new(all, one)
                            : json_object_set_new_nocheck(all, member.field->name, one)) == 0);
    }
    event_walk_leave(&converter->walk);
    return all;
}

static json_t *convert(struct converter *converter, struct jfr_value value) {
    json_t *made;
    if (jfr_is_null(value))
        return json_null();
    if (event_value_has_short_form(value)) {
        converter->text.size = 0;
        made = jfr_text(value, &converter->text)
                   ? json_string_nocheck(buffer_text(&converter->text))
                   : json_null();
    } else if (value.is_array || value.type->kind == JFR_STRUCT) {
        return members_of(converter, value);
    } else {
        made = number_of(value);
    }
    memory_require(made != NULL);
    return made;
}

json_t *event_json(struct jfr_value event, size_t frames, struct error *err) {
    struct converter converter = {.frames = frames, .err = err};
    json_t *fields = members_of(&converter, event);
    buffer_free(&converter.text);
    return fields;
}
