#include "agent/sources/exceptions/thrown.h"

#include "agent/recorder/budget.h"
#include "agent/recorder/constants.h"
#include "agent/sources/exceptions/counters.h"
#include "base/map.h"
#include "os/clock.h"
#include "schema/events/exceptions.h"

#include <stdlib.h>

enum { MAX_SUMS = 4096, MAX_CARRIED_FLUSHES = 20 };
/* The room for kept stacks is shared with the other sources. */
enum { MAX_STACK_BYTES = KEPT_MAX_BYTES / 8 };

const struct event_type EXCEPTION_NOTE = {
    .header = EVENT_INSTANT,
    .fields = LIST(const struct event_field, EVENT_FIELD(struct exception_note, skipped, ))};

/* Some exceptions of one class, and the one of them that stands for all. */
struct sum {
    struct emission event;
    struct kept_stack *stack;
    uint32_t slot;
    uint32_t flush; /* During which its thread was alive. */
    int64_t count;
};

struct thrown_class {
    /* What a counter skips goes to the sample that it then draws. When its credits are taken back
     * first, that goes to the sample before. */
    struct {
        struct sum last;
        uint64_t skipped;
        bool is_unwanted; /* By --filter. */
    } stripes[COUNTERS_STRIPES];
    /* Sums too light for the budget, by whether their stacks are new to the chunk. */
    struct sum light[2];
    uint32_t light_since_flush[2];
};

static struct thrown {
    struct quality *quality;
    struct budget budget;
    uint64_t random;
    uint32_t flush;
    int64_t skipped;
    int64_t thinned;
    struct map by_key; /* A sum's index, plus 1. */
    size_t sum_count;
    size_t stack_bytes; /* Of the sums. */
    struct sum sums[MAX_SUMS];
    struct thrown_class *classes[COUNTERS_SLOTS + 1];
} * thrown;

bool thrown_start(const struct source_run *run, struct error *err) {
    thrown = calloc(1, sizeof *thrown);
    if (!thrown)
        return error_errno(err, "no memory for the sums of exceptions");
    thrown->quality = run->quality;
    thrown->random = (uint64_t)clock_now_ns();
    budget_init(&thrown->budget, plan_bytes_per_second(run->plan, SOURCE_ID_EXCEPTIONS), UINT32_MAX,
                clock_now_ns());
    return true;
}

void thrown_release(void) {
    for (size_t i = 0; i < counters_class_count(); i++)
        free(thrown->classes[counters_slot_at(i)]);
    map_free(&thrown->by_key);
    free(thrown);
    thrown = NULL;
}

size_t thrown_memory_bytes(void) {
    return sizeof thrown->classes + counters_class_count() * sizeof(struct thrown_class);
}

/* Each exception in the two is as likely as any other to stand for all. */
static void absorb(struct sum *into, const struct sum *sum) {
    int64_t count = into->count + sum->count;
    if (hash_mix(hash_mix(0, ++thrown->random), 0) % (uint64_t)count < (uint64_t)sum->count) {
        kept_stack_retain(sum->stack);
        kept_stack_release(into->stack);
        *into = *sum;
    }
    into->count = count;
}

static void empty(struct sum *sum) {
    kept_stack_release(sum->stack);
    *sum = (struct sum){0};
}

static void write_sum(struct sink *sink, const struct sum *sum) {
    struct exceptions_payload payload = {counters_name(sum->slot), sum->count};
    struct emission event = sum->event;
    event.type = &EXCEPTIONS_MADE;
    event.payload = &payload;
    event.is_exact = true;
    if (thrown->flush - sum->flush > 1)
        event.thread = NULL;
    uint64_t bytes = sink_event_bytes(sink);
    sink_write(sink, &event, sum->stack);
    budget_spend(&thrown->budget, sink_event_bytes(sink) - bytes, clock_now_ns());
}

static void offer(struct sink *sink, const struct sum *sum) {
    bool is_new = sum->stack && !sink_has_stack(sink, &EXCEPTIONS_MADE, sum->stack);
    double least = budget_least_weight(&thrown->budget, (double)sum->count, is_new);
    struct thrown_class *class = thrown->classes[sum->slot];
    if ((double)sum->count >= least || !class) {
        write_sum(sink, sum);
        return;
    }
    struct sum *light = &class->light[is_new];
    if (light->count == 0)
        class->light_since_flush[is_new] = thrown->flush;
    else
        thrown->thinned++;
    absorb(light, sum);
    if ((double)light->count >= least) {
        write_sum(sink, light);
        empty(light);
    }
}

