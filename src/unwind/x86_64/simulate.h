/* Runs machine code forward on paper, to see how it will leave its frame.
 *
 * HotSpot describes a frame only at safepoints, and its stubs not at all, while a sample can land
 * anywhere: in a prologue, an adapter, a barrier that has pushed registers. But the code itself
 * says what it will pop before it returns. Only moves of 64-bit values between registers and the
 * stack are followed, symbolically, so the outcome holds for every visit to the same address. */
#ifndef IJEN_UNWIND_X86_64_SIMULATE_H
#define IJEN_UNWIND_X86_64_SIMULATE_H

#include "os/arch.h"
#include "unwind/x86_64/decode.h"

enum { MAX_ORIGINS = 160, MAX_STORES = 96, MAX_FORKS = 4, BRANCH_SLOTS = 64 };

/* An origin plus a constant. Origins below ARCH_REGISTER_COUNT are the registers at the start. */
struct value {
    int32_t offset;
    uint8_t origin;
};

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
};

struct simulation {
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

    /* Each later origin is the word that was in memory at the start at this address, or unknown. */
    struct value origins[MAX_ORIGINS];
    uint8_t origin_count;
    struct {
        struct value address, value;
    } stores[MAX_STORES];
    uint8_t store_count;
    /* Branches not taken, to go back to from a dead end. */
    struct {
        uintptr_t pc;
        struct value sp, fp;
        int32_t highest_sp;
        uint32_t calls;
        uint8_t store_count;
    } forks[MAX_FORKS];
    uint32_t fork_count;
    uint8_t branch_visits[BRANCH_SLOTS];
    bool overflowed;
    bool avoided_jump;
};

SIGNAL_SAFE enum simulation_end simulation_run(struct simulation *sim, uintptr_t pc,
                                               const struct simulation_bounds *bounds);

SIGNAL_SAFE static inline struct value value_plus(struct value value, int32_t offset) {
    return (struct value){(int32_t)((uint32_t)value.offset + (uint32_t)offset), value.origin};
}

/* The word that will be at the address. */
SIGNAL_SAFE struct value simulation_load(struct simulation *sim, struct value address);

/* Whether the value is a word that was in memory at the start, and at which address. */
SIGNAL_SAFE bool simulation_was_loaded(const struct simulation *sim, struct value value,
                                       struct value *address);

/* The value in numbers, given the registers at the start; a register of 0 is not known. The result
 * is 0 when it depends on something unknown. */
SIGNAL_SAFE uintptr_t simulation_evaluate(const struct simulation *sim, struct value value,
                                          const uintptr_t registers[ARCH_REGISTER_COUNT]);

#endif
