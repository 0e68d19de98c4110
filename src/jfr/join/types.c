/* jfr_join_declare. */
#include "jfr/join/join.h"
#include "jfr/read/varint.h"

#include <inttypes.h>
#include <stdio.h>

/* Above the writer's own, and three bytes long. */
enum { FIRST_ID = 1 << 14, ID_COUNT = (1 << 21) - FIRST_ID, MAX_TYPES = 2000 };

/* They say how the recorder was set, or explain; they are half of the JDK's metadata. */
static const char *const LEFT_OUT[] = {
    "jdk.jfr.Description", "jdk.jfr.Enabled",    "jdk.jfr.Threshold",
    "jdk.jfr.StackTrace",  "jdk.jfr.Registered", "jdk.jfr.Period",
};

static bool is(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static uint64_t hash_text(uint64_t seed, const char *text) {
    return hash_bytes(seed, text, strlen(text));
}

static uint64_t layout_of(const struct jfr_type *type) {
    uint64_t hash = hash_text(0, type->name);
    for (const struct jfr_field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        uint64_t form = field->unit << 2 | field->is_pooled << 1 | field->is_array;
        hash = hash_text(hash_text(hash_mix(hash, form), field->name), field->type->name);
    }
    return hash;
}

static const struct jfr_element *declaration_of(struct jfr_join *join,
                                                const struct jfr_type *type) {
    if (!join->declarations) {
        struct cursor in = cursor_at(join->chunk->metadata, 0);
        struct jfr_element root;
        struct error unused;
        jfr_skip_varints(&in, 2); /* The size and the type id. */
        /* Opening the chunk has proved that this succeeds and finds the list. */
        bool parsed = jfr_element_parse(in, &join->arena, &root, &unused);
        for (uint32_t i = 0; parsed && i < root.child_count; i++) {
            if (is(root.children[i].name, "metadata"))
                join->declarations = root.children[i].children;
        }
    }
    return &join->declarations[type->index];
}

static const struct jfr_type *class_of(const struct jfr_join *join,
                                       const struct jfr_element *element) {
    return jfr_type_by_id(&join->chunk->types,
                          strtoull(jfr_element_attribute(element, "class"), NULL, 10));
}

static bool is_kept(const struct jfr_join *join, const struct jfr_element *element) {
    const struct jfr_type *type = class_of(join, element);
    if (!type || !is(element->name, "annotation"))
        return type && is(element->name, "field");
    for (size_t i = 0; i < COUNT_OF(LEFT_OUT); i++) {
        if (is(type->name, LEFT_OUT[i]))
            return false;
    }
    return true;
}

struct declaring {
    struct jfr_join *join;
    ARRAY(const struct jfr_type *) waiting; /* Numbered, and not yet written. */
};

static uint32_t number(struct declaring *declaring, const struct jfr_type *type) {
    struct jfr_guest_types *guests = &declaring->join->writer->guests;
    uint32_t *id = &declaring->join->types[type->index].id;
    if (!*id)
        *id = jfr_own_type_id(type->name);
    if (*id)
        return *id;
    uint64_t layout = layout_of(type);
    *id = map_get(&guests->id_by_layout, layout);
    if (*id)
        return *id;
    for (uint64_t at = layout; !*id || map_get(&guests->is_taken, *id); at++)
        *id = (uint32_t)(FIRST_ID + at % ID_COUNT);
    memory_require(map_put(&guests->id_by_layout, layout, *id) &&
                   map_put(&guests->is_taken, *id, 1));
    ARRAY_PUSH(declaring->waiting, type);
    return *id;
}

/* `type` is the one that the element declares or refers to. */
static void put_element(struct declaring *declaring, const struct jfr_element *element,
                        const struct jfr_type *type) {
    struct jfr_join *join = declaring->join;
    struct jfr_guest_types *guests = &join->writer->guests;
    const char *id_name = is(element->name, "class") ? "id" : "class";
    size_t children = 0;
    for (uint32_t i = 0; i < element->child_count; i++)
        children += is_kept(join, &element->children[i]);
    char id[16];
    snprintf(id, sizeof id, "%" PRIu32, number(declaring, type));
    jfr_guest_element(guests, element->name, element->attribute_count, children);
    for (uint32_t i = 0; i < element->attribute_count; i++) {
        const struct jfr_attribute *attribute = &element->attributes[i];
        jfr_guest_attribute(guests, attribute->name,
                            is(attribute->name, id_name) ? id : attribute->value);
    }
    for (uint32_t i = 0; i < element->child_count; i++) {
        if (is_kept(join, &element->children[i]))
            put_element(declaring, &element->children[i], class_of(join, &element->children[i]));
    }
}

uint32_t jfr_join_declare(struct jfr_join *join, const struct jfr_type *type) {
    struct jfr_guest_types *guests = &join->writer->guests;
    if (!join->types)
        join->types = ARENA_NEW(&join->arena, struct joined_type, join->chunk->types.count);
    if (join->types[type->index].id)
        return join->types[type->index].id;
    if (type->is_event && guests->count >= MAX_TYPES &&
        !map_get(&guests->id_by_layout, layout_of(type)))
        return 0;
    struct declaring declaring = {join};
    uint32_t id = number(&declaring, type);
    size_t written = 0;
    /* The writer sees the new types only once they are whole. */
    guests->elements.size = guests->size;
    for (; written < declaring.waiting.count; written++) {
        const struct jfr_type *next = declaring.waiting.items[written];
        put_element(&declaring, declaration_of(join, next), next);
    }
    free((void *)declaring.waiting.items);
    memory_require(!guests->elements.failed);
    guests->size = guests->elements.size;
    guests->count += written;
    return id;
}
