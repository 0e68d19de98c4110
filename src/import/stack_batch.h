/* Decodes the stacks of a chunk's rows, each once and in the order in which they are stored, which
 * is several times faster than the order of the events. A part of import/samples.h. Start from {0}.
 *
 *     stack_batch_begin(...);
 *     while (stack_batch_advance(batch))   // Beside other chunks.
 *         while (stack_batch_next(batch))
 *             stack_batch_stack(batch...); // Alone: it touches the model.
 */
#ifndef IJEN_IMPORT_STACK_BATCH_H
#define IJEN_IMPORT_STACK_BATCH_H

#include "import/resolver.h"
#include "import/rows.h"

/* Decoded ahead at most: 40 MB, which is about 35 MB of a chunk. */
enum { STACK_BATCH_FRAMES = 5 * 1024 * 1024 };

struct batch_item {
    uint32_t row;
    uint32_t stack; /* A constant of the chunk. */
    uint32_t leaf;
    uint32_t depth;
};

struct stack_batch {
    const struct rows *rows;
    struct bound_feed *const *feeds;
    struct resolver *resolver;
    const struct jfr_type *trace_type;
    ARRAY(struct batch_item) unsorted;
    ARRAY(struct batch_item) items;
    ARRAY(uint32_t) starts;
    struct frame_list frames;
    size_t first, next, end; /* In `items`: those now decoded, and the next to hand out. */
    bool is_lazy;
    bool has_current;
    struct stack current;
};

/* `feeds` is indexed by type. All three are borrowed. A lazy batch decodes nothing ahead. */
void stack_batch_begin(struct stack_batch *batch, const struct rows *rows,
                       struct bound_feed *const *feeds, struct resolver *resolver, bool is_lazy);

/* Makes the next rows ready. False when none is left. */
bool stack_batch_advance(struct stack_batch *batch);

/* The next of those, or NULL. */
const struct row *stack_batch_next(struct stack_batch *batch);

/* That row's stack, in the model's numbers. */
struct stack stack_batch_stack(struct stack_batch *batch, struct model *model);

void stack_batch_free(struct stack_batch *batch);

#endif
