/* What samples refer to, under numbers that hold across chunks and files: methods, threads and
 * other names. Equal things get equal numbers, counted from 1. All text is valid UTF-8, though it
 * may hold any character, and lives as long as the model. Start from {0}. One thread at a time. */
#ifndef IJEN_MODEL_MODEL_H
#define IJEN_MODEL_MODEL_H

#include "model/names.h"
#include "schema/frame.h"

enum method_origin {
    METHOD_JAVA,
    METHOD_NATIVE,    /* A function, a stub or a marker; its class is its library, or "". */
    METHOD_SYNTHETIC, /* A frame that a query adds: a thread as root, a class as leaf. */
};

struct method {
    const char *class_name; /* Dotted. */
    const char *name;       /* With its parameters only when signatures were asked for. */
    const char *label;      /* As a frame is shown: `pkg.Class.method`, or a native name alone. */
    enum method_origin origin;
};

enum { FRAME_MAX_LINE = (1 << 28) - 1 };

/* Small enough to pass and compare by value. */
struct frame {
    uint32_t method;
    uint32_t line : 28; /* 0 when unknown or not asked for. */
    uint32_t kind : 4;  /* enum frame_kind */
};

/* Equal frames, and only they, have equal keys. */
static inline uint64_t frame_key(struct frame frame) {
    uint64_t key;
    memcpy(&key, &frame, sizeof key);
    return key;
}

/* Borrowed frames, the root first. */
struct stack {
    const struct frame *frames;
    uint32_t depth;
};

struct thread {
    const char *name;
    int64_t os_id;   /* 0 when unknown. */
    int64_t java_id; /* 0 when unknown or not a Java thread. */
    bool is_virtual; /* With no java_id, it stands for a whole family of them. */
};

struct model {
    struct names names; /* Classes, paths, states: whatever a sample is keyed by. */
    struct names method_keys;
    struct names thread_keys;
    ARRAY(struct method) methods;
    ARRAY(struct thread) threads;
    struct arena arena;
};

uint32_t model_intern_method(struct model *model, enum method_origin origin, const char *class_name,
                             const char *name);

/* The same in one piece, for a reader that prepares it on another thread: the origin as a byte,
 * the class, a NUL and the name. */
uint32_t model_intern_method_key(struct model *model, struct bytes key);

uint32_t model_intern_thread(struct model *model, struct thread thread);

/* These pointers last until the next method or thread is interned. */
static inline const struct method *model_method(const struct model *model, uint32_t method) {
    return &model->methods.items[method - 1];
}

static inline const struct thread *model_thread(const struct model *model, uint32_t thread) {
    return &model->threads.items[thread - 1];
}

void model_free(struct model *model);

#endif
