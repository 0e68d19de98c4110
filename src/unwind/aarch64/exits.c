/* Reads the outcome of a simulation as HotSpot's calling conventions on arm64. */
#include "unwind/exits.h"

enum {
    STUB_STEPS = 1600,
    INTERPRETER_STEPS = 240,
    MAX_STUB_FRAME_BYTES = 1024,
};

void arch_registers_at(struct position at, struct registers *out) {
    *out = (struct registers){at.pc, at.sp, at.fp, {[FP] = at.fp, [LR] = at.link, [SP] = at.sp}};
}

static bool is_unchanged(struct value value, unsigned reg) {
    return value.origin == reg && value.offset == 0;
}

/* JDK-8288971 moved it. */
static unsigned sender_sp_register(const struct hotspot_layout *vm) {
    return vm->major_version >= 20 ? X_SENDER_SP : X_OLD_SENDER_SP;
}

/* Where the value of `reg` is at the start: 0 for in the register, else its offset from `sp`. */
static bool find_saved(const struct simulation *sim, struct value value, unsigned reg,
                       struct value sp, int64_t *offset) {
    struct value slot;
    *offset = 0;
    if (is_unchanged(value, reg))
        return true;
    if (!paper_was_loaded(&sim->paper, value, &slot) || slot.origin != sp.origin)
        return false;
    *offset = (int64_t)slot.offset - sp.offset;
    return *offset < 0;
}

bool arch_as_rule(const struct simulation *sim, struct value pc, struct value sp, struct value fp,
                  struct frame_rule *rule) {
    int64_t fp_at;
    int64_t return_at;
    return !sim->used_numbers && (sp.origin == SP || sp.origin == FP) &&
           find_saved(sim, fp, FP, sp, &fp_at) && find_saved(sim, pc, LR, sp, &return_at) &&
           frame_rule_make(sp.origin == FP, sp.offset, fp_at, return_at, rule);
}

/* The frame is gone, and the caller's address is in `reg`. */
static struct exit *add_return(struct exits *out, const struct simulation *sim, unsigned reg,
                               bool certain) {
    const struct value *registers = sim->now.registers;
    return add_values(out, sim, registers[reg], registers[SP], registers[FP], certain);
}

/* C1 builds the frame of a loop entry in the middle of the method. */
static bool builds_frame(struct simulation *sim, int32_t frame_bytes) {
    struct value sp = sim->now.registers[SP];
    int32_t drop = sim->now.largest_drop;
    return sp.origin == SP && sp.offset <= -frame_bytes &&
           (drop == frame_bytes || drop == frame_bytes - 2 * WORD) &&
           is_unchanged(paper_load(&sim->paper, (struct value){-WORD, SP}), LR);
}

static bool has_left_nmethod(const struct simulation *sim, enum simulation_end end,
                             const struct blob *nmethod) {
    struct value sp = sim->now.registers[SP];
    if (end != SIMULATION_RETURN && end != SIMULATION_TAIL_JUMP)
        return false;
    if (sim->start->pc < nmethod->frame_complete || sp.origin == FP ||
        (sp.origin == SP && sp.offset >= (int32_t)nmethod->frame_bytes))
        return true;
    /* A call is made only with the frame built, so what follows one that does not return, such as
     * a trap, must not be taken for the way out. */
    uintptr_t link = arch_position_of(sim->start).link;
    if (!link || !is_unchanged(sim->now.registers[LR], LR))
        return link && sim->now.calls == 0 && sp.offset > 0;
    if (end == SIMULATION_RETURN || sp.offset > 0 || sim->now.largest_drop > 0)
        return true;
    /* The handlers of exceptions and of deoptimisation jump away with the frame still there. */
    return link < nmethod->code_start || link > nmethod->code_end;
}

