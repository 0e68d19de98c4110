/* What both ways of sampling the CPU write. */
#ifndef IJEN_AGENT_SOURCES_CPU_SAMPLE_H
#define IJEN_AGENT_SOURCES_CPU_SAMPLE_H

#include "agent/requests/request.h"
#include "agent/sources/source.h"
#include "schema/events/cpu.h"

/* Publishes a sample whose stack is complete, for `copies` intervals. */
SIGNAL_SAFE static inline void cpu_sample_commit(struct lane *lane, struct sample *sample,
                                                 const struct stack *stack, const struct plan *plan,
                                                 struct thread_record *thread, int64_t time_ns,
                                                 uint64_t copies) {
    struct cpu_sample_payload *payload = sample_payload_room(sample, stack);
    *payload = (struct cpu_sample_payload){plan->cpu_interval, plan_cpu_name(plan)};
    sample->event = (struct emission){
        .type = plan->cpu->unit == UNIT_NANOSECONDS ? &CPU_TIME_SAMPLE : &CPU_COUNTER_SAMPLE,
        .payload = payload,
        .time_ns = time_ns,
        .thread = thread,
        .repeats = (uint32_t)min_u64(copies - 1, UINT32_MAX),
    };
    if (stack->end != WALK_NOT_SAMPLED) { /* That is no moment of the calling thread's. */
        virtual_current(&sample->event.virtual_thread);
        sample->event.context = request_context_of(thread, sample->event.virtual_thread.id);
    }
    lane_commit(lane, sample, stack, sizeof *payload);
}

#endif
