#include "import/frame_text.h"

#include "base/utf8.h"

#include <ctype.h>

static const struct {
    const char *suffix;
    enum frame_kind kind;
} KINDS[] = {
    {"_[j]", FRAME_COMPILED}, {"_[i]", FRAME_INLINED}, {"_[0]", FRAME_INTERPRETED},
    {"_[1]", FRAME_C1},       {"_[k]", FRAME_KERNEL},
};

/* Endings of library names and of the compiler's clones of C functions. */
static const char *const NOT_METHODS[] = {"so", "dylib", "dll", "exe", "cold"};

/* FRAME_KIND_COUNT when the name has no such suffix. */
static enum frame_kind cut_kind(char *name) {
    size_t size = strlen(name);
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        size_t suffix = strlen(KINDS[i].suffix);
        if (size > suffix && strcmp(name + size - suffix, KINDS[i].suffix) == 0) {
            name[size - suffix] = 0;
            return KINDS[i].kind;
        }
    }
    return FRAME_KIND_COUNT;
}

static bool is_made_of(const char *start, const char *end, const char *punctuation) {
    for (const char *at = start; at < end; at++) {
        unsigned char letter = (unsigned char)*at;
        if (!isalnum(letter) && letter < 0x80 && !strchr(punctuation, letter))
            return false;
    }
    return end > start && !isdigit((unsigned char)*start);
}

/* The dot between class and method, or NULL. A line or parameters may follow the method. */
static char *find_method_dot(char *name) {
    size_t size = strcspn(name, "(:");
    char *dot = memrchr(name, '.', size);
    if (!dot || name[0] == '/' || name[0] == '.' || !is_made_of(name, dot, "_$./+") ||
        !is_made_of(dot + 1, name + size, "_$<>-") || (name[size] == ':' && name[size + 1] == ':'))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(NOT_METHODS); i++) {
        if (strcmp(dot + 1, NOT_METHODS[i]) == 0)
            return NULL;
    }
    return dot;
}

static uint32_t cut_line(char *method) {
    char *colon = strrchr(method, ':');
    char *end;
    unsigned long line =
        colon && isdigit((unsigned char)colon[1]) ? strtoul(colon + 1, &end, 10) : 0;
    if (line == 0 || line > FRAME_MAX_LINE || *end != 0)
        return 0;
    *colon = 0;
    return (uint32_t)line;
}

struct frame frame_text_parse(struct model *model, struct bytes name, bool may_be_java,
                              const char *library) {
    struct buffer copy = {0};
    utf8_append(&copy, name);
    buffer_append_byte(&copy, 0);
    memory_require(!copy.failed);
    char *text = (char *)copy.data;
    enum frame_kind kind = cut_kind(text);
    char *dot = may_be_java && kind != FRAME_KERNEL ? find_method_dot(text) : NULL;
    struct frame frame = {0};
    if (dot) {
        *dot = 0;
        frame.line = cut_line(dot + 1);
        frame.method = model_intern_method(model, METHOD_JAVA, text, dot + 1);
        frame.kind = kind != FRAME_KIND_COUNT ? kind : FRAME_COMPILED;
    } else {
        frame.method = model_intern_method(model, METHOD_NATIVE, library, text);
        frame.kind = kind != FRAME_KIND_COUNT ? kind
                     : strstr(text, "::")     ? FRAME_CPP
                                              : FRAME_NATIVE;
    }
    buffer_free(&copy);
    return frame;
}
