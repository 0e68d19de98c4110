#include "unwind/x86_64/simulate.h"

#include "base/hash.h"
#include "os/peek.h"

enum { WORD = 8, EPILOGUE_STEPS = 16, CALM_STEPS = 2 };

static void note_use_of_sp(struct simulation *sim) {
    sim->block_used_sp = true;
    sim->calm_steps = 0;
}

static void end_block(struct simulation *sim) {
    if (!sim->block_used_sp && sim->calm_steps == 0)
        sim->calm_steps = 1;
    sim->block_used_sp = false;
}

static void assign(struct simulation *sim, unsigned reg, struct value value) {
    /* The stack pointer always has an origin, so that what is pushed later is found again. */
    if (reg == RSP && value.origin == ORIGIN_UNKNOWN)
        value = paper_new_origin(&sim->paper, UNKNOWN_VALUE);
    if (reg == RSP)
        note_use_of_sp(sim);
    if (reg == RSP && value.origin == RSP && value.offset > sim->highest_sp)
        sim->highest_sp = value.offset;
    sim->registers[reg] = value;
}

static void push(struct simulation *sim, struct value value) {
    assign(sim, RSP, value_plus(sim->registers[RSP], -WORD));
    paper_store(&sim->paper, sim->registers[RSP], value);
}

static void pop(struct simulation *sim, unsigned reg) {
    struct value top = sim->registers[RSP];
    assign(sim, RSP, value_plus(top, WORD));
    if (reg != NO_REGISTER)
        assign(sim, reg, paper_load(&sim->paper, top));
    sim->restored_fp |= reg == RBP;
    if (reg == RDX) {
        sim->popped_rdx = sim->registers[RDX];
        sim->sp_after_rdx = sim->registers[RSP];
    }
}

static struct value address_of(const struct simulation *sim, const struct instruction *in) {
    if (in->indexed || in->base == NO_REGISTER)
        return UNKNOWN_VALUE;
    return value_plus(sim->registers[in->base], in->displacement);
}

static bool is_on_stack(const struct instruction *in) {
    return in->wide && !in->indexed && (in->base == RSP || in->base == RBP);
}

/* Opcodes 81 and 83: an operation with a constant, chosen by the reg field. */
static void run_arithmetic(struct simulation *sim, const struct instruction *in) {
    enum { ADD = 0, AND = 4, SUB = 5, CMP = 7 };
    unsigned operation = in->reg & 7U;
    /* Code that aligns the stack either restores it from another register, or knows that it is
     * aligned already. */
    if (in->in_memory || operation == CMP || (operation == AND && in->base == RSP))
        return;
    struct value result = UNKNOWN_VALUE;
    if (in->wide && (operation == ADD || operation == SUB) && in->immediate != INT32_MIN)
        result =
            value_plus(sim->registers[in->base], operation == ADD ? in->immediate : -in->immediate);
    assign(sim, in->base, result);
}

static void run_move(struct simulation *sim, const struct instruction *in, bool to_reg) {
    if (!in->in_memory) {
        struct value source = sim->registers[to_reg ? in->base : in->reg];
        assign(sim, to_reg ? in->reg : in->base, in->wide ? source : UNKNOWN_VALUE);
    } else if (to_reg) {
        assign(sim, in->reg,
               is_on_stack(in) ? paper_load(&sim->paper, address_of(sim, in)) : UNKNOWN_VALUE);
    } else if (is_on_stack(in)) {
        paper_store(&sim->paper, address_of(sim, in), sim->registers[in->reg]);
    }
}

