#include "agent/sources/wall/stretch.h"

#include "schema/events/wall.h"

#define DOUBLING_NS (NS_PER_S / 2)
#define SAVINGS_NS (8 * NS_PER_S)
enum {
    MAX_DOUBLINGS = 32,
    FREE_DOUBLINGS = 4,  /* Until then one interval still pays for an event. */
    FRAMES_AN_EVENT = 3, /* A new stack takes as much room as an event for each so many frames. */
    THREAD_BYTES = 56,
};

struct purse purse_of(double bytes_per_second, int64_t interval_ns) {
    struct purse purse = {bytes_per_second / NS_PER_S, 0, interval_ns};
    purse_earn(&purse, SAVINGS_NS, 0);
    return purse;
}

double purse_earn(struct purse *purse, int64_t elapsed_ns, double gift_bytes) {
    purse->debt_bytes -= purse->bytes_per_ns * (double)elapsed_ns + gift_bytes;
    double spare_bytes = -purse->bytes_per_ns * SAVINGS_NS - purse->debt_bytes;
    spare_bytes = spare_bytes > 0 ? spare_bytes : 0;
    purse->debt_bytes += spare_bytes;
    return spare_bytes;
}

bool purse_allows(const struct purse *purse, struct sink *sink, const struct kept_stack *stack,
                  int64_t worth_ns) {
    if (purse->debt_bytes <= 0 || purse->bytes_per_ns == 0)
        return true;
    uint64_t doublings = (uint64_t)(purse->debt_bytes / (purse->bytes_per_ns * DOUBLING_NS));
    double price_ns = (double)purse->interval_ns / (1 << FREE_DOUBLINGS) *
                      (double)(UINT64_C(1) << min_u64(doublings, MAX_DOUBLINGS));
    if ((double)worth_ns < price_ns)
        return false;
    return !stack || sink_has_stack(sink, &WALL_SAMPLE, stack) ||
           (double)worth_ns >= price_ns * (1 + (double)stack->view.count / FRAMES_AN_EVENT);
}

void stretch_clear(struct stretch *stretch) {
    kept_stack_release(stretch->stack);
    *stretch = (struct stretch){0};
}

void stretch_write(struct stretch *stretch, struct sink *sink, struct purse *purse) {
    struct wall_sample_payload payload = {stretch->wall_ns, stretch->samples,
                                          stretch->to_ns - stretch->from_ns};
    struct emission event = stretch->event;
    event.type = &WALL_SAMPLE;
    event.payload = &payload;
    event.time_ns = stretch->from_ns;
    event.is_exact = true;
    if (stretch->wall_ns > 0) {
        bool is_new_thread = event.thread && event.thread->jfr_chunk != sink_chunk(sink);
        uint64_t before = sink_event_bytes(sink);
        sink_write(sink, &event, stretch->stack);
        uint64_t bytes = sink_event_bytes(sink) - before;
        if (purse && bytes > 0)
            purse->debt_bytes += (double)(bytes + (is_new_thread ? THREAD_BYTES : 0));
    }
    stretch_clear(stretch);
}

void stretch_merge(struct stretch *into, struct stretch *stretch, uint64_t *random) {
    struct stretch sum = *into;
    if (sum.wall_ns == 0 || stretch->wall_ns == 0) {
        *into = sum.wall_ns ? sum : *stretch;
        *stretch = sum.wall_ns ? *stretch : sum;
        stretch_clear(stretch);
        return;
    }
    sum.wall_ns += stretch->wall_ns;
    sum.samples += stretch->samples;
    sum.from_ns = (int64_t)min_u64(sum.from_ns, stretch->from_ns);
    sum.to_ns = (int64_t)max_u64(sum.to_ns, stretch->to_ns);
    if (hash_mix(++*random, 0) % (uint64_t)sum.wall_ns < (uint64_t)stretch->wall_ns) {
        sum.event = stretch->event;
        sum.stack = stretch->stack;
        stretch->stack = into->stack;
    }
    *into = sum;
    stretch_clear(stretch);
}