static void offer_sums(struct sink *sink) {
    for (size_t i = 0; i < thrown->sum_count; i++) {
        offer(sink, &thrown->sums[i]);
        empty(&thrown->sums[i]);
    }
    thrown->sum_count = thrown->stack_bytes = 0;
    map_clear(&thrown->by_key);
}

static void add(struct sink *sink, struct sum sum, int64_t count) {
    if (thrown->sum_count == MAX_SUMS || thrown->stack_bytes > MAX_STACK_BYTES)
        offer_sums(sink);
    sum.count = count;
    /* When the file's share runs short, exact sites matter more than exact threads. */
    uint64_t parts[] = {sum.slot, (uintptr_t)sum.stack, (uintptr_t)sum.event.thread,
                        (uint64_t)sum.event.virtual_thread.id, sum.event.context};
    uint64_t key =
        hash_bytes(0, parts, thrown->budget.price > 0 ? 2 * sizeof *parts : sizeof parts);
    uint32_t number = map_get(&thrown->by_key, key);
    if (!number && map_put(&thrown->by_key, key, (uint32_t)thrown->sum_count + 1)) {
        number = (uint32_t)++thrown->sum_count;
        thrown->stack_bytes += sum.stack ? sum.stack->capacity * sizeof *sum.stack->ids : 0;
    }
    if (number)
        absorb(&thrown->sums[number - 1], &sum);
    else
        offer(sink, &sum);
}

static void add_skipped(struct sink *sink, uint32_t slot, uint32_t stripe, uint64_t reading) {
    struct thrown_class *class = thrown->classes[slot];
    int64_t count = counters_since(reading, class->stripes[stripe].skipped);
    class->stripes[stripe].skipped += (uint64_t)count;
    class->stripes[stripe].last.slot = slot;
    if (count == 0 || class->stripes[stripe].is_unwanted)
        return;
    thrown->skipped += count;
    add(sink, class->stripes[stripe].last, count);
}

static struct thrown_class *class_at(uint32_t slot) {
    if (!thrown->classes[slot])
        thrown->classes[slot] = calloc(1, sizeof(struct thrown_class));
    return thrown->classes[slot];
}

bool thrown_on_sample(struct sink *sink, const struct sample *sample) {
    if (sample->event.type != &EXCEPTION_NOTE)
        return false;
    /* The JDK makes a few as it links a hook's method handles. */
    if (constants_is_within_hook(sample))
        return true;
    const struct exception_note *note = sample->event.payload;
    struct sum sum = {sample->event, sink_keep_stack(sink, sample), (uint32_t)note->slot,
                      thrown->flush};
    bool is_wanted = sink_wants_event(sink, &sample->event);
    if (is_wanted)
        add(sink, sum, 1);
    struct thrown_class *class = class_at(sum.slot);
    if (!class) {
        kept_stack_release(sum.stack);
        return true;
    }
    struct sum *last = &class->stripes[note->stripe].last;
    if (!note->is_drawn && last->stack) /* Without one, this sample has overtaken it. */
        add_skipped(sink, sum.slot, (uint32_t)note->stripe, (uint64_t)note->skipped);
    empty(last);
    *last = sum;
    class->stripes[note->stripe].is_unwanted = !is_wanted;
    if (note->is_drawn)
        add_skipped(sink, sum.slot, (uint32_t)note->stripe, (uint64_t)note->skipped);
    return true;
}

static void write_light_sums(struct sink *sink, struct thrown_class *class, bool is_due) {
    for (size_t i = 0; i < COUNT_OF(class->light); i++) {
        if (class->light[i].count > 0 &&
            (is_due || thrown->flush - class->light_since_flush[i] >= MAX_CARRIED_FLUSHES)) {
            write_sum(sink, &class->light[i]);
            empty(&class->light[i]);
        }
    }
}

void thrown_on_flush(struct sink *sink, enum flush_kind kind) {
    size_t count = counters_class_count();
    counters_review(true);
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = counters_slot_at(i);
        const struct thrown_class *class = class_at(slot);
        for (uint32_t stripe = 0; class && stripe < COUNTERS_STRIPES; stripe++) {
            if (class->stripes[stripe].last.stack || kind != FLUSH_REGULAR)
                add_skipped(sink, slot, stripe, counters_skipped(slot, stripe));
        }
    }
    offer_sums(sink);
    for (size_t i = 0; i < count; i++) {
        if (thrown->classes[counters_slot_at(i)])
            write_light_sums(sink, thrown->classes[counters_slot_at(i)], kind != FLUSH_REGULAR);
    }
    quality_set_total(thrown->quality, "exceptions_not_sampled", thrown->skipped);
    quality_set_total(thrown->quality, "exception_stacks_thinned", thrown->thinned);
    budget_tick(&thrown->budget, clock_now_ns());
    thrown->flush++;
}
