/* Reads the outcome of a simulation as HotSpot's calling conventions on x86-64. */
#include "unwind/exits.h"

enum { STUB_STEPS = 800, INTERPRETER_STEPS = 200 };

void arch_registers_at(struct position at, struct registers *out) {
    *out = (struct registers){at.pc, at.sp, at.fp, {[RSP] = at.sp, [RBP] = at.fp}};
}

bool arch_as_rule(const struct simulation *sim, struct value pc, struct value sp, struct value fp,
                  struct frame_rule *rule) {
    struct value slot;
    if ((sp.origin != RSP && sp.origin != RBP) || !paper_was_loaded(&sim->paper, pc, &slot) ||
        slot.origin != sp.origin || (int64_t)slot.offset + WORD != sp.offset)
        return false;
    *rule = (struct frame_rule){.sp_offset = sp.offset, .from_fp = sp.origin == RBP};
    if (fp.origin == RBP && fp.offset == 0)
        return true;
    if (!paper_was_loaded(&sim->paper, fp, &slot) || slot.origin != sp.origin)
        return false;
    int64_t distance = (int64_t)slot.offset - sp.offset;
    rule->fp_offset = (int16_t)distance;
    return distance < 0 && distance >= INT16_MIN;
}

/* The return address is on top of the stack. */
static struct exit *add_return(struct exits *out, struct simulation *sim, bool certain) {
    struct value sp = sim->registers[RSP];
    return add_values(out, sim, paper_load(&sim->paper, sp), value_plus(sp, WORD),
                      sim->registers[RBP], certain);
}

/* A jump out of the code is a tail call, or the way to an exception handler. That is entered with
 * the frame of the thrower, and in rdx the address of the throw, which is about the last thing
 * popped before. */
static void add_tail_jump(struct exits *out, struct simulation *sim, bool likely_handler) {
    struct value sp = sim->registers[RSP];
    struct value fp = sim->registers[RBP];
    bool popped = sim->sp_after_rdx.origin == sp.origin &&
                  (int64_t)sp.offset - sim->sp_after_rdx.offset <= WORD;
    struct value throw_pc = popped ? sim->popped_rdx : (struct value){0, RDX};
    if (popped || likely_handler)
        add_values(out, sim, throw_pc, sp, fp, false);
    add_return(out, sim, false);
    if (!popped && !likely_handler)
        add_values(out, sim, throw_pc, sp, fp, false);
}

void arch_exits_of_nmethod(struct arch_scratch *scratch, const struct registers *at,
                           const struct blob *nmethod, bool thorough, struct exits *out) {
    struct simulation *sim = &scratch->simulation;
    bool in_prologue = at->pc < nmethod->frame_complete;
    struct simulation_bounds bounds = {
        .code_start = nmethod->code_start,
        .code_end = nmethod->code_end,
        .goal = in_prologue ? nmethod->frame_complete : 0,
        .max_steps = PUSHED_STEPS,
        .stop_when_calm = !in_prologue && !thorough,
        .max_calls = thorough ? 2 : 1,
        .avoid_jumps_out = thorough,
    };
    enum simulation_end end = simulation_run(sim, at, &bounds);

    if (in_prologue && end == SIMULATION_ARRIVED) {
        add_sized_frame(out, sim, sim->registers[RSP], nmethod->frame_bytes, true);
        return;
    }

    /* A call is made only with the frame built, so what follows one that does not return, such as
     * a trap, must not be taken for the way out. */
    struct value sp = sim->registers[RSP];
    bool unwound =
        sim->calls == 0 || sp.origin == RBP || sp.offset >= (int32_t)nmethod->frame_bytes - WORD;
    bool leaves = (end == SIMULATION_RETURN || end == SIMULATION_TAIL_JUMP) && unwound;
    bool sure = leaves && (end == SIMULATION_RETURN || in_prologue || sim->restored_fp);
    if (leaves)
        add_return(out, sim, sure);
    /* Within the body, the stack pointer is never above the frame's own level. */
    if (!sure)
        add_rule(out, at, arch_blob_rule(nmethod->frame_bytes + (uint32_t)sim->highest_sp),
                 !leaves);
    /* C1 builds the frame of a loop entry in the middle of the method, and a native method's
     * wrapper keeps the stack pointer in another register during calls to the JVM. */
    if (!leaves && (sp.origin != RSP || sp.offset < 0))
        add_sized_frame(out, sim, sp, nmethod->frame_bytes, true);
    if (thorough)
        add_rule(out, at, arch_blob_rule(nmethod->frame_bytes), false);
}

