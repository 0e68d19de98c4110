#include "agent/recorder/emit.h"

#include "agent/recorder/gate.h"
#include "agent/requests/request.h"
#include "agent/vm/threads.h"
#include "agent/vm/world.h"
#include "os/clock.h"

#include <errno.h>
#include <pthread.h>

enum { MAX_TEXT_BYTES = 2048 };

static struct {
    struct lanes *lanes;
    const struct walk_world *world;
    const struct plan *plan;
} target;

void emit_prepare(struct lanes *lanes, const struct walk_world *world, const struct plan *plan) {
    target.lanes = lanes;
    target.world = world;
    target.plan = plan;
}

unsigned emit_backlog(void) {
    return lanes_backlog(target.lanes);
}

bool draft_begin(struct draft *draft) {
    int saved_errno = errno;
    draft->lane = lanes_claim(target.lanes);
    if (draft->lane) {
        draft->began_ns = clock_now_ns();
        draft->sample = lane_begin(draft->lane, &draft->stack);
    } else {
        lanes_count_lost(target.lanes, 1);
    }
    errno = saved_errno;
    return draft->lane != NULL;
}

void draft_abandon(struct draft *draft) {
    int saved_errno = errno;
    /* No walk takes a millisecond: the thread was preempted then. */
    int64_t spent_ns = clock_now_ns() - draft->began_ns;
    const struct thread_record *self = threads_current();
    bool is_counted = self && self->is_own; /* With all the CPU time of the profiler's threads. */
    lane_release(draft->lane, spent_ns < NS_PER_MS && !is_counted ? spent_ns : 0);
    errno = saved_errno;
}

/* Cuts a long text between two characters. Returns the bytes that it took, with the NUL. */
static size_t copy_text(char *to, size_t room, const char *text) {
    size_t size = strnlen(text, room - 1);
    while (size > 0 && ((uint8_t)text[size] & 0xc0) == 0x80)
        size--;
    memcpy(to, text, size);
    to[size] = 0;
    return size + 1;
}

void draft_commit(struct draft *draft, const struct emission *event) {
    const struct event_type *type = event->type;
    struct sample *sample = draft->sample;
    char *payload = sample_payload_room(sample, &draft->stack);
    size_t size = event_payload_bytes(type);
    if (size > 0)
        memcpy(payload, event->payload, size);
    for (size_t i = 0; i < type->fields.count; i++) {
        const struct event_field *field = &type->fields.items[i];
        const char *text = event_value_get(field, payload).text;
        if (field->type != EVENT_FIELD_TEXT || !text)
            continue;
        /* Leaving a byte for each text that may follow. */
        size_t room = SAMPLE_PAYLOAD_BYTES - size - (type->fields.count - i - 1);
        event_value_set(field, payload, (union event_value){.text = payload + size});
        size += copy_text(payload + size, min_u64(room, MAX_TEXT_BYTES), text);
    }
    sample->event = *event;
    sample->event.payload = payload;
    sample->event.time_ns = event->time_ns ? event->time_ns : draft->began_ns;
    if (!event->context)
        sample->event.context = request_context_of(event->thread, event->virtual_thread.id);
    lane_commit(draft->lane, sample, &draft->stack, size);
    draft_abandon(draft);
}

bool emit_as_given(const struct emission *event) {
    struct draft draft;
    if (!draft_begin(&draft))
        return false;
    draft_commit(&draft, event);
    return true;
}

void emit_keep_java_frames(struct stack *stack) {
    uint32_t first = 0;
    for (; first < stack->count; first++) {
        const struct site *site = sites_site(stack->sites, stack->ids[first]);
        if (sites_function(stack->sites, site->frames[0].function)->kind == FUNCTION_JAVA)
            break;
    }
    stack->count -= first;
    for (uint32_t i = 0; first > 0 && i < stack->count; i++)
        stack->ids[i] = stack->ids[i + first];
}

struct origin {
    enum { NO_STACK, JAVA_FRAMES, FROM_CALL, FROM_SIGNAL } kind;
    struct position call;
    const ucontext_t *context;
};

static void walk(const struct origin *origin, struct stack *stack) {
    bool is_java;
    uintptr_t vm_thread = world_current_thread(&is_java);
    /* libc keeps a thread's descriptor at the top of its stack. */
    struct walk_thread thread = {is_java ? vm_thread : 0, (uintptr_t)pthread_self()};
    if (origin->kind == JAVA_FRAMES) {
        walk_java_stack(target.world, thread, stack);
        emit_keep_java_frames(stack);
    } else if (origin->kind == FROM_CALL) {
        walk_stack_from_call(target.world, origin->call, thread, stack);
    } else {
        struct registers registers;
        arch_read_registers(origin->context, &registers);
        walk_stack(target.world, &registers, thread, stack);
    }
}

/* A type that is only for its source's own use is in no list, and always has its stack. */
static bool wants_stack(const struct event_type *type) {
    for (size_t id = 0; id < SOURCE_ID_COUNT; id++) {
        for (size_t i = 0; target.plan->sources[id].stackless && i < CATALOG[id]->events.count;
             i++) {
            if (CATALOG[id]->events.items[i] == type)
                return !(target.plan->sources[id].stackless >> i & 1);
        }
    }
    return true;
}

static bool emit(const struct emission *given, const struct origin *origin) {
    struct gate_door *door = gate_enter();
    if (!door)
        return false;
    struct emission event = *given;
    event.thread = threads_current();
    struct draft draft;
    bool recorded = !(event.thread && event.thread->is_own) && draft_begin(&draft);
    if (recorded) {
        virtual_current(&event.virtual_thread);
        if (origin->kind != NO_STACK && target.world && wants_stack(event.type))
            walk(origin, &draft.stack);
        if (event.thread)
            atomic_store_explicit(&event.thread->active, true, memory_order_relaxed);
        draft_commit(&draft, &event);
    }
    gate_leave(door);
    return recorded;
}

bool emit_from_java(const struct emission *event) {
    return emit(event, &(struct origin){JAVA_FRAMES});
}

NOINLINE bool emit_from_native(const struct emission *event) {
    sigset_t signals;
    peek_unblock_faults(&signals);
    bool recorded = emit(event, &(struct origin){FROM_CALL, ARCH_CALLER_POSITION()});
    peek_restore_signals(&signals);
    return recorded;
}

bool emit_from_signal(const struct emission *event, const ucontext_t *context) {
    return emit(event, &(struct origin){FROM_SIGNAL, .context = context});
}

bool emit_without_stack(const struct emission *event) {
    return emit(event, &(struct origin){NO_STACK});
}
