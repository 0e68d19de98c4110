/* Runs x86-64 code forward on paper, to see how it will leave its frame. */
#ifndef IJEN_UNWIND_X86_64_SIMULATE_H
#define IJEN_UNWIND_X86_64_SIMULATE_H

#include "unwind/paper.h"
#include "unwind/x86_64/decode.h"

enum { MAX_FORKS = 4, BRANCH_SLOTS = 64, NATIVE_BRANCH_SLOTS = 4096 };

enum simulation_end {
    SIMULATION_RUNNING,
    SIMULATION_LOST,      /* Unknown code, a dead end, or out of steps. */
    SIMULATION_RETURN,    /* At a RET, not yet made. */
    SIMULATION_TAIL_JUMP, /* At a jump out of the code, or through a register or a pointer. */
    SIMULATION_TABLE_JUMP,
    SIMULATION_ARRIVED, /* At bounds.goal, or at the call after bounds.max_calls. */
    SIMULATION_ENTER,   /* Just after the frame pointer was set, with bounds.stop_at_frames. */
    SIMULATION_LEAVE,   /* At a LEAVE, likewise. */
};

struct simulation_bounds {
    uintptr_t code_start;
    uintptr_t code_end;
    uintptr_t goal;
    uint32_t max_steps;
    uint32_t max_calls;
    bool stop_at_frames;
    /* Stop soon after a block that leaves the stack pointer alone. Code keeps registers pushed only
     * over straight runs, or over branches that test the stack's alignment. */
    bool stop_when_calm;
    bool avoid_jumps_out; /* Take a direct jump out of the code for a dead end: an error path. */
    /* A C function is long, and a branch that is mistaken for one met before can lead to a call
     * that never returns, and on into the next function. */
    bool is_native;
};

struct simulation {
    const struct registers *start;
    uintptr_t pc;
    struct value registers[ARCH_REGISTER_COUNT];
    uint8_t jump_register; /* Of a tail jump through a register, else NO_REGISTER. */
    bool block_used_sp;    /* Since the last branch. */
    uint32_t calm_steps; /* Since a branch that ended a block which left the stack pointer alone. */
    int32_t highest_sp;  /* The most that the stack pointer rose above its start. */
    uint32_t calls;      /* Stepped over so far. */
    bool restored_fp;    /* The frame pointer was popped. */
    /* What was last popped into rdx, and the stack pointer just after. */
    struct value popped_rdx, sp_after_rdx;

    struct paper paper;
    /* Branches not taken, to go back to from a dead end. */
    struct {
        uintptr_t pc;
        struct value sp, fp;
        int32_t highest_sp;
        uint32_t calls;
        uint8_t store_count;
    } forks[MAX_FORKS];
    uint32_t fork_count;
    bool avoided_jump;
    uint8_t branch_visits[NATIVE_BRANCH_SLOTS];
};

SIGNAL_SAFE enum simulation_end simulation_run(struct simulation *sim,
                                               const struct registers *start,
                                               const struct simulation_bounds *bounds);

#endif