void arch_exits_of_stub(struct arch_scratch *scratch, const struct registers *at,
                        const struct hotspot_layout *vm, const struct blob *stub,
                        struct exits *out) {
    (void)vm;
    struct simulation *sim = &scratch->simulation;
    struct simulation_bounds bounds = {
        .code_start = stub->code_start,
        .code_end = stub->code_end,
        .max_steps = STUB_STEPS,
        .max_calls = UINT32_MAX,
        .is_native = !peek_u8(stub->name),
    };
    enum simulation_end end = simulate(sim, at, bounds);
    if (end == SIMULATION_RETURN) {
        /* Stubs that throw or poll may point their own return address elsewhere. */
        add_return(out, sim, true)->resumes = true;
    } else if (end == SIMULATION_TAIL_JUMP && peek_starts_with(stub->name, "I2C/C2I")) {
        /* On the way into the interpreter the stack grows, and r13 keeps the caller's own level. */
        struct value pc = paper_load(&sim->paper, sim->registers[RSP]);
        if (sim->jump_register == RCX)
            add_values(out, sim, pc, sim->registers[R13], sim->registers[RBP], false);
        add_return(out, sim, false);
    } else if (end == SIMULATION_TAIL_JUMP) {
        add_tail_jump(out, sim, peek_starts_with(stub->name, "ExceptionBlob"));
        /* Such as an itable stub: nothing pushed, nothing called. */
        if (peek_starts_with(stub->name, "vtable") && sim->highest_sp == 0 &&
            sim->paper.store_count == 0) {
            out->items[0].certain = true;
            out->items[0].rule = (struct frame_rule){.sp_offset = WORD};
        }
        /* C1's stubs hand their frame on to the one that throws, and enter a handler by a jump. */
        if (stub->frame_bytes && sim->jump_register == NO_REGISTER)
            add_sized_frame(out, sim, sim->registers[RSP], stub->frame_bytes, true);
        else if (stub->frame_bytes)
            add_values(out, sim, sim->registers[sim->jump_register], sim->registers[RSP],
                       sim->registers[RBP], false)
                ->resumes = true;
    }
    if (stub->frame_bytes)
        add_rule(out, at, arch_blob_rule(stub->frame_bytes), false);
    /* Stubs too long to follow, such as ciphers and digests, all keep a frame pointer. So do C1's.
     */
    if (end == SIMULATION_LOST || end == SIMULATION_TABLE_JUMP ||
        (stub->frame_bytes && at->fp - at->sp < stub->frame_bytes))
        add_rule(out, at, BY_FRAME_POINTER, false);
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
        .stop_at_frames = true,
        .avoid_jumps_out = true,
    };
    enum simulation_end end = simulation_run(sim, at, &bounds);
    struct value fp = sim->registers[RBP];
    *entering = 0;
    if (end == SIMULATION_ENTER) {
        /* A method is entered with itself in rbx and its caller's stack pointer in r13. */
        *entering = at->general[RBX];
        struct value pc = paper_load(&sim->paper, value_plus(fp, FRAME_RETURN_ADDRESS));
        add_values(out, sim, pc, sim->registers[R13], paper_load(&sim->paper, fp), false);
    } else if (end == SIMULATION_RETURN) {
        add_return(out, sim, false);
    } else if (end == SIMULATION_TAIL_JUMP && sim->jump_register != NO_REGISTER) {
        /* The interpreter returns through a register. */
        add_values(out, sim, sim->registers[sim->jump_register], sim->registers[RSP], fp, false);
        add_tail_jump(out, sim, false);
    }
}

