/* Frames of the interpreter. They are linked by frame pointers, and name their method and
 * bytecode themselves; the work is in telling whether the innermost one is there yet, or still. */
#include "unwind/walker.h"

/* An address that says its frame is always intact is cached with this in the key, so that the hot
 * loop does not take it for a rule. */
#define KEY_INTACT (RULE_KEY_INTERRUPTED | RULE_KEY_BYTECODE)

enum { MAX_LOCALS_BYTES = 65536 * sizeof(void *), PREFETCHED_FRAMES = 16 };

/* False when the frame's bytecode slot does not belong to the method. */
static bool read_frame(const struct hotspot_layout *vm, uintptr_t fp, struct method *method,
                       uintptr_t *bytecode) {
    if (fp % sizeof(void *) != 0 ||
        !method_read(vm, peek_word(fp + FRAME_INTERPRETER_METHOD), method))
        return false;
    *bytecode = peek_word(fp + (uintptr_t)arch_bytecode_slot(vm));
    if (method->code_size == 0) {
        *bytecode = method->code;
        return method_access(vm, method) & METHOD_ACCESS_NATIVE;
    }
    /* JDK 8 keeps an index there during a collection (frame::gc_prologue). */
    if (*bytecode < method->code_size && vm->major_version == 8)
        *bytecode += method->code;
    return *bytecode - method->code < method->code_size;
}

static bool is_being_entered(const struct hotspot_layout *vm, uintptr_t fp, struct method *method) {
    struct position caller = arch_interpreter_caller(fp);
    return caller.sp > fp && caller.sp - fp < MAX_LOCALS_BYTES &&
           code_cache_heap_of(vm, caller.pc) &&
           method_read(vm, peek_word(fp + FRAME_INTERPRETER_METHOD), method) &&
           method_identity(vm, method);
}

bool interpreted_frame_is_valid(const struct hotspot_layout *vm, uintptr_t fp) {
    struct method method;
    uintptr_t bytecode;
    return read_frame(vm, fp, &method, &bytecode);
}

static enum walk_end add_frame(struct walker *walker, const struct method *method,
                               uintptr_t bytecode) {
    struct sites *sites = walker->stack->sites;
    uint64_t key = rule_key_of_bytecode(bytecode);
    struct rule rule;
    if (!rule_cache_find(sites->rules, key, &rule) || rule.guard_address != method->key) {
        struct site_frame frame;
        enum walk_end end =
            walker_java_frame(walker, method, (int32_t)(bytecode - method->code), &frame);
        if (end != WALK_GOES_ON)
            return end;
        rule = (struct rule){.site = sites_intern(sites, FRAME_INTERPRETED, &frame, 1),
                             .guard_address = method->key};
        if (!rule.site)
            return WALK_NO_ROOM;
        rule_cache_put(sites->rules, key, &rule);
    }
    walker_add(walker, rule.site);
    return WALK_GOES_ON;
}

enum walk_end walker_add_interpreted(struct walker *walker, uintptr_t fp) {
    struct method method;
    uintptr_t bytecode;
    return read_frame(walker->vm, fp, &method, &bytecode) ? add_frame(walker, &method, bytecode)
                                                          : WALK_BAD_INTERPRETED_FRAME;
}

/* Leaves a method that has no whole frame, naming it if it is known. */
static enum walk_end leave_early(struct walker *walker, uintptr_t address, struct position caller) {
    struct method method;
    if (method_read(walker->vm, address, &method) &&
        add_frame(walker, &method, method.code) == WALK_NO_ROOM)
        return WALK_NO_ROOM;
    return walker_move(walker, caller, FROM_JAVA);
}

/* The frames' links are on the stack, but what they name is all over memory. */
static void prefetch_frames(const struct walker *walker) {
    const struct hotspot_layout *vm = walker->vm;
    struct position at = walker->at;
    for (size_t i = 0; i < PREFETCHED_FRAMES && walker_in_interpreter(vm, at.pc) &&
                       at.fp - at.sp < MAX_LOCALS_BYTES;
         i++) {
        uintptr_t bytecode = peek_word(at.fp + (uintptr_t)arch_bytecode_slot(vm));
        __builtin_prefetch(
            (const void *)(peek_word(at.fp + FRAME_INTERPRETER_METHOD) + vm->method_const.offset));
        __builtin_prefetch((const void *)(bytecode - vm->const_method_size));
        __builtin_prefetch(
            rule_cache_set(walker->stack->sites->rules, rule_key_of_bytecode(bytecode)));
        at = arch_interpreter_caller(at.fp);
    }
}

/* False when the frame pointer is that of a whole current frame, and nothing was done. */
static bool step_between_frames(struct walker *walker, enum walk_end *end) {
    struct registers space;
    const struct registers *registers = walker_registers(walker, &space);
    struct rule_cache *cache = walker->stack->sites->rules;
    uintptr_t method = 0;
    struct rule unused = {0};
    if (!rule_cache_find(cache, walker->at.pc | KEY_INTACT, &unused)) {
        struct exits exits;
        exits.count = 0;
        arch_exits_of_interpreter(&walker->stack->scratch->arch, registers, walker->vm, &method,
                                  &exits);
        if (exits.count == 0)
            rule_cache_put(cache, walker->at.pc | KEY_INTACT, &unused);
        const struct exit *exit = walker_choose_exit(walker, &exits);
        if (exit) {
            *end = leave_early(walker, method, exit->caller);
            return true;
        }
    }
    struct position caller;
    if (!walker->interrupted || !arch_leave_partial_frame(registers, walker->vm, &method, &caller))
        return false;
    *end = leave_early(walker, method, caller);
    return true;
}

enum walk_end step_interpreted(struct walker *walker) {
    const struct hotspot_layout *vm = walker->vm;
    enum walk_end end;
    if ((walker->arrival == FROM_INTERRUPT || walker->arrival == FROM_OTHER) &&
        step_between_frames(walker, &end))
        return end;

    uintptr_t live = walker->interrupted ? arch_bytecode_register(walker->interrupted) : 0;
    size_t count = 0;
    do {
        if (count++ % PREFETCHED_FRAMES == 0)
            prefetch_frames(walker);
        uintptr_t fp = walker->at.fp;
        struct method method;
        uintptr_t bytecode;
        if (!read_frame(vm, fp, &method, &bytecode)) {
            /* A collector's barrier is called before the bytecode's slot is pushed. */
            if (walker->arrival == FROM_JAVA || !is_being_entered(vm, fp, &method))
                return WALK_BAD_INTERPRETED_FRAME;
            bytecode = method.code;
        }
        end = add_frame(walker, &method, live - method.code < method.code_size ? live : bytecode);
        if (end != WALK_GOES_ON)
            return end;
        live = 0;
        walker_move(walker, arch_interpreter_caller(fp), FROM_JAVA);
    } while (walker_in_interpreter(vm, walker->at.pc) &&
             walker->stack->count < walker->stack->capacity);
    return WALK_GOES_ON;
}
