#include "query/nesting.h"

#include <math.h>

/* A call's own frame is at another line than where it makes its calls, so only methods count. */
static struct nested_time *time_of(struct nesting *nesting, const struct sample *call) {
    nesting->frames.count = 0;
    ARRAY_PUSH(nesting->frames, (struct frame){call->thread});
    for (uint32_t i = 0; i < call->stack.depth; i++)
        ARRAY_PUSH(nesting->frames, (struct frame){call->stack.frames[i].method});
    struct stack stack = {nesting->frames.items, (uint32_t)nesting->frames.count};
    uint32_t node = stack_table_intern(&nesting->stacks, stack, NULL);
    ARRAY_EXTEND(nesting->times, nesting->stacks.nodes.count);
    return &nesting->times.items[node];
}

void nesting_add(struct nesting *nesting, const struct sample *call) {
    if (call->stack.depth > 0 && isnan(call->amount))
        time_of(nesting, call)->recorded += call->weight;
}

void nesting_finish(struct nesting *nesting) {
    struct nested_time *times = nesting->times.items;
    for (size_t node = nesting->times.count; node-- > 1;) {
        /* A call that had not ended when the recording did leaves more inside than recorded. */
        double total =
            times[node].recorded > times[node].inside ? times[node].recorded : times[node].inside;
        times[nesting->stacks.nodes.items[node].parent].inside += total;
    }
}

double nesting_own_share(struct nesting *nesting, const struct sample *call) {
    const struct nested_time *time = time_of(nesting, call);
    if (time->recorded <= 0)
        return 1;
    return time->inside < time->recorded ? 1 - time->inside / time->recorded : 0;
}

void nesting_free(struct nesting *nesting) {
    stack_table_free(&nesting->stacks);
    free(nesting->times.items);
    free(nesting->frames.items);
}
