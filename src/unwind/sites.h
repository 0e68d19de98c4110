/* What the walker has learnt about the code it met, in one fixed block of memory.
 *
 * A function is a Java method, a native function or a label, with its names copied out of the JVM
 * when it was first seen. A site is what one machine frame stands for: a line of a function, and
 * of each function that it was inlined into. A stack is then an array of 32-bit site ids, and
 * stays meaningful after the code and classes behind it are gone.
 *
 * Any number of signal handlers add records at once, without locks. Records never change or move,
 * but for the fields that are marked as the recorder's. When the block fills up, the recorder
 * replaces it with an empty one. */
#ifndef IJEN_UNWIND_SITES_H
#define IJEN_UNWIND_SITES_H

#include "os/peek.h"
#include "schema/frame.h"
#include "unwind/rule_cache.h"

enum { SITE_MAX_FRAMES = 255 };

enum function_kind { FUNCTION_JAVA, FUNCTION_NATIVE, FUNCTION_KERNEL, FUNCTION_LABEL };

/* Java: class, name, signature. Native: the library's path first. Label: the name second. */
enum { TEXT_OWNER, TEXT_NAME, TEXT_SIGNATURE, TEXT_COUNT };

struct function_description {
    enum function_kind kind;
    uint16_t access;
    uintptr_t address;       /* Native and kernel. */
    uintptr_t base;          /* Of a native function's library. */
    uintptr_t resident_path; /* Stands for the first text, for a library that is never unloaded. */
    struct peek_text texts[TEXT_COUNT];
};

struct function {
    uintptr_t address;
    uintptr_t base;
    uintptr_t resident_path;
    /* The recorder's: the function's constant, the chunk that it is valid in, and its language. */
    uint32_t jfr_id;
    uint32_t chunk;
    bool is_cpp;

    uint8_t kind;
    uint16_t access;
    uint16_t sizes[TEXT_COUNT];
    uint8_t text[];
};

struct site_frame {
    uint32_t function;
    uint16_t line;
    uint16_t bytecode_index;
};

struct site {
    uint8_t kind; /* The enum frame_kind of the last frame. Those before it are inlined. */
    uint8_t count;
    struct site_frame frames[]; /* Innermost first. */
};

struct sites {
    struct rule_cache *rules;
    _Atomic uint64_t *index;
    uint8_t *records;
    /* Written only when something new is met, so kept off the line that every walk reads. */
    _Alignas(64) _Atomic uint32_t used_bytes;
    _Atomic uint32_t count;
};

MUST_CHECK struct sites *sites_create(struct error *err);

/* No walk may still be using it. NULL is allowed. */
void sites_destroy(struct sites *sites);

/* An upper bound on the memory in use. */
size_t sites_memory_bytes(const struct sites *sites);

/* Takes the page faults for the next records now, so that no signal handler has to. */
void sites_prepare(struct sites *sites);

/* True once it is time for a new block; there is still room for a while. */
SIGNAL_SAFE bool sites_are_crowded(const struct sites *sites);

/* The record that was added under this key, a hash of whatever identifies it, or 0. */
SIGNAL_SAFE uint32_t sites_find(const struct sites *sites, uint64_t key);

SIGNAL_SAFE void sites_prefetch(const struct sites *sites, uint64_t key);

/* Lets a record be found by one more key, if there is room. */
SIGNAL_SAFE void sites_add_key(struct sites *sites, uint64_t key, uint32_t id);

/* These two return 0 when the block is full. */
SIGNAL_SAFE uint32_t sites_add_function(struct sites *sites, uint64_t key,
                                        const struct function_description *description);
SIGNAL_SAFE uint32_t sites_intern(struct sites *sites, enum frame_kind kind,
                                  const struct site_frame *frames, size_t count);

/* A site of one frame for what is not Java. Adds the function unless `key` is known. */
SIGNAL_SAFE uint32_t sites_intern_plain(struct sites *sites, uint64_t key, enum frame_kind kind,
                                        const struct function_description *description);

/* A site for a stub's name or a marker: a C string that only peek may touch. */
SIGNAL_SAFE uint32_t sites_intern_label(struct sites *sites, uintptr_t text);

SIGNAL_SAFE uint32_t sites_intern_kernel(struct sites *sites, uintptr_t address);

/* Copies a site of another block, with its functions. `seed` must differ from that of any block
 * that was copied from before. 0 when the block is half full. */
uint32_t sites_adopt(struct sites *sites, const struct sites *from, uint32_t id, uint64_t seed);

static inline struct function *sites_function(const struct sites *sites, uint32_t id) {
    return (struct function *)(void *)(sites->records + id);
}

static inline const struct site *sites_site(const struct sites *sites, uint32_t id) {
    return (const struct site *)(const void *)(sites->records + id);
}

static inline struct bytes function_text(const struct function *function, size_t which) {
    size_t offset = 0;
    for (size_t i = 0; i < which; i++)
        offset += function->sizes[i];
    return (struct bytes){function->text + offset, function->sizes[which]};
}

#endif
