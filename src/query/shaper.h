/* Rearranges a recorded stack as the selection asks. Start from {query}. */
#ifndef IJEN_QUERY_SHAPER_H
#define IJEN_QUERY_SHAPER_H

#include "model/profile.h"
#include "query/query.h"
#include "schema/event.h"

struct shaper {
    struct query *query;
    ARRAY(struct frame) frames;
    uint32_t leaf_by_state[THREAD_STATE_COUNT];
    struct map root_by_thread;
    struct map leaf_by_key;
};

/* With --callers, the part of the stack up to the method's innermost call; with --callees, the
 * part from its outermost call on. So a sample counts once, even in a recursion. */
struct stack shaper_focus(const struct shaper *shaper, struct stack stack);

/* See SAMPLES_SHAPED. Valid until the next call. */
struct stack shaper_shape(struct shaper *shaper, const struct sample *sample,
                          const struct profile *profile);

void shaper_free(struct shaper *shaper);

#endif
