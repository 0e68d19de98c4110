#include "agent/sources/operations/lasting.h"

#include "agent/recorder/emit.h"
#include "agent/recorder/gate.h"
#include "agent/vm/threads.h"
#include "agent/vm/vm.h"
#include "os/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum { SLOTS = 4096, OUTCOME_BYTES = 24 };

struct slot {
    uint64_t handle; /* 0 when it is free. */
    uint32_t next_free;
    /* A summed one frees its slot as it ends. A single one waits for its stack and for a flush. */
    enum { SUMMED, AWAITS_STACK, HAS_STACK, FILTERED_OUT } form;
    bool has_ended;
    bool thread_is_gone;
    char target[TALLY_TARGET_BYTES];
    char outcome[OUTCOME_BYTES];
    int64_t amount;
    struct emission event;
    struct kept_stack *stack;
};

struct lasting_state {
    pthread_mutex_t lock;
    uint32_t used;       /* No slot beyond has been touched. */
    uint32_t first_free; /* Plus 1. */
    struct slot slots[SLOTS];
};

struct beginning {
    int64_t owner;
    int64_t handle;
};

static const struct event_type BEGINNING = {
    .header = EVENT_INSTANT,
    .fields = LIST(const struct event_field, EVENT_FIELD(struct beginning, owner),
                   EVENT_FIELD(struct beginning, handle)),
};

static _Atomic uint64_t serial;

bool lasting_start(struct lasting *lasting, const struct source_run *run, struct error *err) {
    struct lasting_state *state = calloc(1, sizeof *state);
    if (!state)
        return error_set(err, ERR_LIMIT, "out of memory");
    if (!tally_start(&lasting->tally, err)) {
        free(state);
        return false;
    }
    pthread_mutex_init(&state->lock, NULL);
    lasting->quality = run->quality;
    lasting->state = state;
    return true;
}

size_t lasting_tick(const struct lasting *lasting) {
    pthread_mutex_lock(&lasting->state->lock);
    size_t bytes = lasting->state->used * sizeof(struct slot);
    pthread_mutex_unlock(&lasting->state->lock);
    return bytes + tally_state_bytes();
}

void lasting_stop(struct lasting *lasting) {
    struct error ignored;
    JNIEnv *jni = vm_jni();
    jclass class = vm_is_alive() ? probes_hook_class(lasting->probes, &ignored) : NULL;
    jfieldID all =
        class ? (*jni)->GetStaticFieldID(jni, class, "all", "Ljava/lang/ijen$Lasting;") : NULL;
    if (all)
        (*jni)->SetStaticObjectField(jni, class, all, NULL);
}

void lasting_release(struct lasting *lasting) {
    free(atomic_exchange(&lasting->state, NULL));
    tally_release(&lasting->tally);
}

static struct slot *take_slot(struct lasting_state *state) {
    if (state->first_free == 0)
        return state->used < SLOTS ? &state->slots[state->used++] : NULL;
    struct slot *slot = &state->slots[state->first_free - 1];
    state->first_free = slot->next_free;
    return slot;
}

static void free_slot(struct lasting_state *state, struct slot *slot) {
    slot->handle = 0;
    slot->next_free = state->first_free;
    state->first_free = (uint32_t)(slot - state->slots) + 1;
}

static uint64_t fill_slot(struct lasting *lasting, struct slot *slot, const char *target) {
    uint64_t handle = ++serial * SLOTS + (uint64_t)(slot - lasting->state->slots);
    *slot = (struct slot){handle, .event = {lasting->tally.single, .time_ns = clock_now_ns(),
                                            .thread = threads_current(), .is_exact = true}};
    tally_copy_target(slot->target, target);
    struct beginning beginning = {(int64_t)(uintptr_t)lasting, (int64_t)handle};
    if (tally_has_room(&lasting->tally) &&
        emit_from_java(&(struct emission){&BEGINNING, &beginning}))
        slot->form = AWAITS_STACK;
    return handle;
}

/* Inside the gate and the lock, unless the result is NULL. */
static struct gate_door *enter(struct lasting *lasting) {
    struct gate_door *door = gate_enter();
    if (door && !lasting->state) {
        gate_leave(door);
        return NULL;
    }
    if (door)
        pthread_mutex_lock(&lasting->state->lock);
    return door;
}

static void leave(struct lasting *lasting, struct gate_door *door) {
    pthread_mutex_unlock(&lasting->state->lock);
    gate_leave(door);
}

uint64_t lasting_begin(struct lasting *lasting, const char *target) {
    struct gate_door *door = enter(lasting);
    if (!door)
        return 0;
    struct slot *slot = take_slot(lasting->state);
    uint64_t handle = slot ? fill_slot(lasting, slot, target) : 0;
    if (!slot)
        tally_sum(&lasting->tally,
                  &(struct operation){NULL, target, "not followed", clock_now_ns()});
    leave(lasting, door);
    return handle;
}

