#include "jfr/read/types.h"

#include "base/pattern.h"
#include "jfr/read/element.h"
#include "jfr/read/varint.h"

static const char *const PRIMITIVES[] = {
    [JFR_BOOLEAN] = "boolean", [JFR_BYTE] = "byte",     [JFR_CHAR] = "char",
    [JFR_SHORT] = "short",     [JFR_INT] = "int",       [JFR_LONG] = "long",
    [JFR_FLOAT] = "float",     [JFR_DOUBLE] = "double", [JFR_STRING] = "java.lang.String",
};

/* JDK 9 and 10 (format 1.0) had Oracle's names. */
static const struct {
    const char *old;
    const char *current;
} PREFIXES[] = {{"com.oracle.jdk.", "jdk."}, {"com.oracle.jfr.types.", "jdk.types."}};

/* The first row that fits holds. A NULL value fits any. */
static const struct meaning {
    const char *annotation;
    const char *value;
    double scale;
    enum jfr_unit unit;
    enum jfr_role role;
} MEANINGS[] = {
    {"jdk.jfr.Timespan", "TICKS", 0, JFR_TIMESPAN},
    {"jdk.jfr.Timespan", "SECONDS", 1e9, JFR_TIMESPAN},
    {"jdk.jfr.Timespan", "MILLISECONDS", 1e6, JFR_TIMESPAN},
    {"jdk.jfr.Timespan", "MICROSECONDS", 1e3, JFR_TIMESPAN},
    {"jdk.jfr.Timespan", NULL, 1, JFR_TIMESPAN},
    {"jdk.jfr.Timestamp", "TICKS", 0, JFR_TIMESTAMP},
    {"jdk.jfr.Timestamp", "NANOSECONDS_SINCE_EPOCH", 1, JFR_TIMESTAMP},
    {"jdk.jfr.Timestamp", NULL, 1e6, JFR_TIMESTAMP},
    {"jdk.jfr.DataAmount", "BITS", 0.125, JFR_BYTES},
    {"jdk.jfr.DataAmount", NULL, 1, JFR_BYTES},
    {"jdk.jfr.MemoryAmount", NULL, 1, JFR_BYTES},
    {"jdk.jfr.Percentage", NULL, 1, JFR_RATIO},
    {"jdk.jfr.MemoryAddress", NULL, 1, JFR_ADDRESS},
    {"ijen.Key", .role = JFR_ROLE_KEY},
    {"ijen.Weight", .role = JFR_ROLE_WEIGHT},
    {"ijen.Gauge", .role = JFR_ROLE_GAUGE},
    {"ijen.Count", .role = JFR_ROLE_COUNT},
    {"ijen.Amount", .role = JFR_ROLE_AMOUNT},
};

static bool is(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static uint64_t id_in(const struct jfr_element *element, const char *attribute) {
    return strtoull(jfr_element_attribute(element, attribute), NULL, 10);
}

/* The name of the annotation that an element applies, or "". */
static const char *annotation_name(const struct jfr_types *types,
                                   const struct jfr_element *element) {
    const struct jfr_type *type =
        is(element->name, "annotation") ? jfr_type_by_id(types, id_in(element, "class")) : NULL;
    return type ? type->name : "";
}

static void annotate_field(struct jfr_field *field, const char *annotation, const char *value) {
    if (is(annotation, "jdk.jfr.Label")) {
        field->label = value;
        return;
    }
    field->is_unsigned |= is(annotation, "jdk.jfr.Unsigned");
    field->per_second |= is(annotation, "jdk.jfr.Frequency");
    for (const struct meaning *row = MEANINGS; row < MEANINGS + COUNT_OF(MEANINGS); row++) {
        if (!is(row->annotation, annotation) || (row->value && !is(row->value, value)))
            continue;
        if (row->role != JFR_ROLE_NONE) {
            field->role = row->role;
        } else {
            field->unit = row->unit;
            field->scale = row->scale;
        }
        return;
    }
}

static void declare_type(struct jfr_types *types, const struct jfr_element *element) {
    struct jfr_type *type = &types->items[types->count];
    type->index = (uint32_t)types->count++;
    type->id = id_in(element, "id");
    type->name = type->file_name = jfr_element_attribute(element, "name");
    type->is_event = is(jfr_element_attribute(element, "superType"), "jdk.jfr.Event");
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        if (text_starts_with(type->file_name, PREFIXES[i].old))
            type->name = arena_printf(&types->arena, "%s%s", PREFIXES[i].current,
                                      type->file_name + strlen(PREFIXES[i].old));
    }
    for (enum jfr_kind kind = JFR_BOOLEAN; kind <= JFR_STRING; kind++) {
        if (is(type->name, PRIMITIVES[kind]))
            type->kind = kind;
    }
    memory_require(map_put(&types->by_id, type->id, type->index + 1));
}

static bool define_field(const struct jfr_types *types, struct jfr_type *type,
                         const struct jfr_element *element, struct error *err) {
    struct jfr_field *field = &type->fields[type->field_count++];
    *field = (struct jfr_field){
        .name = jfr_element_attribute(element, "name"),
        .type = jfr_type_by_id(types, id_in(element, "class")),
        .scale = 1,
        .is_pooled = is(jfr_element_attribute(element, "constantPool"), "true"),
        .is_array = id_in(element, "dimension") > 0,
    };
    for (uint32_t i = 0; i < element->child_count; i++) {
        const struct jfr_element *child = &element->children[i];
        annotate_field(field, annotation_name(types, child), jfr_element_attribute(child, "value"));
    }
    if (type->field_count > JFR_MAX_FIELDS)
        return error_set(err, ERR_LIMIT, "%s has over %d fields", type->name, JFR_MAX_FIELDS);
    return field->type ||
           error_set(err, ERR_FORMAT, "%s.%s has an undeclared type", type->name, field->name);
}