void arch_exits_of_nmethod(struct arch_scratch *scratch, const struct registers *at,
                           const struct blob *nmethod, bool thorough, struct exits *out) {
    struct simulation *sim = &scratch->simulation;
    uint32_t bytes = nmethod->frame_bytes;
    bool in_prologue = at->pc < nmethod->frame_complete;
    enum simulation_end end = simulate(sim, at,
                                       (struct simulation_bounds){
                                           .code_start = nmethod->code_start,
                                           .code_end = nmethod->code_end,
                                           .goal = in_prologue ? nmethod->frame_complete : 0,
                                           .max_steps = thorough ? 2 * PUSHED_STEPS : PUSHED_STEPS,
                                           .max_calls = thorough ? 3 : 1,
                                       });
    struct value sp = sim->now.registers[SP];
    if (in_prologue && end == SIMULATION_ARRIVED) {
        add_sized_frame(out, sim, sp, bytes, true);
    } else if (has_left_nmethod(sim, end, nmethod)) {
        add_return(out, sim, LR, end == SIMULATION_RETURN);
    } else if (builds_frame(sim, (int32_t)bytes)) {
        add_sized_frame(out, sim, (struct value){-(int32_t)bytes, SP}, bytes, false);
    } else {
        /* A barrier has made a small frame of its own, or else the stack pointer is never above
         * the level of the method's. */
        if (sp.origin != SP)
            add_sized_frame(out, sim, sp, bytes, false);
        add_sized_frame(out, sim, (struct value){sim->now.highest_sp, SP}, bytes,
                        sp.origin == SP && end != SIMULATION_TAIL_JUMP);
    }
    if (thorough) {
        add_rule(out, at, arch_blob_rule(bytes), false);
        add_sized_frame(out, sim, sp, bytes, false);
    }
}

/* A jump out of a stub is a tail call, or the way to an exception handler. That is entered with
 * the frame of the thrower, and in x3 the address of the throw. */
static void add_tail_jump(struct exits *out, struct simulation *sim,
                          const struct hotspot_layout *vm, const struct blob *stub) {
    const struct value *registers = sim->now.registers;
    /* An adapter grows the stack for the arguments, and passes on the caller's own level. */
    if (peek_starts_with(stub->name, "I2C/C2I") && sim->jump_register != NO_REGISTER)
        add_values(out, sim, registers[LR], registers[sender_sp_register(vm)], registers[FP],
                   false);
    if (peek_starts_with(stub->name, "ExceptionBlob"))
        add_return(out, sim, X_THROW_PC, false);
    /* C1's stubs hand their frame on to the one that throws. */
    struct value slot;
    uintptr_t used = paper_evaluate(&sim->paper, registers[FP], sim->start->general) -
                     paper_evaluate(&sim->paper, registers[SP], sim->start->general);
    if (stub->frame_bytes && used + FRAME_CALLER_SP == stub->frame_bytes &&
        !paper_was_loaded(&sim->paper, registers[FP], &slot))
        add_sized_frame(out, sim, registers[FP], FRAME_CALLER_SP, false);
    add_return(out, sim, LR, peek_starts_with(stub->name, "vtable"));
    add_return(out, sim, X_THROW_PC, false);
}

/* For code that is too long to follow, such as a cipher or a digest. Some of it has no frame. */
static void add_guesses(struct exits *out, const struct simulation *sim) {
    const struct registers *at = sim->start;
    uintptr_t link = arch_position_of(at).link;
    bool has_frame = at->fp - at->sp < MAX_STUB_FRAME_BYTES &&
                     arch_return_address(at->fp + FRAME_RETURN_ADDRESS) == link;
    if (!has_frame && is_unchanged(sim->now.registers[LR], LR))
        add_values(out, sim, sim->now.registers[LR], (struct value){sim->now.highest_sp, SP},
                   (struct value){0, FP}, false);
    add_rule(out, at, BY_FRAME_POINTER, false);
}

/* After a return: whether the frame that it removed was there at the start. */
static bool has_frame_now(const struct simulation *sim) {
    return !is_unchanged(sim->now.registers[FP], FP);
}

