#include "unwind/walker.h"

#include "hotspot/nmethod.h"

const struct walk_end_names WALK_END_NAMES[WALK_END_COUNT] = {
    [WALK_TOO_DEEP] = {"[truncated]", "walk_too_deep"},
    [WALK_UNKNOWN_CODE] = {"[walk failed: unknown code]", "walk_failed_unknown_code"},
    [WALK_NO_NATIVE_RULE] = {"[walk failed: no unwind rule]", "walk_failed_no_unwind_rule"},
    [WALK_BAD_STUB] = {"[walk failed: stub]", "walk_failed_stub"},
    [WALK_BAD_COMPILED_FRAME] = {"[walk failed: compiled frame]", "walk_failed_compiled_frame"},
    [WALK_BAD_INTERPRETED_FRAME] = {"[walk failed: interpreted frame]",
                                    "walk_failed_interpreted_frame"},
    [WALK_BAD_ENTRY_FRAME] = {"[walk failed: entry frame]", "walk_failed_entry_frame"},
    [WALK_NO_ROOM] = {"[walk failed: too much new code]", "walk_failed_no_room"},
    [WALK_NOT_SAMPLED] = {"[not sampled]", "samples_without_stack"},
};

enum {
    /* A ContinuationEntry is about a dozen words; its frame's return address follows it. */
    MAX_CONTINUATION_ENTRY_WORDS = 24,
    MAX_CALL_WRAPPER_DISTANCE = 1 << 16,
    /* A step need not add a frame, so the stack's size alone does not bound the walk. */
    MAX_EMPTY_STEPS = 64,
};

static bool is_call_site(const struct walker *walker, const struct exit *exit) {
    const struct hotspot_layout *vm = walker->vm;
    struct position at = exit->caller;
    if (walker_in_interpreter(vm, at.pc))
        return at.fp >= walker->at.sp && interpreted_frame_is_valid(vm, at.fp);
    if (at.pc == vm->call_stub_return)
        return at.fp >= walker->at.sp;
    if (at.sp < walker->at.sp || at.pc == 0)
        return false;
    struct rule rule;
    if (rule_cache_find(walker->stack->sites->rules, at.pc, &rule) && rule_guard_holds(&rule))
        return true;
    struct blob blob;
    struct library library;
    if (!code_cache_find(vm, at.pc, &blob))
        return libraries_find(&walker->world->libraries, at.pc, &library) &&
               arch_follows_call(at.pc);
    if (arch_follows_call(at.pc))
        return true;
    if (!blob.is_nmethod)
        return arch_return_barrier_offset(at.pc) != 0;
    return exit->resumes || nmethod_original_pc(vm, &blob, at.pc, at.sp) != at.pc;
}

const struct exit *walker_choose_exit(const struct walker *walker, struct exits *exits) {
    for (size_t i = 0; i < exits->count; i++) {
        if (is_call_site(walker, &exits->items[i]))
            return &exits->items[i];
    }
    return NULL;
}

bool walker_java_frame(const struct walker *walker, const struct method *method,
                       int32_t bytecode_index, struct site_frame *out) {
    const struct hotspot_layout *vm = walker->vm;
    struct sites *sites = walker->stack->sites;
    uint32_t function = sites_find(sites, method->identity);
    if (!function) {
        struct function_description description = {
            .kind = FUNCTION_JAVA,
            .access = method_access(vm, method),
            .texts = {method->class_name, method_name(vm, method), method_signature(vm, method)},
        };
        function = sites_add_function(sites, method->identity, &description);
    }
    *out = (struct site_frame){.function = function};
    if (bytecode_index >= 0) {
        out->line = (uint16_t)method_line(vm, method, (uint32_t)bytecode_index);
        out->bytecode_index = (uint16_t)bytecode_index;
    }
    return function != 0;
}

/* The frame through which C++ called Java. The outermost one is the thread's root: the native
 * frames below it are the same for every thread. */
static enum walk_end step_entry(struct walker *walker) {
    const struct hotspot_layout *vm = walker->vm;
    uintptr_t fp = walker->at.fp;
    uintptr_t wrapper = peek_word(fp + FRAME_ENTRY_CALL_WRAPPER);
    if (wrapper - fp > MAX_CALL_WRAPPER_DISTANCE)
        return WALK_BAD_ENTRY_FRAME;
    uintptr_t anchor = wrapper + vm->call_wrapper_anchor.offset;
    if (!peek_word(anchor + vm->anchor_sp.offset))
        return WALK_WHOLE;
    struct position caller = {peek_word(fp + FRAME_RETURN_ADDRESS), fp + FRAME_CALLER_SP,
                              peek_word(fp + FRAME_CALLER_FP)};
    walker->anchor = anchor;
    return walker_move(walker, caller, FROM_OTHER);
}

static enum walk_end skip_to(struct walker *walker, const char *marker, struct position at,
                             enum arrival arrival) {
    uint32_t site = sites_intern_label(walker->stack->sites, (uintptr_t)marker);
    if (!site)
        return WALK_NO_ROOM;
    if (walker->stack->count == walker->stack->capacity)
        return WALK_TOO_DEEP;
    walker_add(walker, site);
    walker->stack->has_gap = true;
    walker->anchor = 0;
    return walker_move(walker, at, arrival);
}

