#include "jfr/read/element.h"

#include "jfr/read/strings.h"
#include "jfr/read/varint.h"

enum { MAX_DEPTH = 32, MIN_ELEMENT_BYTES = 3, MIN_ATTRIBUTE_BYTES = 2 };

struct parser {
    struct cursor in;
    struct arena *arena;
    const char **strings;
    size_t string_count;
    size_t unclaimed; /* Bytes that no count has yet spoken for. Bounds what is allocated. */
};

static uint32_t read_count(struct parser *parser, size_t bytes_each) {
    uint64_t count = jfr_varint(&parser->in);
    if (count > parser->unclaimed / bytes_each) {
        cursor_fail(&parser->in);
        return 0;
    }
    parser->unclaimed -= count * bytes_each;
    return (uint32_t)count;
}

static const char *read_word(struct parser *parser) {
    uint64_t index = jfr_varint(&parser->in);
    if (index < parser->string_count)
        return parser->strings[index];
    cursor_fail(&parser->in);
    return "";
}

static void read_element(struct parser *parser, struct jfr_element *element, int depth) {
    if (depth > MAX_DEPTH)
        cursor_fail(&parser->in);
    element->name = read_word(parser);
    element->attribute_count = read_count(parser, MIN_ATTRIBUTE_BYTES);
    element->attributes = ARENA_NEW(parser->arena, struct jfr_attribute, element->attribute_count);
    for (uint32_t i = 0; i < element->attribute_count; i++) {
        element->attributes[i].name = read_word(parser);
        element->attributes[i].value = read_word(parser);
    }
    element->child_count = read_count(parser, MIN_ELEMENT_BYTES);
    element->children = ARENA_NEW(parser->arena, struct jfr_element, element->child_count);
    for (uint32_t i = 0; i < element->child_count && !parser->in.overrun; i++)
        read_element(parser, &element->children[i], depth + 1);
}

bool jfr_element_parse(struct cursor in, struct arena *arena, struct jfr_element *root,
                       struct error *err) {
    if (cursor_left(&in) > JFR_MAX_METADATA_BYTES)
        return error_set(err, ERR_LIMIT, "the metadata takes %zu bytes; the limit is %d",
                         cursor_left(&in), JFR_MAX_METADATA_BYTES);
    struct parser parser = {.in = in, .arena = arena, .unclaimed = cursor_left(&in)};
    jfr_skip_varints(&parser.in, 3); /* Time, duration and id. */
    parser.string_count = read_count(&parser, 1);
    parser.strings = ARENA_NEW(arena, const char *, parser.string_count);
    struct buffer text = {0};
    for (size_t i = 0; i < parser.string_count; i++) {
        text.size = 0;
        jfr_string_read(&parser.in, &text);
        parser.strings[i] = text.size > 0 ? arena_text(arena, buffer_bytes(&text)) : "";
    }
    buffer_free(&text);
    read_element(&parser, root, 0);
    return !parser.in.overrun ||
           error_set(err, ERR_FORMAT, "the metadata has an impossible count, index or nesting");
}

const char *jfr_element_attribute(const struct jfr_element *element, const char *name) {
    for (uint32_t i = 0; i < element->attribute_count; i++) {
        const struct jfr_attribute *attribute = &element->attributes[i];
        if (attribute->name[0] == name[0] && strcmp(attribute->name, name) == 0)
            return attribute->value;
    }
    return "";
}