void arch_exits_of_stub(struct arch_scratch *scratch, const struct registers *at,
                        const struct hotspot_layout *vm, const struct blob *stub,
                        struct exits *out) {
    struct simulation *sim = &scratch->simulation;
    enum simulation_end end = simulate(sim, at,
                                       (struct simulation_bounds){
                                           .code_start = stub->code_start,
                                           .code_end = stub->code_end,
                                           .max_steps = STUB_STEPS,
                                           .max_calls = UINT32_MAX,
                                       });
    if (end == SIMULATION_RETURN) {
        /* Stubs that throw or poll may point their own return address elsewhere. */
        struct exit *exit = add_return(out, sim, sim->jump_register, true);
        exit->resumes = true;
        /* One that a fault has led to finds only an old address in the link register. */
        if (!exit->caller.pc && peek_starts_with(stub->name, "SafepointBlob"))
            return;
        if (!exit->caller.pc && stub->frame_bytes)
            exit->caller.pc = has_frame_now(sim) ? arch_return_address(exit->caller.sp - WORD)
                                                 : arch_position_of(at).link;
    } else if (end == SIMULATION_TAIL_JUMP || end == SIMULATION_TABLE_JUMP) {
        add_tail_jump(out, sim, vm, stub);
    }
    if (stub->frame_bytes)
        add_rule(out, at, arch_blob_rule(stub->frame_bytes), false);
    if (end == SIMULATION_LOST)
        add_guesses(out, sim);
    else if (stub->frame_bytes && at->fp - at->sp < stub->frame_bytes)
        add_rule(out, at, BY_FRAME_POINTER, false);
}

/* Whether the code will yet read its caller's stack pointer from the current frame. */
static bool removes_whole_frame(const struct simulation *sim) {
    struct value slot;
    return paper_was_loaded(&sim->paper, sim->now.registers[SP], &slot) && slot.origin == FP &&
           slot.offset == FRAME_INTERPRETER_CALLER_SP;
}

void arch_exits_of_interpreter(struct arch_scratch *scratch, const struct registers *at,
                               const struct hotspot_layout *vm, uintptr_t *entering,
                               struct exits *out) {
    struct simulation *sim = &scratch->simulation;
    struct simulation_bounds bounds = {
        .code_start = vm->interpreter_start,
        .code_end = vm->interpreter_end,
        .max_steps = INTERPRETER_STEPS,
        .max_calls = UINT32_MAX,
        .in_interpreter = true,
        .avoid_jumps_out = true,
    };
    enum simulation_end end = simulation_run(sim, at, &bounds);
    struct paper *paper = &sim->paper;
    struct value fp = sim->now.registers[FP];
    unsigned reg = sim->jump_register;
    *entering = 0;
    if (end == SIMULATION_ENTER) {
        *entering = paper_evaluate(
            paper, paper_load(paper, value_plus(fp, FRAME_INTERPRETER_METHOD)), at->general);
        struct value pc = paper_load(paper, value_plus(fp, FRAME_RETURN_ADDRESS));
        struct value sp = paper_load(paper, value_plus(fp, FRAME_INTERPRETER_CALLER_SP));
        add_values(out, sim, pc, sp, paper_load(paper, fp), false);
    } else if (removes_whole_frame(sim)) {
        return;
    } else if (end == SIMULATION_RETURN || (end == SIMULATION_TAIL_JUMP && reg >= X_METHOD)) {
        /* The entries of mathematical functions keep their return address in another register. */
        add_return(out, sim, reg, false);
    } else if (end == SIMULATION_TAIL_JUMP && reg == X1) {
        add_return(out, sim, LR, false); /* To the caller's exception handler. */
    } else if (!is_unchanged(fp, FP)) {
        /* A barrier has made a small frame, so the one to look at is that below it. */
        struct exit *exit = add_return(out, sim, LR, false);
        exit->caller.pc = at->pc;
    }
}

bool arch_leave_partial_frame(const struct registers *at, const struct hotspot_layout *vm,
                              uintptr_t *method, struct position *caller) {
    /* Soon after it has set the frame pointer comes `stp xzr, SENDER, [sp, #offset]`. */
    enum { MAX_INSTRUCTIONS = 10 };
    uintptr_t reserved = at->fp - at->sp;
    if (reserved != (uintptr_t)-arch_bytecode_slot(vm) + WORD)
        return false;
    unsigned sender = sender_sp_register(vm);
    uint32_t store = 0xa90003ff | (uint32_t)(reserved / WORD - 2) << 15 | sender << 10;
    for (uintptr_t i = 0; i < MAX_INSTRUCTIONS; i++) {
        if (peek_u32(at->pc + i * INSTRUCTION_BYTES) == store) {
            *method = peek_word(at->fp + FRAME_INTERPRETER_METHOD);
            *caller = arch_interpreter_caller(at->fp);
            caller->sp = at->general[sender];
            return true;
        }
    }
    return false;
}
