/* What each processor's exits.c makes its list of exits from. */
#ifndef IJEN_UNWIND_EXITS_H
#define IJEN_UNWIND_EXITS_H

#include "unwind/arch.h"

enum {
    WORD = 8,
    /* Enough for the longest stretch with registers pushed: a collector's barrier that saves and
     * restores all of them. */
    PUSHED_STEPS = 160,
};

#define BY_FRAME_POINTER                                                                           \
    ((struct frame_rule){FRAME_CALLER_SP, -FRAME_CALLER_SP / ARCH_RULE_UNIT, true})

/* The processor's own: whether a rule gives these values at every visit to the same address. */
SIGNAL_SAFE bool arch_as_rule(const struct simulation *sim, struct value pc, struct value sp,
                              struct value fp, struct frame_rule *rule);

/* An error path is the way out only where there is no other. */
SIGNAL_SAFE static inline enum simulation_end
simulate(struct simulation *sim, const struct registers *at, struct simulation_bounds bounds) {
    bounds.avoid_jumps_out = true;
    enum simulation_end end = simulation_run(sim, at, &bounds);
    if (end != SIMULATION_LOST || !sim->avoided_jump)
        return end;
    bounds.avoid_jumps_out = false;
    return simulation_run(sim, at, &bounds);
}

SIGNAL_SAFE static inline void add_rule(struct exits *out, const struct registers *at,
                                        struct frame_rule rule, bool certain) {
    out->items[out->count++] = (struct exit){
        .caller = arch_apply_rule(arch_position_of(at), rule), .certain = certain, .rule = rule};
}

SIGNAL_SAFE static inline struct exit *add_values(struct exits *out, const struct simulation *sim,
                                                  struct value pc, struct value sp, struct value fp,
                                                  bool certain) {
    const uintptr_t *numbers = sim->start->general;
    struct exit *exit = &out->items[out->count++];
    *exit = (struct exit){.caller = {arch_strip(paper_evaluate(&sim->paper, pc, numbers)),
                                     paper_evaluate(&sim->paper, sp, numbers),
                                     paper_evaluate(&sim->paper, fp, numbers)}};
    exit->certain = certain && arch_as_rule(sim, pc, sp, fp, &exit->rule);
    return exit;
}

/* A frame of known size whose lowest word will be at `sp`. */
SIGNAL_SAFE static inline void add_sized_frame(struct exits *out, struct simulation *sim,
                                               struct value sp, uint32_t frame_bytes,
                                               bool certain) {
    struct value top = value_plus(sp, (int32_t)frame_bytes);
    struct value pc = paper_load(&sim->paper, value_plus(top, -WORD));
    add_values(out, sim, pc, top, paper_load(&sim->paper, value_plus(top, -2 * WORD)), certain);
}

#endif
