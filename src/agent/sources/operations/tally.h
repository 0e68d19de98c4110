/* Counts operations exactly, and writes them at a bounded rate.
 *
 * Within the rate each is an event of its own. Beyond it there is still room for slow ones, and for
 * the first of each kind in a flush. The rest are summed by operation, target and outcome. Now and
 * then one of those writes the sum so far under its own stack and endpoint, so those two are
 * sampled while the totals stay exact. */
#ifndef IJEN_AGENT_SOURCES_OPERATIONS_TALLY_H
#define IJEN_AGENT_SOURCES_OPERATIONS_TALLY_H

#include "agent/sources/source.h"
#include "schema/events/operations.h"

enum { TALLY_TARGET_BYTES = 256 }; /* A longer target is cut. */

struct tally {
    /* The owner sets these. */
    const struct event_type *single, *summary;
    uint32_t per_second, burst;
    unsigned bearable_backlog; /* Beyond this emit_backlog, all are summed. */

    struct tally_state *_Atomic state; /* NULL while its source is not running. */
};

struct operation {
    const char *op; /* NULL, or static. */
    const char *target;
    const char *outcome; /* Or NULL. */
    int64_t start_ns, duration_ns, amount;
    enum { CALLER_IS_JAVA, CALLER_IS_NATIVE, CALLER_IS_STRANGER /* Not who began it. */ } caller;
    uint64_t context; /* 0 for the calling thread's. */
};

/* For the source's check, start, on_sample, on_flush, tick and release. */
MUST_CHECK bool tally_check_probes(const struct source_run *run, struct error *err);
MUST_CHECK bool tally_start(struct tally *tally, struct error *err);
bool tally_take(struct tally *tally, struct sink *sink, const struct sample *sample);
void tally_flush(struct tally *tally, struct sink *sink);
size_t tally_state_bytes(void);
void tally_release(struct tally *tally);

/* An operation of the calling thread's. Any thread, at any time. */
void tally_record(struct tally *tally, const struct operation *operation);

/* The rest is for a source that writes the single events itself. These four are for inside the
 * gate, while `state` is set. */

/* Whether the rate has room for one more. */
bool tally_has_room(struct tally *tally);

/* Sums it, unless it is to be written singly: then the result is true. */
bool tally_offer(struct tally *tally, const struct operation *operation);

/* Emits what tally_offer let through, or sums it after all when there is no room. */
void tally_emit(struct tally *tally, const struct operation *operation,
                const struct emission *event);

void tally_sum(struct tally *tally, const struct operation *operation);

/* The recorder's thread: sums of this target that are left at a flush get this stack. */
void tally_remember(struct tally *tally, const struct emission *event, struct kept_stack *stack);

/* Cuts between two characters. */
void tally_copy_target(char to[TALLY_TARGET_BYTES], const char *target);

#endif