static bool define_type(struct jfr_types *types, struct jfr_type *type,
                        const struct jfr_element *element, struct error *err) {
    type->fields = ARENA_NEW(&types->arena, struct jfr_field, element->child_count);
    for (uint32_t i = 0; i < element->child_count; i++) {
        const struct jfr_element *child = &element->children[i];
        if (is(child->name, "field") && type->kind == JFR_STRUCT &&
            !define_field(types, type, child, err))
            return false;
        const char *annotation = annotation_name(types, child);
        const char *value = jfr_element_attribute(child, "value");
        if (is(annotation, "jdk.jfr.Label"))
            type->label = value;
        else if (is(annotation, "ijen.Profile"))
            type->profile = value;
        else if (is(annotation, "ijen.CurrentName")) /* On types converted from format 0.9. */
            type->name = value;
    }
    return true;
}

/* Fills in `varints`, and heights[index] with the levels of values nested in the type. */
static bool measure(struct jfr_type *type, uint8_t *heights, int depth, struct error *err) {
    if (depth + heights[type->index] > JFR_MAX_NESTING)
        return error_set(err, ERR_FORMAT, "type %s contains itself or nests over %d deep",
                         type->name, JFR_MAX_NESTING);
    if (heights[type->index] > 0)
        return true;
    uint64_t varints = type->kind >= JFR_CHAR && type->kind <= JFR_LONG;
    uint64_t height = 0;
    bool is_flat = true;
    for (const struct jfr_field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        struct jfr_type *inner = field->type;
        if (!field->is_pooled) {
            if (inner->kind == JFR_STRUCT && inner->field_count == 0)
                return error_set(err, ERR_FORMAT, "%s.%s has no size", type->name, field->name);
            if (!measure(inner, heights, depth + 1, err))
                return false;
            height = max_u64(height, heights[inner->index]);
        }
        is_flat &= !field->is_array && (field->is_pooled || inner->varints > 0);
        varints += field->is_pooled ? 1 : inner->varints;
    }
    type->varints = is_flat && varints <= JFR_MAX_FIELDS ? (uint32_t)varints : 0;
    heights[type->index] = (uint8_t)(height + 1);
    return true;
}

static bool parse(struct cursor in, struct jfr_types *types, struct error *err) {
    struct jfr_element root;
    if (!jfr_element_parse(in, &types->arena, &root, err))
        return false;
    const struct jfr_element *list = NULL;
    for (uint32_t i = 0; i < root.child_count; i++) {
        if (is(root.children[i].name, "metadata"))
            list = &root.children[i];
    }
    if (!list)
        return error_set(err, ERR_FORMAT, "the metadata declares no types");

    types->items = ARENA_NEW(&types->arena, struct jfr_type, list->child_count);
    for (uint32_t i = 0; i < list->child_count; i++)
        declare_type(types, &list->children[i]);
    for (size_t i = 0; i < types->count; i++) {
        if (!define_type(types, &types->items[i], &list->children[i], err))
            return false;
    }
    uint8_t *heights = ARENA_NEW(&types->arena, uint8_t, types->count);
    for (size_t i = 0; i < types->count; i++) {
        if (!measure(&types->items[i], heights, 0, err))
            return false;
    }
    return true;
}

bool jfr_types_parse(struct cursor in, struct jfr_types *types, struct error *err) {
    struct cursor tree = in;
    jfr_skip_varints(&tree, 3); /* Time, duration and id. */
    uint64_t digest = hash_bytes(cursor_left(&tree), tree.at,
                                 min_u64(cursor_left(&tree), JFR_MAX_METADATA_BYTES)) |
                      1;
    if (digest != types->digest) {
        jfr_types_free(types);
        if (!parse(in, types, err))
            return false;
        types->digest = digest;
    }
    for (struct jfr_type *type = types->items; type < types->items + types->count; type++) {
        type->event_count = type->constants.count = 0;
        map_clear(&type->constant_by_key);
    }
    return true;
}

void jfr_types_free(struct jfr_types *types) {
    for (size_t i = 0; i < types->count; i++) {
        free(types->items[i].constants.items);
        map_free(&types->items[i].constant_by_key);
    }
    map_free(&types->by_id);
    arena_free(&types->arena);
    *types = (struct jfr_types){0};
}

struct jfr_type *jfr_type_named(const struct jfr_types *types, const char *name) {
    for (size_t i = 0; i < types->count; i++) {
        if (is(types->items[i].name, name))
            return &types->items[i];
    }
    return NULL;
}

const struct jfr_field *jfr_field_named(const struct jfr_type *type, const char *name) {
    for (uint32_t i = 0; type && name && i < type->field_count; i++) {
        if (is(type->fields[i].name, name))
            return &type->fields[i];
    }
    return NULL;
}

bool jfr_type_matches(const struct jfr_type *type, const char *pattern) {
    const char *last_dot = strrchr(type->name, '.');
    return pattern_matches(pattern, type->name) || pattern_matches(pattern, type->file_name) ||
           (last_dot && pattern_matches(pattern, last_dot + 1));
}
