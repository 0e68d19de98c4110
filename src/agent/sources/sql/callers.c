#include "agent/sources/sql/callers.h"

#include "agent/recorder/emit.h"
#include "agent/vm/world.h"
#include "base/map.h"
#include "unwind/fingerprint.h"

#include <sys/mman.h>

enum {
    SLOTS = 8192,
    WAYS = 8,
    MAX_STACK_BYTES = KEPT_MAX_BYTES / 4,
    IDLE_FLUSHES = 12, /* Longer than a request holds its calls back (calls.c). */
};

struct walk_note {
    int64_t caller;
};

static const struct event_type WALK_NOTE = {
    .fields =
        LIST(const struct event_field, EVENT_FIELD(struct walk_note, caller, .name = "caller"))};

static struct callers {
    const struct walk_world *world;
    bool is_filtered;
    atomic_bool is_crowded;
    struct fingerprint_cache frames;
    _Atomic uint64_t keys[SLOTS]; /* 0 when it is free. */

    /* The recorder's. */
    uint32_t flush;
    size_t count;
    size_t stack_bytes;
    struct map by_lines; /* To a slot, plus 1. */
    struct arrival {
        struct kept_stack *stack;
        uint64_t lines;
        uint32_t used_in_flush;
        bool has_arrived;
        bool is_unwanted;
    } arrivals[SLOTS];
} * callers;

/* SLOTS when there is none. */
static size_t slot_of(uint64_t caller) {
    for (size_t way = 0; way < WAYS; way++) {
        if (callers->keys[(caller + way) % SLOTS] == caller)
            return (caller + way) % SLOTS;
    }
    return SLOTS;
}

static uint64_t enrol(uint64_t caller) {
    for (size_t way = 0; way < WAYS; way++) {
        _Atomic uint64_t *key = &callers->keys[(caller + way) % SLOTS];
        uint64_t found = *key;
        if (found == 0 && atomic_compare_exchange_strong(key, &found, caller)) {
            struct walk_note note = {(int64_t)caller};
            if (!emit_from_java(&(struct emission){&WALK_NOTE, &note}))
                *key = 0;
            return caller;
        }
        if (found == caller)
            return caller;
    }
    callers->is_crowded = true;
    return 0;
}

/* After a wait, most of a virtual thread's frames are in the heap, where only a walk finds them. */
static uint64_t print_by_walking(uintptr_t vm_thread) {
    struct draft draft;
    if (!draft_begin(&draft))
        return 0;
    walk_java_stack(callers->world, (struct walk_thread){vm_thread}, &draft.stack);
    uint64_t print =
        stack_view_of(draft.stack.sites, draft.stack.ids, draft.stack.count, draft.stack.end).hash;
    draft_abandon(&draft);
    return print;
}

uint64_t callers_identify(const struct thread_record *thread) {
    bool is_java;
    uintptr_t vm_thread = world_current_thread(&is_java);
    int64_t virtual_id = virtual_current_id();
    uint64_t depth = (uintptr_t)pthread_self() - (uintptr_t)__builtin_frame_address(0);
    uint64_t print = !is_java     ? 0
                     : virtual_id ? print_by_walking(vm_thread)
                                  : fingerprint_java_stack(&callers->world->vm, &callers->frames,
                                                           vm_thread, depth);
    if (print == 0)
        return 0;
    /* A thread that is filtered out must not take another's calls with it. */
    if (callers->is_filtered)
        print = hash_mix(print, virtual_id ? (uint64_t)virtual_id : (uintptr_t)thread);
    uint64_t caller = hash_mix(0, print) | UINT64_C(1) << 63;
    return slot_of(caller) < SLOTS ? caller : enrol(caller);
}

/* The same however the methods are compiled. Otherwise the file would get a stack again each time
 * that any of them is. */
