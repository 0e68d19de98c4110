/* Frames in the code cache that were not seen before: compiled methods and stubs. */
#include "unwind/walker.h"

/* A blob is the same one while its block is in use and this field is unchanged. A freed block may
 * keep its old header while its tail is handed out again, so both are needed. */
static struct rule guarded_by(const struct hotspot_layout *vm, const struct blob *blob,
                              struct vm_field field) {
    uintptr_t address = blob->address + field.offset;
    uintptr_t used = blob->address - vm->heap_block_size + vm->block_used.offset;
    return (struct rule){
        .guard_address = address,
        .guard_value = peek_u32(address),
        .guard_back = (uint8_t)((address - used) / 4),
    };
}

/* Moves on to the innermost method that takes a monitor. */
static bool skip_to_locking(const struct hotspot_layout *vm, struct scope_cursor *cursor) {
    for (size_t i = 0; i < SITE_MAX_FRAMES; i++) {
        struct scope_cursor rest = *cursor;
        struct scope scope;
        struct method method;
        if (!nmethod_next_scope(vm, &rest, &scope) || !method_read(vm, scope.method, &method))
            return false;
        if (method_may_lock(vm, &method))
            return true;
        *cursor = rest;
    }
    return false;
}

/* C2 puts the way out of a contended monitor after the method's code, and describes neither that
 * nor the quick way. What comes just before the branch between them is within the hold, but for
 * the odd constant that is loaded there. */
static struct scope_cursor scopes_of_unlock(const struct hotspot_layout *vm,
                                            const struct blob *nmethod, uintptr_t pc,
                                            struct scope_cursor otherwise) {
    enum { MAX_STEPS_BACK = 4 };
    /* A native method's wrapper has no scopes to find, and is the first frame of most hooks. */
    if (!peek_starts_with(nmethod->name, "nmethod"))
        return otherwise;
    uintptr_t branch = arch_branch_to_unlock(nmethod->frame_complete, pc);
    uintptr_t before = branch ? nmethod_scopes(vm, nmethod, branch + 1).previous_pc : 0;
    for (size_t i = 0; before && i < MAX_STEPS_BACK; i++) {
        struct scope_cursor cursor = nmethod_scopes(vm, nmethod, before);
        if (skip_to_locking(vm, &cursor))
            return cursor;
        before = cursor.previous_pc;
    }
    return otherwise;
}

static enum walk_end describe_nmethod(struct walker *walker, const struct blob *nmethod,
                                      uintptr_t pc, uint32_t *site) {
    const struct hotspot_layout *vm = walker->vm;
    struct site_frame *frames = walker->stack->scratch->frames;
    struct scope *scopes = walker->stack->scratch->scopes;
    struct scope_cursor cursor = nmethod_scopes(vm, nmethod, pc);
    /* C1 puts slow paths, such as the way out of a contended monitor, after the method's code, and
     * does not describe those that are no safepoint. They belong where they jump back to. */
    if (!cursor.is_exact && walker->arrival != FROM_INTERRUPT && nmethod_is_c1(vm, nmethod)) {
        uintptr_t resumed = arch_jump_target(pc);
        if (resumed > nmethod->frame_complete && resumed < pc)
            cursor = nmethod_scopes(vm, nmethod, resumed);
    } else if (!cursor.is_exact && walker->arrival != FROM_INTERRUPT) {
        cursor = scopes_of_unlock(vm, nmethod, pc, cursor);
    }
    /* The prologue is the outermost method's, whatever is inlined right after it. */
    if (pc < nmethod->frame_complete)
        cursor.next = 0;
    /* In three passes, so that the cache misses of all the inlined methods overlap. */
    size_t count = 0;
    for (; nmethod_next_scope(vm, &cursor, &scopes[count]); count++) {
        if (count == SITE_MAX_FRAMES)
            return WALK_BAD_COMPILED_FRAME;
        __builtin_prefetch((const void *)(scopes[count].method + vm->method_const.offset));
    }
    for (size_t i = 0; i < count; i++)
        method_prefetch(vm, scopes[i].method);
    for (size_t i = 0; i < count; i++) {
        struct method method;
        int32_t index = pc < nmethod->frame_complete ? 0 : scopes[i].bytecode_index;
        enum walk_end end = method_read(vm, scopes[i].method, &method)
                                ? walker_java_frame(walker, &method, index, &frames[i])
                                : WALK_BAD_METHOD;
        if (end != WALK_GOES_ON)
            return end;
    }
    enum frame_kind kind = nmethod_is_c1(vm, nmethod) ? FRAME_C1 : FRAME_COMPILED;
    *site = sites_intern(walker->stack->sites, kind, frames, count);
    return *site ? WALK_GOES_ON : WALK_NO_ROOM;
}

