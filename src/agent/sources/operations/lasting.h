/* Operations that outlast the call which begins them, and that any thread may end. Each is written
 * with the stack, thread and request of its beginning. java/ijen/hooks/Lasting.java keeps them by
 * their Java objects. */
#ifndef IJEN_AGENT_SOURCES_OPERATIONS_LASTING_H
#define IJEN_AGENT_SOURCES_OPERATIONS_LASTING_H

#include "agent/probes/probes.h"
#include "agent/sources/operations/tally.h"

struct lasting {
    /* The owner sets these. */
    struct tally tally;
    const struct probe_set *probes; /* Its hook class has a static `Lasting all`. */
    const char *unfinished;         /* The outcome of one that the recording does not outlast. */

    struct quality *quality; /* While it runs. */
    struct lasting_state *_Atomic state;
};

/* For the source's functions of the same names. */
MUST_CHECK bool lasting_start(struct lasting *lasting, const struct source_run *run,
                              struct error *err);
void lasting_on_thread_gone(struct lasting *lasting, const struct thread_record *thread);
bool lasting_on_sample(struct lasting *lasting, struct sink *sink, const struct sample *sample);
void lasting_on_flush(struct lasting *lasting, struct sink *sink, enum flush_kind kind);
size_t lasting_tick(const struct lasting *lasting);
void lasting_stop(struct lasting *lasting);
void lasting_release(struct lasting *lasting);

/* Defines a source that is nothing but one of these. A source's functions are not told whose they
 * are, so each needs its own. */
#define LASTING_SOURCE(name, source_id, lasting)                                                   \
    static bool start(const struct source_run *run, struct error *err) {                           \
        return lasting_start(lasting, run, err);                                                   \
    }                                                                                              \
    static bool begin(const struct source_run *run, struct error *err) {                           \
        (void)run;                                                                                 \
        return probes_add((lasting)->probes, err);                                                 \
    }                                                                                              \
    static void on_thread_gone(struct thread_record *thread) {                                     \
        lasting_on_thread_gone(lasting, thread);                                                   \
    }                                                                                              \
    static bool on_sample(struct sink *sink, const struct sample *sample) {                        \
        return lasting_on_sample(lasting, sink, sample);                                           \
    }                                                                                              \
    static void on_flush(struct sink *sink, enum flush_kind kind) {                                \
        lasting_on_flush(lasting, sink, kind);                                                     \
    }                                                                                              \
    static size_t tick(void) {                                                                     \
        return lasting_tick(lasting);                                                              \
    }                                                                                              \
    static void stop(void) {                                                                       \
        lasting_stop(lasting);                                                                     \
    }                                                                                              \
    static void release(void) {                                                                    \
        lasting_release(lasting);                                                                  \
    }                                                                                              \
    const struct source name = {                                                                   \
        .id = (source_id),                                                                         \
        .needs_walker = true,                                                                      \
        .check = tally_check_probes,                                                               \
        .start = start,                                                                            \
        .on_thread_gone = on_thread_gone,                                                          \
        .begin = begin,                                                                            \
        .on_sample = on_sample,                                                                    \
        .on_flush = on_flush,                                                                      \
        .tick = tick,                                                                              \
        .stop = stop,                                                                              \
        .release = release,                                                                        \
    }

/* These are for native methods, at any time. A handle is 0 for none, and may be a stale one. */
uint64_t lasting_begin(struct lasting *lasting, const char *target);
void lasting_add_one(struct lasting *lasting, uint64_t handle);
void lasting_end(struct lasting *lasting, uint64_t handle, const char *outcome,
                 bool is_at_its_site);

#endif