static uint64_t lines_of(const struct sample *sample) {
    uint64_t hash = (uintptr_t)sample->sites;
    for (uint32_t i = 0; i < sample->id_count; i++) {
        const struct site *site = sites_site(sample->sites, sample->ids[i]);
        for (size_t k = 0; k < site->count; k++)
            hash = hash_mix(hash, (uint64_t)site->frames[k].function << 16 | site->frames[k].line);
    }
    return hash;
}

static size_t bytes_of_stack(const struct kept_stack *stack) {
    return stack ? stack->capacity * sizeof *stack->ids : 0;
}

/* Whether it is the first with such lines. */
static bool index_lines(size_t slot) {
    const struct arrival *arrival = &callers->arrivals[slot];
    return arrival->stack && !map_get(&callers->by_lines, arrival->lines) &&
           map_put(&callers->by_lines, arrival->lines, (uint32_t)slot + 1);
}

bool callers_on_sample(struct sink *sink, const struct sample *sample) {
    if (sample->event.type != &WALK_NOTE)
        return false;
    size_t slot = slot_of((uint64_t)((const struct walk_note *)sample->event.payload)->caller);
    if (slot == SLOTS || callers->arrivals[slot].has_arrived)
        return true;
    struct arrival *arrival = &callers->arrivals[slot];
    *arrival = (struct arrival){NULL, lines_of(sample), callers->flush, true,
                                !sink_wants_event(sink, &sample->event)};
    uint32_t alike = map_get(&callers->by_lines, arrival->lines);
    if (alike)
        arrival->stack = kept_stack_retain(callers->arrivals[alike - 1].stack);
    else if (callers->stack_bytes < MAX_STACK_BYTES)
        arrival->stack = sink_keep_stack(sink, sample);
    callers->stack_bytes += index_lines(slot) ? bytes_of_stack(arrival->stack) : 0;
    callers->count++;
    return true;
}

enum caller_state callers_find(uint64_t caller, struct kept_stack **stack) {
    size_t slot = caller ? slot_of(caller) : SLOTS;
    *stack = NULL;
    if (slot == SLOTS)
        return CALLER_FORGOTTEN;
    struct arrival *arrival = &callers->arrivals[slot];
    if (!arrival->has_arrived)
        return CALLER_ON_ITS_WAY;
    arrival->used_in_flush = callers->flush;
    *stack = arrival->stack;
    return arrival->is_unwanted ? CALLER_UNWANTED : CALLER_KNOWN;
}

void callers_review(void) {
    callers->flush++;
    if (!atomic_exchange(&callers->is_crowded, false) && callers->count < SLOTS / 4 &&
        callers->stack_bytes < MAX_STACK_BYTES / 2)
        return;
    map_clear(&callers->by_lines);
    callers->stack_bytes = 0;
    for (size_t slot = 0; slot < SLOTS; slot++) {
        struct arrival *arrival = &callers->arrivals[slot];
        if (arrival->has_arrived && callers->flush - arrival->used_in_flush > IDLE_FLUSHES) {
            kept_stack_release(arrival->stack);
            *arrival = (struct arrival){0};
            callers->keys[slot] = 0;
            callers->count--;
        }
        callers->stack_bytes += index_lines(slot) ? bytes_of_stack(arrival->stack) : 0;
    }
}

bool callers_open(const struct source_run *run, struct error *err) {
    void *memory =
        mmap(NULL, sizeof *callers, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return error_errno(err, "no memory for the stacks of SQL statements");
    callers = memory;
    /* Frameworks put dozens of frames between the application's code and the driver. */
    callers->frames.is_deep = true;
    callers->world = run->world;
    callers->is_filtered = run->plan->filter[0];
    return true;
}

void callers_close(void) {
    if (!callers)
        return;
    map_free(&callers->by_lines);
    munmap(callers, sizeof *callers);
    callers = NULL;
}

size_t callers_memory_bytes(void) {
    return callers->count ? sizeof *callers : 0;
}