bool arch_leave_partial_frame(const struct registers *at, const struct hotspot_layout *vm,
                              uintptr_t *method, struct position *caller) {
    uintptr_t pushed = at->fp - at->sp;
    if (pushed >= (uintptr_t)-arch_bytecode_slot(vm))
        return false;
    *method = pushed >= -FRAME_INTERPRETER_METHOD ? peek_word(at->fp + FRAME_INTERPRETER_METHOD)
                                                  : at->general[RBX];
    *caller = (struct position){
        .pc = peek_word(at->fp + FRAME_RETURN_ADDRESS),
        .sp = pushed >= -FRAME_INTERPRETER_CALLER_SP
                  ? peek_word(at->fp + FRAME_INTERPRETER_CALLER_SP)
                  : at->general[R13],
        .fp = peek_word(at->fp + FRAME_CALLER_FP),
    };
    return true;
}

bool arch_follows_call(uintptr_t pc) {
    if (peek_u8(pc - 5) == 0xe8)
        return true;
    for (uintptr_t length = 2; length <= 7; length++) {
        struct instruction in;
        if (peek_u8(pc - length) == 0xff && x86_decode(pc - length, &in) && (in.reg & 7U) == 2 &&
            in.length == length)
            return true;
    }
    return false;
}

uintptr_t arch_jump_target(uintptr_t pc) {
    if (peek_u8(pc) == 0xeb)
        return pc + 2 + (uintptr_t)(int8_t)peek_u8(pc + 1);
    return peek_u8(pc) == 0xe9 ? pc + 5 + (uintptr_t)peek_i32(pc + 1) : 0;
}

/* The call's second argument is the lock's record in the frame: `lea rsi, [rsp + offset]`. */
static bool passes_lock_record(uintptr_t at) {
    return (peek_u32(at) & 0xff3fffff) == 0x24348d48;
}

/* Whether the code from `at` runs straight to `pc`, and passes a lock's record on its way. */
static bool leads_to_unlock(uintptr_t at, uintptr_t pc) {
    bool passes = false;
    for (struct instruction in; at < pc && !arch_jump_target(at) && x86_decode(at, &in);
         at += in.length)
        passes |= passes_lock_record(at);
    return passes && at == pc;
}

uintptr_t arch_branch_to_unlock(uintptr_t from, uintptr_t pc) {
    enum { MAX_BLOCK_BYTES = 256, MAX_SEARCHED_BYTES = 1 << 18 };
    bool may_be = false;
    for (uintptr_t at = pc - MAX_BLOCK_BYTES; at < pc && !may_be; at++)
        may_be = passes_lock_record(at);
    uintptr_t found = 0;
    uintptr_t block = pc - MAX_BLOCK_BYTES;
    for (uintptr_t at = max_u64(from, pc - MAX_SEARCHED_BYTES); may_be && at < pc; at++) {
        uint16_t opcode = peek_u16(at);
        bool is_long = (opcode & 0xf0ff) == 0x800f;
        if (!is_long && (opcode & 0xf0) != 0x70)
            continue;
        uintptr_t end = at + (is_long ? 6 : 2);
        uintptr_t target = end + (uintptr_t)(is_long ? peek_i32(at + 2) : (int8_t)(opcode >> 8));
        if (target > block && target > end && target < pc && leads_to_unlock(target, pc)) {
            block = target;
            found = end;
        }
    }
    return found;
}

uint32_t arch_return_barrier_offset(uintptr_t pc) {
    /* It begins `mov rsp, [r15 + offset]` (generate_cont_thaw in stubGenerator_x86_64.cpp). */
    enum { THREAD_REGISTER = 15 };
    struct instruction in;
    bool is_barrier = x86_decode(pc, &in) && in.opcode == 0x8b && in.wide && in.reg == RSP &&
                      in.in_memory && in.base == THREAD_REGISTER && in.displacement > 0;
    return is_barrier ? (uint32_t)in.displacement : 0;
}