/* When frames on the way cannot be read, the JVM may still know where the Java frames resume. */
static enum walk_end recover_at_anchor(struct walker *walker, enum walk_end failure) {
    const struct hotspot_layout *vm = walker->vm;
    if (!walker->anchor)
        return failure;
    struct position at = {peek_word(walker->anchor + vm->anchor_pc.offset),
                          peek_word(walker->anchor + vm->anchor_sp.offset),
                          peek_word(walker->anchor + vm->anchor_fp.offset)};
    if (at.sp && !at.pc)
        at.pc = peek_word(at.sp - sizeof(void *));
    if (!at.sp || !code_cache_heap_of(vm, at.pc))
        return failure;
    return skip_to(walker, "[unreadable frames]", at, FROM_ANCHOR);
}

enum walk_end walker_skip_to_carrier(struct walker *walker) {
    uint32_t offset = walker->world->continuation_entry_offset;
    uintptr_t entry = walker->java_thread && offset ? peek_word(walker->java_thread + offset) : 0;
    if (entry < walker->at.sp)
        return WALK_BAD_STUB;
    /* The entry's size is not exported. Its frame ends at the frame pointer and return address
     * that were saved on the way in; the entry's own fields hold no code address. */
    for (size_t i = 1; i < MAX_CONTINUATION_ENTRY_WORDS; i++) {
        struct position at = {.sp = entry + i * sizeof(void *)};
        struct exit exit = {.caller = arch_apply_rule(at, arch_blob_rule(FRAME_CALLER_SP))};
        if (code_cache_heap_of(walker->vm, exit.caller.pc) && is_call_site(walker, &exit))
            return skip_to(walker, "[frozen frames]", exit.caller, FROM_JAVA);
    }
    return WALK_BAD_STUB;
}

/* The hot loop: frames whose rule is known. False when it ended at the thread's root. */
static ALWAYS_INLINE bool follow_known_rules(struct walker *walker) {
    struct stack *stack = walker->stack;
    struct rule_cache *cache = stack->sites->rules;
    uint32_t *next = stack->ids + stack->count;
    const uint32_t *full = stack->ids + stack->capacity;
    struct position at = walker->at;
    uint64_t key = walker_key(walker);
    uint8_t last_flags = 0;
    uint8_t flags_to_first_java = 0;
    struct rule rule;
    while (next < full && key && rule_cache_find(cache, key, &rule) && rule_guard_holds(&rule)) {
        last_flags = rule.flags;
        if (!(flags_to_first_java & RULE_JAVA))
            flags_to_first_java |= rule.flags;
        struct frame_rule how = {rule.sp_offset, rule.fp_offset, rule.flags & RULE_FROM_FP};
        do { /* Recursion needs no second look-up. */
            *next++ = rule.site;
            at = arch_apply_rule(at, how);
        } while (at.pc == key && next < full);
        if (rule.flags & RULE_ROOT)
            break;
        key = at.pc;
    }
    if (next == stack->ids + stack->count)
        return true;
    stack->count = (uint32_t)(next - stack->ids);
    if (flags_to_first_java & RULE_JAVA) {
        stack->coarse |= !walker->seen_java && flags_to_first_java & RULE_COARSE;
        walker_move(walker, at, FROM_JAVA);
    }
    walker_move(walker, at, last_flags & RULE_JAVA ? FROM_JAVA : FROM_OTHER);
    return !(last_flags & RULE_ROOT);
}

static enum walk_end step(struct walker *walker) {
    const struct hotspot_layout *vm = walker->vm;
    if (!walker_in_interpreter(vm, walker->at.pc) && !follow_known_rules(walker))
        return WALK_WHOLE;
    uintptr_t pc = walker->at.pc;
    if (pc == vm->call_stub_return && walker->arrival != FROM_INTERRUPT)
        return step_entry(walker);
    if (walker->stack->count == walker->stack->capacity)
        return WALK_TOO_DEEP;
    if (walker_in_interpreter(vm, pc))
        return step_interpreted(walker);
    return code_cache_heap_of(vm, pc) ? step_generated(walker) : step_native(walker);
}

void walk_stack(const struct walk_world *world, const struct registers *registers,
                uintptr_t java_thread, struct stack *stack) {
    struct walker walker = {
        .world = world,
        .vm = &world->vm,
        .stack = stack,
        .at = {registers->pc, registers->sp, registers->fp},
        .arrival = FROM_INTERRUPT,
        .interrupted = registers,
        .java_thread = java_thread,
        .anchor = java_thread ? java_thread + world->vm.thread_anchor.offset : 0,
    };
    enum walk_end end = WALK_GOES_ON;
    for (uint32_t steps = 0; end == WALK_GOES_ON; steps++) {
        end = steps < 2 * stack->count + MAX_EMPTY_STEPS ? step(&walker) : WALK_UNKNOWN_CODE;
        if (end >= WALK_UNKNOWN_CODE && end != WALK_NO_ROOM)
            end = recover_at_anchor(&walker, end);
    }
    stack->end = end;
}