/* Any other instruction is taken to leave alone whatever is later used to find the caller. */
static void run_data(struct simulation *sim, const struct instruction *in) {
    switch (in->opcode & 0x1f8U) {
    case 0x50:
        push(sim, sim->registers[in->reg]);
        return;
    case 0x58:
        pop(sim, in->reg);
        return;
    case 0xb8:
        assign(sim, in->reg, UNKNOWN_VALUE);
        return;
    default:
        break;
    }
    switch (in->opcode) {
    case 0x68: /* PUSH of a constant, and of the flags */
    case 0x6a:
    case 0x9c:
        push(sim, UNKNOWN_VALUE);
        break;
    case 0x8f: /* POP to memory, and to the flags */
    case 0x9d:
        pop(sim, NO_REGISTER);
        break;
    case 0xc9: /* LEAVE */
        assign(sim, RSP, sim->registers[RBP]);
        pop(sim, RBP);
        break;
    case 0x89:
    case 0x8b:
        run_move(sim, in, in->opcode == 0x8b);
        break;
    case 0x8d: /* LEA */
        assign(sim, in->reg, in->wide ? address_of(sim, in) : UNKNOWN_VALUE);
        break;
    case 0x81:
    case 0x83:
        run_arithmetic(sim, in);
        break;
    case 0x03: /* ADD, AND, SUB and XOR into the reg operand */
    case 0x23:
    case 0x2b:
    case 0x33:
        assign(sim, in->reg, UNKNOWN_VALUE);
        break;
    case 0x01: /* The same, and MOV of a constant, into the other operand */
    case 0x21:
    case 0x29:
    case 0x31:
    case 0xc7:
        if (!in->in_memory)
            assign(sim, in->base, UNKNOWN_VALUE);
        break;
    default:
        break;
    }
}

static enum simulation_end run_call(struct simulation *sim,
                                    const struct simulation_bounds *bounds) {
    static const uint8_t CLOBBERED[] = {RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11};
    if (sim->calls++ == bounds->max_calls)
        return SIMULATION_ARRIVED;
    for (size_t i = 0; i < COUNT_OF(CLOBBERED); i++)
        assign(sim, CLOBBERED[i], UNKNOWN_VALUE);
    return SIMULATION_RUNNING;
}

static bool is_inside(const struct simulation_bounds *bounds, uintptr_t pc) {
    return pc >= bounds->code_start && pc < bounds->code_end;
}

static size_t branch_slots(const struct simulation_bounds *bounds) {
    return bounds->is_native ? NATIVE_BRANCH_SLOTS : BRANCH_SLOTS;
}

/* Falling through leads out of most loops. A branch that is met again is taken, and after that
 * taken at random, so that no nest of loops holds the simulation for good. */
static void run_branch(struct simulation *sim, uintptr_t target, uint32_t step,
                       const struct simulation_bounds *bounds) {
    if (!is_inside(bounds, target))
        return;
    uint8_t visits = sim->branch_visits[sim->pc & (branch_slots(bounds) - 1)]++;
    if (visits == 1 || (visits > 1 && hash_mix(sim->pc, step) & 0x100)) {
        sim->pc = target;
        return;
    }
    size_t slot = sim->fork_count++ % MAX_FORKS;
    sim->forks[slot].pc = target;
    sim->forks[slot].sp = sim->registers[RSP];
    sim->forks[slot].fp = sim->registers[RBP];
    sim->forks[slot].store_count = sim->paper.store_count;
    sim->forks[slot].highest_sp = sim->highest_sp;
    sim->forks[slot].calls = sim->calls;
}

static enum simulation_end back_out(struct simulation *sim) {
    if (sim->fork_count == 0)
        return SIMULATION_LOST;
    size_t slot = --sim->fork_count % MAX_FORKS;
    if (!sim->forks[slot].pc)
        return SIMULATION_LOST;
    sim->pc = sim->forks[slot].pc;
    sim->forks[slot].pc = 0;
    sim->registers[RSP] = sim->forks[slot].sp;
    sim->registers[RBP] = sim->forks[slot].fp;
    sim->paper.store_count = sim->forks[slot].store_count;
    sim->highest_sp = sim->forks[slot].highest_sp;
    sim->calls = sim->forks[slot].calls;
    return SIMULATION_RUNNING;
}

/* Opcode FF: an operation on a register or a pointer, chosen by the reg field. */
static enum simulation_end run_indirect(struct simulation *sim, const struct instruction *in,
                                        const struct simulation_bounds *bounds) {
    enum { CALL = 2, JUMP = 4, PUSH = 6 };
    switch (in->reg & 7U) {
    case CALL:
        return run_call(sim, bounds);
    case JUMP:
        if (!in->in_memory)
            sim->jump_register = in->base;
        return in->indexed ? SIMULATION_TABLE_JUMP : SIMULATION_TAIL_JUMP;
    case PUSH:
        push(sim, in->base == RSP || in->base == RBP ? paper_load(&sim->paper, address_of(sim, in))
                                                     : UNKNOWN_VALUE);
        return SIMULATION_RUNNING;
    default:
        return SIMULATION_RUNNING;
    }
}

