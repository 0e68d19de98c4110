/* The stack walker: one pass through native, stub, interpreted, compiled and inlined frames.
 *
 * It is a function of the registers, of memory as seen through peek, and of a walk_world. It never
 * guesses: each caller is checked to be a call site, and a walk that cannot go on ends in a marker
 * frame that says why. */
#ifndef IJEN_UNWIND_WALK_H
#define IJEN_UNWIND_WALK_H

#include "hotspot/heap.h"
#include "hotspot/nmethod.h"
#include "symbols/library.h"
#include "unwind/arch.h"
#include "unwind/sites.h"

enum { WALK_MAX_STUBS = 1024, STUB_NAME_BYTES = 48 };

/* One routine within a blob that holds many, such as an array copy. */
struct stub_name {
    uintptr_t start;
    uintptr_t end;
    char name[STUB_NAME_BYTES];
};

/* Offsets in the Java objects that hold a virtual thread's frames. All 0 where they are unknown. */
struct chunk_layout {
    uint16_t tail; /* In a Continuation; the rest are in a StackChunk. */
    uint16_t parent, size, sp, frames;
    uint16_t bottom, argument_size; /* A JDK has one or the other. */
};

/* What is known of the process. It does not change during a walk, but for stubs being added. */
struct walk_world {
    struct hotspot_layout vm;
    struct libraries libraries;
    /* Code up to this compile id describes only its safepoints. */
    uint32_t coarse_compile_id;
    uint32_t continuation_entry_offset; /* In a JavaThread; 0 before JDK 19. */
    _Atomic uint32_t stub_count;
    struct eh_frame_index libjvm_index;
    struct heap_layout heap; /* From JDK 21. */
    struct chunk_layout chunks;
    struct stub_name stubs[WALK_MAX_STUBS];
};

enum walk_end {
    WALK_GOES_ON, /* Never a walk's result. */
    WALK_WHOLE,
    WALK_TOO_DEEP,
    WALK_UNKNOWN_CODE,
    WALK_NO_NATIVE_RULE,
    WALK_BAD_STUB,
    WALK_BAD_COMPILED_FRAME,
    WALK_BAD_INTERPRETED_FRAME,
    WALK_BAD_METHOD,
    WALK_BAD_ENTRY_FRAME,
    WALK_BAD_CHUNK,
    WALK_NO_ROOM,
    WALK_NOT_SAMPLED, /* The CPU time was counted, but the thread was never caught using it. */
    WALK_END_COUNT
};

struct walk_end_names {
    const char *marker; /* The root frame of such a stack. */
    const char *metric;
};

extern const struct walk_end_names WALK_END_NAMES[WALK_END_COUNT];

struct walk_scratch {
    struct arch_scratch arch;
    struct site_frame frames[SITE_MAX_FRAMES];
    struct scope scopes[SITE_MAX_FRAMES + 1];
};

/* Where a walk puts its result. */
struct stack {
    struct sites *sites;
    struct walk_scratch *scratch;
    uint32_t *ids; /* Sites, innermost first. A walk adds to what is there. */
    uint32_t count;
    uint32_t capacity;
    enum walk_end end; /* Its marker is not among the ids. */
    bool coarse;       /* The innermost Java frame may be given to the wrong inlined method. */
    bool has_gap;      /* Frames are missing in the middle, next to one that says why. */
};

struct walk_thread {
    uintptr_t java_thread; /* Its JavaThread, or 0. */
    uintptr_t
        stack_end; /* How far up its stack may be read ahead, or 0. Only speed depends on it. */
};

/* Walks the calling thread's stack from `registers`. */
SIGNAL_SAFE void walk_stack(const struct walk_world *world, const struct registers *registers,
                            struct walk_thread thread, struct stack *stack);

/* The same from a frame that is making a call, `at` being what the callee would return to. */
SIGNAL_SAFE void walk_stack_from_call(const struct walk_world *world, struct position at,
                                      struct walk_thread thread, struct stack *stack);

/* The same from the last Java frame that the JVM has noted for a thread that is outside Java code.
 * That may be another thread, if it is known not to move meanwhile. With no such frame the stack is
 * empty and whole. */
SIGNAL_SAFE void walk_java_stack(const struct walk_world *world, struct walk_thread thread,
                                 struct stack *stack);

/* The frames of a virtual thread that is not mounted, given the address of its Continuation object.
 * The caller has to make sure afterwards that it did not run meanwhile. */
SIGNAL_SAFE void walk_unmounted(const struct walk_world *world, uintptr_t continuation,
                                struct stack *stack);

#endif
