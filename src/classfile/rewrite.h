/* Puts calls of static hooks at the entry and at every exit of a class's methods:
 *
 *     token = Hooks.entry(values...);
 *     try { the method } finally { Hooks.exit(values...); }
 *
 * It adds no field and no method, so that a loaded class can take the result, and it loads no
 * class. In a synchronized method the hooks run with the lock held.
 *
 * In a constructor the entry hook runs once super(...) or this(...) has returned: the verifier lets
 * no handler cover that call, so an earlier entry could be left without its exit. */
#ifndef IJEN_CLASSFILE_REWRITE_H
#define IJEN_CLASSFILE_REWRITE_H

#include "base/buffer.h"
#include "classfile/class_file.h"

/* What is passed to a parameter of a hook. The parameter's type is the value's own, or Object for
 * any reference, or int for anything narrower. What does not exist at that place is 0 or null. */
enum hook_value {
    HOOK_ID = 1, /* The int in method_hooks.id. */
    HOOK_THIS,
    HOOK_TOKEN,    /* At exit: what the entry hook returned. */
    HOOK_RESULT,   /* At exit: what the method returns. */
    HOOK_THROWN,   /* At exit: the Throwable that ends the method. */
    HOOK_ARGUMENT, /* The first, as it was on entry. The second is HOOK_ARGUMENT + 1. */
};

enum { HOOK_MAX_VALUES = 8 };

struct hook_call {
    const char *name; /* NULL for no call. */
    const char *descriptor;
    uint8_t values[HOOK_MAX_VALUES]; /* One for each parameter. */
};

struct method_hooks {
    const char *owner; /* The hooks' class, with slashes. */
    struct hook_call entry;
    struct hook_call exit; /* It returns void. */
    int32_t id;
    /* In a constructor, call the entry hook first of all. There is then no `this` and no exit. */
    bool before_super;
    /* No exit hook when an exception ends the method. This makes less code. */
    bool returns_only;
    /* Refuse a method that would grow past the size up to which HotSpot compiles. */
    bool keep_compilable;
};

struct rewrite;

/* The file must outlive it. NULL when memory runs out. */
MUST_CHECK struct rewrite *rewrite_begin(const struct class_file *file);

/* Hooks added later go around those added earlier. On failure the method stays as it was, and the
 * message completes "it was left alone because ...". */
MUST_CHECK bool rewrite_method(struct rewrite *rewrite, size_t method,
                               const struct method_hooks *hooks, struct error *err);

/* Appends the new class. False when memory runs out. */
MUST_CHECK bool rewrite_write(const struct rewrite *rewrite, struct buffer *out);

/* NULL is allowed. */
void rewrite_free(struct rewrite *rewrite);

struct renaming {
    const char *from, *to;
};

/* Appends the class with each `from` replaced wherever it occurs in a name or a text. The first
 * that fits wins. False when memory runs out or a text grows too long. */
MUST_CHECK bool rewrite_names(const struct class_file *file, const struct renaming *renamings,
                              size_t count, struct buffer *out);

#endif
