/* Keeps one source to its share of the file, without bias.
 *
 * While the source writes less than its share, every event is kept. Beyond that a byte has a price,
 * in the source's unit of weight. An event that weighs less than its bytes cost is kept one time in
 * N, and then counts N times. A stack that the chunk does not have yet costs some thirty times as
 * much as an event, so stacks that recur, which are the ones that matter, are thinned last.
 *
 * The draws are stratified: of each run of events whose chances add up to 1, exactly one is kept,
 * chosen at random. Totals are then far steadier than with independent draws, and a workload with a
 * period cannot fool it. */
#ifndef IJEN_AGENT_RECORDER_BUDGET_H
#define IJEN_AGENT_RECORDER_BUDGET_H

#include "base/base.h"

struct budget {
    double bytes_per_ns; /* 0 is no limit. */
    double burst_bytes;
    uint32_t max_factor;
    double level; /* Bytes in hand. */
    double price;
    double all_weight;
    uint64_t random;

    int64_t period_start_ns;
    double offered_weight;
    double spent_bytes;
    bool has_thinned;

    struct budget_class {
        double bytes; /* What such an event has cost lately. */
        double at;    /* How much of the run has passed, from 0 to 1. */
        double point; /* The event that covers it is kept. */
        uint64_t kept_stack;
    } classes[2]; /* By whether the stack is new. */
    struct budget_class *drawn;
};

void budget_init(struct budget *budget, int64_t bytes_per_second, uint32_t max_factor,
                 int64_t now_ns);

/* How many times the event is to count; 0 leaves it out. `stack` identifies its stack. */
uint32_t budget_draw(struct budget *budget, double weight, uint64_t stack, bool stack_is_new);

/* In place of a draw, for a source that sums its light events up by itself: the weight from which
 * such an event is worth its bytes. */
double budget_least_weight(struct budget *budget, double weight, bool stack_is_new);

/* What an event took, whether or not it was drawn for. */
void budget_spend(struct budget *budget, size_t bytes, int64_t now_ns);

/* At each flush. */
void budget_tick(struct budget *budget, int64_t now_ns);

#endif
