/* Turns one chunk's stacks and threads into the model's, each once and only when asked.
 *
 * Decoding needs no model, so it can run beside other chunks; adopting does. */
#ifndef IJEN_IMPORT_RESOLVER_H
#define IJEN_IMPORT_RESOLVER_H

#include "jfr/read/value.h"
#include "model/model.h"

enum { RESOLVER_MAX_DEPTH = 1 << 16 };

struct frame_detail {
    bool lines;
    bool signatures;
};

struct frame_list {
    struct frame *items;
    size_t count;
    size_t capacity;
};

struct resolver;

/* The chunk's constants must be indexed. */
struct resolver *resolver_create(struct jfr_chunk *chunk, struct frame_detail detail);
void resolver_destroy(struct resolver *resolver);

/* Appends the frames of a StackTrace, root first, with methods under numbers of the resolver's
 * own. Unless `leaf` is null it is a Method, added on top. Anything else adds nothing. */
void resolver_decode(struct resolver *resolver, struct jfr_value trace, struct jfr_value leaf,
                     struct frame_list *frames);

/* Replaces those numbers with the model's. */
void resolver_adopt(struct resolver *resolver, struct model *model, struct frame *frames,
                    size_t count);

/* A Thread's number in the model; 0 for anything else. */
uint32_t resolver_thread(struct resolver *resolver, struct model *model, struct jfr_value thread);

#endif
