/* The kinds of stack frame, shared by the recorder and every reader. */
#ifndef IJEN_SCHEMA_FRAME_H
#define IJEN_SCHEMA_FRAME_H

#include "base/base.h"

/* The values are the keys of the jdk.types.FrameType pool in our recordings. The first seven are
 * in async-profiler's order, because its converter goes by key and not by description. */
enum frame_kind {
    FRAME_INTERPRETED,
    FRAME_COMPILED,
    FRAME_INLINED,
    FRAME_NATIVE,
    FRAME_CPP,
    FRAME_KERNEL,
    FRAME_C1,
    FRAME_KIND_COUNT
};

/* The kind's description in a JFR file. */
static inline const char *frame_kind_description(enum frame_kind kind) {
    static const char *const DESCRIPTIONS[FRAME_KIND_COUNT] = {
        [FRAME_INTERPRETED] = "Interpreted",
        [FRAME_COMPILED] = "JIT compiled",
        [FRAME_INLINED] = "Inlined",
        [FRAME_NATIVE] = "Native",
        [FRAME_CPP] = "C++",
        [FRAME_KERNEL] = "Kernel",
        [FRAME_C1] = "C1 compiled",
    };
    return DESCRIPTIONS[kind];
}

/* The descriptor of a method that is not Java: a native function, a stub or a marker. */
#define FRAME_NATIVE_DESCRIPTOR "()L;"

#endif