static bool take_exit(struct walker *walker, struct exits *exits, struct rule rule,
                      bool may_remember) {
    const struct exit *exit = walker_choose_exit(walker, exits);
    if (!exit)
        return false;
    if (may_remember && exit->certain && exit == &exits->items[0])
        walker_remember(walker, rule, exit->rule);
    walker_move(walker, exit->caller, rule.flags & RULE_JAVA ? FROM_JAVA : FROM_OTHER);
    return true;
}

/* For a frame that may be half built, or have more on top of it. */
static bool leave_nmethod(struct walker *walker, const struct blob *nmethod, struct rule rule,
                          bool may_remember) {
    struct arch_scratch *scratch = &walker->stack->scratch->arch;
    struct registers space;
    const struct registers *registers = walker_registers(walker, &space);
    for (int attempt = 0; attempt < 2; attempt++) {
        struct exits exits;
        exits.count = 0;
        /* Method-handle linkers are nmethods without a frame. */
        if (nmethod->frame_bytes)
            arch_exits_of_nmethod(scratch, registers, nmethod, attempt > 0, &exits);
        else
            arch_exits_of_stub(scratch, registers, walker->vm, nmethod, &exits);
        if (take_exit(walker, &exits, rule, may_remember))
            return true;
    }
    return false;
}

static enum walk_end step_nmethod(struct walker *walker, const struct blob *nmethod) {
    const struct hotspot_layout *vm = walker->vm;
#ifdef IJEN_AARCH64
    struct position call;
    if (walker->arrival == FROM_INTERRUPT && arch_call_through_stub(walker->at, nmethod, &call))
        return walker_move(walker, call, FROM_OTHER);
#endif
    uintptr_t pc = nmethod_original_pc(vm, nmethod, walker->at.pc, walker->at.sp);
    bool deoptimised = pc != walker->at.pc;
    bool at_call = walker->arrival != FROM_INTERRUPT && arch_follows_call(pc);
    if (!at_call && !deoptimised && walker->arrival == FROM_JAVA)
        return WALK_BAD_COMPILED_FRAME;

    struct rule rule = guarded_by(vm, nmethod, vm->nmethod_compile_id);
    enum walk_end end = describe_nmethod(walker, nmethod, pc, &rule.site);
    if (end != WALK_GOES_ON)
        return end;
    rule.flags = RULE_JAVA;
    if (rule.guard_value <= walker->world->coarse_compile_id && walker->arrival != FROM_JAVA &&
        peek_starts_with(nmethod->name, "nmethod")) {
        rule.flags |= RULE_COARSE;
        walker->stack->coarse |= !walker->seen_java;
    }
    walker_add(walker, rule.site);

    if (nmethod->frame_bytes &&
        (deoptimised || walker->arrival == FROM_JAVA || walker->arrival == FROM_ANCHOR)) {
        struct frame_rule how = arch_blob_rule(nmethod->frame_bytes);
        if (at_call && !deoptimised && walker->arrival == FROM_JAVA)
            walker_remember(walker, rule, how);
        return walker_move(walker, arch_apply_rule(walker->at, how), FROM_JAVA);
    }
    /* The hot loop takes a cached return address as proved, so nothing else is cached as one. */
    bool may_remember =
        walker->arrival == FROM_INTERRUPT || (at_call && walker->arrival != FROM_ANCHOR);
    return leave_nmethod(walker, nmethod, rule, may_remember) ? WALK_GOES_ON
                                                              : WALK_BAD_COMPILED_FRAME;
}