static struct slot *slot_of(struct lasting_state *state, uint64_t handle) {
    struct slot *slot = &state->slots[handle % SLOTS];
    return handle && slot->handle == handle ? slot : NULL;
}

void lasting_add_one(struct lasting *lasting, uint64_t handle) {
    struct gate_door *door = enter(lasting);
    if (!door)
        return;
    struct slot *slot = slot_of(lasting->state, handle);
    if (slot)
        slot->amount++;
    leave(lasting, door);
}

static void end_slot(struct lasting *lasting, struct slot *slot, const char *outcome,
                     bool is_at_its_site) {
    slot->has_ended = true;
    slot->event.duration_ns = clock_now_ns() - slot->event.time_ns;
    snprintf(slot->outcome, sizeof slot->outcome, "%s", outcome);
    if (slot->form != SUMMED)
        return;
    tally_sum(&lasting->tally,
              &(struct operation){NULL, slot->target, outcome, slot->event.time_ns,
                                  slot->event.duration_ns, slot->amount,
                                  is_at_its_site ? CALLER_IS_JAVA : CALLER_IS_STRANGER});
    free_slot(lasting->state, slot);
}

void lasting_end(struct lasting *lasting, uint64_t handle, const char *outcome,
                 bool is_at_its_site) {
    struct gate_door *door = enter(lasting);
    if (!door)
        return;
    struct slot *slot = slot_of(lasting->state, handle);
    if (slot && !slot->has_ended)
        end_slot(lasting, slot, outcome, is_at_its_site);
    leave(lasting, door);
}

void lasting_on_thread_gone(struct lasting *lasting, const struct thread_record *thread) {
    struct lasting_state *state = lasting->state;
    pthread_mutex_lock(&state->lock);
    for (struct slot *slot = state->slots; slot < state->slots + state->used; slot++)
        slot->thread_is_gone |= slot->handle && slot->event.thread == thread;
    pthread_mutex_unlock(&state->lock);
}

bool lasting_on_sample(struct lasting *lasting, struct sink *sink, const struct sample *sample) {
    const struct beginning *beginning = sample->event.payload;
    if (sample->event.type != &BEGINNING || beginning->owner != (int64_t)(uintptr_t)lasting)
        return tally_take(&lasting->tally, sink, sample);
    bool is_wanted = sink_wants_event(sink, &sample->event);
    struct kept_stack *stack = sink_keep_stack(sink, sample);
    pthread_mutex_lock(&lasting->state->lock);
    struct slot *slot = slot_of(lasting->state, (uint64_t)beginning->handle);
    slot->form = is_wanted ? HAS_STACK : FILTERED_OUT;
    slot->stack = stack;
    slot->event.context = sample->event.context;
    slot->event.virtual_thread = sample->event.virtual_thread;
    pthread_mutex_unlock(&lasting->state->lock);
    return true;
}

static void write_single(struct lasting *lasting, struct sink *sink, struct slot *slot) {
    struct operation_payload payload = {NULL, slot->target, slot->outcome,
                                        1,    slot->amount, slot->event.duration_ns};
    struct emission event = slot->event;
    event.payload = &payload;
    tally_remember(&lasting->tally, &event, slot->stack);
    if (slot->form == HAS_STACK)
        sink_write(sink, &event, slot->stack);
    kept_stack_release(slot->stack);
}

/* False past the last slot. `done` gets a handle only if it is to be written. */
static bool review(struct lasting *lasting, uint32_t index, bool is_last, struct slot *done) {
    struct lasting_state *state = lasting->state;
    struct slot *slot = &state->slots[index];
    done->handle = 0;
    pthread_mutex_lock(&state->lock);
    bool exists = index < state->used;
    if (exists && slot->handle && is_last && !slot->has_ended)
        end_slot(lasting, slot, lasting->unfinished, false);
    if (exists && slot->handle && slot->has_ended && slot->form != AWAITS_STACK) {
        *done = *slot;
        free_slot(state, slot);
    } else if (exists && slot->thread_is_gone) {
        slot->event.thread = NULL; /* Its record will not last. */
    }
    pthread_mutex_unlock(&state->lock);
    return exists;
}

void lasting_on_flush(struct lasting *lasting, struct sink *sink, enum flush_kind kind) {
    struct slot done;
    for (uint32_t i = 0; i < SLOTS && review(lasting, i, kind == FLUSH_LAST, &done); i++) {
        if (done.handle)
            write_single(lasting, sink, &done);
    }
    tally_flush(&lasting->tally, sink);
}