static bool sets_frame_pointer(const struct instruction *in) {
    return in->wide && !in->in_memory &&
           ((in->opcode == 0x8b && in->reg == RBP && in->base == RSP) ||
            (in->opcode == 0x89 && in->reg == RSP && in->base == RBP));
}

static enum simulation_end run_step(struct simulation *sim, uint32_t step,
                                    const struct simulation_bounds *bounds) {
    struct instruction in;
    if (!is_inside(bounds, sim->pc) || !x86_decode(sim->pc, &in))
        return back_out(sim);
    sim->pc += in.length;
    if (in.opcode < OPCODE_0F &&
        ((in.base == RSP && !in.in_memory) || (in.wide && in.opcode == 0x3b && in.reg == RSP)))
        note_use_of_sp(sim);
    uintptr_t target = sim->pc + (uintptr_t)(intptr_t)in.immediate;
    if ((in.opcode & 0x3f0U) == 0x70 || (in.opcode & 0x3f0U) == OPCODE_0F + 0x80) {
        end_block(sim);
        run_branch(sim, target, step, bounds);
        return SIMULATION_RUNNING;
    }
    switch (in.opcode) {
    case 0xc3:
        return SIMULATION_RETURN;
    case 0xe8:
        return run_call(sim, bounds);
    case 0xe9:
    case 0xeb:
        end_block(sim);
        sim->pc = target;
        if (is_inside(bounds, target))
            return SIMULATION_RUNNING;
        sim->avoided_jump = bounds->avoid_jumps_out;
        return bounds->avoid_jumps_out ? back_out(sim) : SIMULATION_TAIL_JUMP;
    case 0xff:
        return run_indirect(sim, &in, bounds);
    case 0xcc: /* INT3, HLT and UD2 */
    case 0xf4:
    case OPCODE_0F + 0x0b:
        return back_out(sim);
    default:
        if (bounds->stop_at_frames && in.opcode == 0xc9)
            return SIMULATION_LEAVE;
        run_data(sim, &in);
        return bounds->stop_at_frames && sets_frame_pointer(&in) ? SIMULATION_ENTER
                                                                 : SIMULATION_RUNNING;
    }
}

enum simulation_end simulation_run(struct simulation *sim, const struct registers *start,
                                   const struct simulation_bounds *bounds) {
    sim->start = start;
    sim->pc = start->pc;
    for (size_t reg = 0; reg < ARCH_REGISTER_COUNT; reg++)
        sim->registers[reg] = (struct value){0, (uint8_t)reg};
    sim->jump_register = NO_REGISTER;
    sim->highest_sp = 0;
    sim->calls = sim->fork_count = sim->calm_steps = 0;
    sim->block_used_sp = false;
    sim->restored_fp = false;
    sim->popped_rdx = sim->sp_after_rdx = UNKNOWN_VALUE;
    sim->avoided_jump = false;
    paper_clear(&sim->paper);
    memset(sim->branch_visits, 0, branch_slots(bounds));

    uint32_t limit = bounds->max_steps;
    for (uint32_t step = 0; step < limit && !sim->paper.overflowed; step++) {
        if (sim->pc == bounds->goal)
            return SIMULATION_ARRIVED;
        if (bounds->stop_when_calm && sim->calm_steps > 0 && sim->calm_steps++ > CALM_STEPS)
            break;
        int32_t highest_sp = sim->highest_sp;
        enum simulation_end end = run_step(sim, step, bounds);
        if (end != SIMULATION_RUNNING)
            return end;
        /* Never stop in the middle of an epilogue: it would pass for the frame's own level. */
        if (sim->highest_sp > highest_sp && step < 2 * bounds->max_steps)
            limit = (uint32_t)max_u64(limit, step + EPILOGUE_STEPS);
    }
    return SIMULATION_LOST;
}