static uintptr_t name_of_stub(const struct walk_world *world, const struct blob *blob,
                              uintptr_t pc) {
    if (peek_starts_with(blob->name, "vtable"))
        return (uintptr_t) "vtable or itable stub";
    if (blob->frame_bytes || peek_starts_with(blob->name, "I2C/C2I"))
        return blob->name;
    for (size_t i = world->stub_count; i-- > 0;) {
        if (pc >= world->stubs[i].start && pc < world->stubs[i].end)
            return (uintptr_t)world->stubs[i].name;
    }
    return blob->name;
}

static bool deoptimises(const struct blob *stub) {
    return peek_starts_with(stub->name, "DeoptimizationBlob") ||
           peek_starts_with(stub->name, "UncommonTrapBlob");
}

/* Deoptimisation replaces a compiled frame with interpreted ones that are linked but still empty
 * while the JVM fills them in (Deoptimization::unpack_frames). Only then is there a frame pointer
 * in the anchor. */
static bool skip_empty_frames(struct walker *walker) {
    const struct hotspot_layout *vm = walker->vm;
    if (!walker->java_thread || !walker->anchor)
        return false;
    uintptr_t fp = peek_word(walker->anchor + vm->anchor_fp.offset);
    uintptr_t count = vm_field_read(vm_field_read(walker->java_thread, vm->thread_deopt_frames),
                                    vm->deopt_frame_count);
    if (fp < walker->at.sp || count == 0 || count > SITE_MAX_FRAMES ||
        !walker_in_interpreter(vm, arch_return_address(fp + FRAME_RETURN_ADDRESS)))
        return false;
    while (count-- > 0)
        fp = peek_word(fp + FRAME_CALLER_FP);
    walker->stack->has_gap = true;
    walker_move(walker, arch_interpreter_caller(fp), FROM_JAVA);
    return true;
}

static enum walk_end step_stub(struct walker *walker, const struct blob *stub) {
    if (walker->arrival != FROM_INTERRUPT && arch_return_barrier_offset(walker->at.pc) &&
        !arch_follows_call(walker->at.pc))
        return step_frozen(walker, false);
    uintptr_t name = name_of_stub(walker->world, stub, walker->at.pc);
    struct rule rule = guarded_by(walker->vm, stub, walker->vm->blob_name);
    rule.site = sites_intern_label(walker->stack->sites, name);
    if (!rule.site)
        return WALK_NO_ROOM;
    walker_add(walker, rule.site);

    /* These are rebuilding the stack that they run on. */
    if (peek_starts_with(name, "Cont thaw") || peek_starts_with(name, "cont_"))
        return step_frozen(walker, true);
    if (deoptimises(stub) && skip_empty_frames(walker))
        return WALK_GOES_ON;

    struct exits exits;
    exits.count = 0;
    /* A stub that has told the JVM where its frame is has the size that it declares. */
    if (stub->frame_bytes && walker->arrival != FROM_INTERRUPT &&
        (walker->arrival == FROM_ANCHOR ||
         (walker->anchor &&
          peek_word(walker->anchor + walker->vm->anchor_sp.offset) == walker->at.sp))) {
        struct frame_rule how = arch_blob_rule(stub->frame_bytes);
        exits.items[exits.count++] = (struct exit){.caller = arch_apply_rule(walker->at, how),
                                                   .certain = true,
                                                   .resumes = true,
                                                   .rule = how};
    }
    struct registers space;
    arch_exits_of_stub(&walker->stack->scratch->arch, walker_registers(walker, &space), walker->vm,
                       stub, &exits);
    /* A thread comes here from a fault, and its return address waits in the JavaThread. */
    if (peek_starts_with(stub->name, "SafepointBlob") && walker->java_thread && exits.count > 0) {
        struct exit *exit = &exits.items[exits.count++];
        *exit = (struct exit){.caller = exits.items[0].caller, .resumes = true};
        exit->caller.pc = vm_field_read(walker->java_thread, walker->vm->thread_poll_pc);
    }
    bool may_remember = walker->arrival != FROM_ANCHOR && !deoptimises(stub);
    return take_exit(walker, &exits, rule, may_remember) ? WALK_GOES_ON : WALK_BAD_STUB;
}

enum walk_end step_generated(struct walker *walker) {
    struct blob blob;
    if (!code_cache_find(walker->vm, walker->at.pc, &blob))
        return WALK_UNKNOWN_CODE;
    return blob.is_nmethod ? step_nmethod(walker, &blob) : step_stub(walker, &blob);
}
