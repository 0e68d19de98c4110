/* `alloc`: the sampled objects, summed by thread, stack and class until each flush. */
#include "schema/events/alloc.h"

#include "agent/sources/alloc/objects.h"
#include "agent/sources/alloc/pace.h"

static void write_sum(struct sink *sink, const struct sample *sample,
                      const struct alloc_payload *payload, struct kept_stack *stack) {
    struct emission event = sample->event;
    event.type = &ALLOC_SAMPLE;
    event.payload = payload;
    event.merges = true;
    sink_write(sink, &event, stack);
}

static bool on_sample(struct sink *sink, const struct sample *sample) {
    const struct heap_sample *taken = objects_sample_of(sample);
    if (!taken)
        return false;
    if (taken->lost_bytes)
        write_sum(sink, sample, &(struct alloc_payload){"(unsampled)", taken->lost_bytes}, NULL);
    if (!taken->bytes)
        return true;
    char name[OBJECTS_NAME_BYTES];
    struct alloc_payload payload = {objects_class_of(taken, name), taken->bytes,
                                    (double)taken->bytes / (double)taken->size, 1};
    struct kept_stack *stack = sink_keep_stack(sink, sample);
    write_sum(sink, sample, &payload, stack);
    pace_count_stack(stack ? stack->view.hash : 0);
    kept_stack_release(stack);
    return true;
}

static void on_flush(struct sink *sink, enum flush_kind kind) {
    (void)sink, (void)kind;
    pace_flush();
}

const struct source SOURCE_ALLOC = {
    .id = SOURCE_ID_ALLOC,
    .needs_walker = true,
    .check = objects_check,
    .start = objects_start,
    .on_thread_found = objects_on_thread_found,
    .begin = objects_begin,
    .on_sample = on_sample,
    .on_flush = on_flush,
    .tick = objects_tick,
    .stop = objects_stop,
    .release = objects_release,
};
