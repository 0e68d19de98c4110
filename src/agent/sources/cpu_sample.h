/* The events that both ways of sampling the CPU write. */
#ifndef IJEN_AGENT_SOURCES_CPU_SAMPLE_H
#define IJEN_AGENT_SOURCES_CPU_SAMPLE_H

#include "agent/sources/source.h"

extern const struct event_type CPU_TIME_SAMPLE;
extern const struct event_type CPU_COUNTER_SAMPLE;

struct cpu_sample_payload {
    int64_t weight;
    const char *counter;
};

/* Fills in all but the stack, for `copies` intervals. */
SIGNAL_SAFE static inline void cpu_sample_fill(struct sample *sample, const struct plan *plan,
                                               struct thread_record *thread, int64_t time_ns,
                                               uint64_t copies) {
    struct cpu_sample_payload payload = {plan->cpu_interval, plan->cpu->name};
    _Static_assert(sizeof payload <= sizeof sample->payload, "the payload must fit");
    sample->type = plan->cpu->unit == UNIT_NANOSECONDS ? &CPU_TIME_SAMPLE : &CPU_COUNTER_SAMPLE;
    sample->time_ns = time_ns;
    sample->thread = thread;
    sample->context = 0;
    sample->copies = (uint32_t)min_u64(copies, UINT32_MAX);
    memcpy(sample->payload, &payload, sizeof payload);
}

#endif
