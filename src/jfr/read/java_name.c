#include "jfr/read/java_name.h"

#include <ctype.h>

static const char *primitive_name(uint8_t letter) {
    static const char *const NAMES['Z' + 1] = {
        ['B'] = "byte", ['C'] = "char", ['D'] = "double", ['F'] = "float",
        ['I'] = "int",  ['J'] = "long", ['S'] = "short",  ['Z'] = "boolean",
    };
    return letter < COUNT_OF(NAMES) ? NAMES[letter] : NULL;
}

static void append_brackets(struct buffer *out, size_t dimensions) {
    while (dimensions-- > 0)
        buffer_append(out, "[]", 2);
}

void java_name_of_class(struct buffer *text, size_t start) {
    if (text->size == start)
        return;
    uint8_t *name = text->data + start;
    size_t size = text->size - start;
    for (size_t i = 0; i < size; i++)
        name[i] = name[i] == '/' ? '.' : name[i];
    size_t dimensions = 0;
    while (dimensions < size && name[dimensions] == '[')
        dimensions++;
    size_t rest = size - dimensions;
    if (dimensions == 0 || rest == 0)
        return;
    const char *primitive = primitive_name(name[dimensions]);
    if (rest == 1 && primitive) {
        text->size = start;
        buffer_append(text, primitive, strlen(primitive));
    } else if (rest > 2 && name[dimensions] == 'L' && name[size - 1] == ';') {
        memmove(name, name + dimensions + 1, rest - 2);
        text->size = start + rest - 2;
    } else {
        return;
    }
    append_brackets(text, dimensions);
}

/* The size of the name without a last ".123", ".0xabc" or "+0xabc". No Java name has those. */
static size_t without_number(const uint8_t *name, size_t size) {
    size_t at = size;
    while (at > 0 && (isxdigit(name[at - 1]) || name[at - 1] == 'x'))
        at--;
    bool is_number = at > 1 && at < size && isdigit(name[at]);
    return is_number && (name[at - 1] == '.' || name[at - 1] == '+') ? at - 1 : size;
}

void java_name_make_stable(struct buffer *text, size_t start) {
    static const char LAMBDA[] = "$$Lambda$";
    if (text->size == start)
        return;
    const uint8_t *name = text->data + start;
    size_t size = without_number(name, without_number(name, text->size - start));
    size_t serial = size;
    while (serial > 0 && isdigit(name[serial - 1]))
        serial--;
    if (serial < size && serial >= strlen(LAMBDA) &&
        memcmp(name + serial - strlen(LAMBDA), LAMBDA, strlen(LAMBDA)) == 0)
        size = serial - 1;
    text->size = start + size;
}

void java_name_append_parameters(struct buffer *out, const char *descriptor) {
    if (*descriptor++ != '(')
        return;
    buffer_append_byte(out, '(');
    for (const char *at = descriptor; *at && *at != ')';) {
        if (at > descriptor)
            buffer_append(out, ", ", 2);
        size_t dimensions = strspn(at, "[");
        at += dimensions;
        const char *primitive = primitive_name((uint8_t)*at);
        if (primitive) {
            buffer_append(out, primitive, strlen(primitive));
            at++;
        } else if (*at == 'L') {
            const char *simple = ++at;
            for (; *at && *at != ';'; at++)
                simple = *at == '/' ? at + 1 : simple;
            buffer_append(out, simple, (size_t)(at - simple));
            at += *at == ';';
        } else {
            break;
        }
        append_brackets(out, dimensions);
    }
    buffer_append_byte(out, ')');
}
