/* One method while hooks are put into it. Private to this folder.
 *
 * The new code is laid out as: the prologue, a jump over the head islands and those, the old
 * instructions with the hooks among them, the handler, the tail islands.
 *
 * An island is a goto_w, for a jump whose target has moved out of its reach. Widening a conditional
 * jump in place would need a stack map frame where the class has none, while an island has that of
 * its target. As no method is longer than 65,535 bytes, a jump that cannot reach forwards is within
 * reach of the start, and one that cannot reach backwards is within reach of the end.
 *
 * New variables come after all the old ones, and are set before any old instruction runs. */
#ifndef IJEN_CLASSFILE_BODY_H
#define IJEN_CLASSFILE_BODY_H

#include "classfile/additions.h"
#include "classfile/bytecode.h"
#include "classfile/rewrite.h"

enum { HANDLER_ROW_BYTES = 8 };

/* About one byte of the old code. There is one more for its end. */
struct place {
    uint32_t at; /* The new offset of its instruction, or of the exit hook before that. */
    uint16_t head_island, tail_island; /* The new offsets of those that lead here, or 0. */
    bool is_start;
    bool is_early;      /* It runs before the object is initialised. */
    bool is_super_call; /* It initialises the object. */
};

struct variable {
    struct bytes type; /* A descriptor. Empty for `this`. */
    uint8_t value;     /* The hook_value that it keeps. */
    uint32_t slot;
};

struct body {
    const struct class_file *file;
    const struct class_method *method;
    const struct method_hooks *hooks;
    struct additions *pool;
    struct error *err;

    /* The old method. */
    uint32_t max_stack, max_locals;
    struct bytes code;
    struct bytes handlers;
    struct bytes attributes; /* With their count. */
    struct place *places;

    bool enters_after_super;
    struct variable variables[2 * HOOK_MAX_VALUES + 1];
    size_t variable_count;
    uint32_t new_max_stack, new_max_locals;
    struct buffer prologue, after_super, before_return, handler;

    bool has_head_islands, has_tail_islands;
    uint32_t handler_at; /* 0 when there is none. */
    uint32_t new_size;
};

/* Appends the contents of the new Code attribute. The caller has set the first five fields. */
MUST_CHECK bool body_rewrite(struct body *body, struct bytes old_attribute, struct buffer *out);

/* Marks the places that are early, and the calls that end that. */
MUST_CHECK bool body_find_super_calls(struct body *body);

/* Chooses the variables, and makes the four pieces of code. */
MUST_CHECK bool body_make_calls(struct body *body);

/* Appends the contents of the new StackMapTable. `old` may be empty. */
MUST_CHECK bool body_write_frames(struct body *body, struct bytes old, struct buffer *out);

/* Appends the Code attribute's own attributes, with their count. */
MUST_CHECK bool body_write_tables(struct body *body, struct buffer *out);

/* Says that this part of the method is damaged. */
static inline bool body_damaged(const struct body *body, const char *part) {
    error_set(body->err, ERR_FORMAT, "its %s cannot be understood", part);
    return false;
}

static inline bool body_is_start(const struct body *body, int64_t at) {
    return at >= 0 && (uint64_t)at < body->code.size && body->places[at].is_start;
}

static inline bool body_is_constructor(const struct body *body) {
    return bytes_are(body->method->name, "<init>");
}

/* In the order of the JVM's families of instructions. */
enum kind { KIND_INT, KIND_LONG, KIND_FLOAT, KIND_DOUBLE, KIND_REFERENCE };

static inline enum kind kind_of(struct bytes type) {
    switch (type.size ? type.data[0] : 'L') {
    case 'L':
    case '[':
        return KIND_REFERENCE;
    case 'J':
        return KIND_LONG;
    case 'F':
        return KIND_FLOAT;
    case 'D':
        return KIND_DOUBLE;
    default:
        return KIND_INT;
    }
}

static inline uint32_t slots_of(struct bytes type) {
    return kind_of(type) == KIND_LONG || kind_of(type) == KIND_DOUBLE ? 2 : 1;
}

#endif
