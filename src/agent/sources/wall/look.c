#include "agent/sources/wall/look.h"

#include "agent/recorder/emit.h"
#include "agent/requests/request.h"
#include "agent/sources/poke.h"
#include "agent/sources/wall/waits.h"
#include "agent/vm/world.h"
#include "os/thread.h"

/* A thread that has used this much since a poke, without answering, blocks our signal. */
#define DEAF_CPU_NS (100 * NS_PER_MS)
#define SELDOM_READY 0.1
enum { WALK_ATTEMPTS = 2, MAX_LOOKS_OWED = 3, MAX_LOOKS_UNSETTLED = 8 };

const struct event_type WALL_SIGHTING = {
    .header = EVENT_SAMPLE,
    .fields =
        LIST(const struct event_field, EVENT_FIELD(struct sighting_payload, index, .name = "")),
};

static struct {
    struct roster *roster;
    const struct walk_world *world;
    uint32_t depth;
} looks;

static bool begin(struct draft *draft) {
    if (!draft_begin(draft))
        return false;
    draft->stack.capacity = looks.depth;
    return true;
}

static struct emission sighting_of(const struct member *member, uintptr_t java_thread,
                                   enum thread_state state, int64_t since_ns) {
    struct emission event = {&WALL_SIGHTING, .time_ns = since_ns, .thread = member->record,
                             .state = state};
    virtual_on(java_thread, &event.virtual_thread);
    event.context = request_context_of(member->record, event.virtual_thread.id);
    return event;
}

static void commit(struct draft *draft, struct member *member, struct emission event) {
    struct sighting_payload payload = {member->record->index};
    member->was_seen = true;
    /* The names of those that were there at the start have just been read. */
    if (event.time_ns > looks.roster->start_ns)
        atomic_store_explicit(&member->record->active, true, memory_order_relaxed);
    event.payload = &payload;
    draft_commit(draft, &event);
}

SIGNAL_SAFE void look_answer_poke(struct thread_record *record, const ucontext_t *context);

void look_answer_poke(struct thread_record *record, const ucontext_t *context) {
    struct member *member = &looks.roster->members[record->index];
    struct draft draft;
    if (member->status != MEMBER_LIVE || !begin(&draft))
        return;
    bool is_java;
    uintptr_t vm_thread = world_current_thread(&is_java);
    if (!record->vtable && vm_thread)
        record->vtable = peek_word(vm_thread);
    struct walk_thread thread = {is_java ? vm_thread : 0, (uintptr_t)pthread_self()};
    struct registers registers;
    arch_read_registers(context, &registers);
    walk_stack(looks.world, &registers, thread, &draft.stack);
    /* It may have begun to wait just as the signal was sent. */
    enum wait_kind kind = thread_wait_interrupted(context);
    enum thread_state state = member->poked_state;
    if (kind != WAIT_NONE)
        state = waits_judge(looks.world, thread.java_thread, kind, &draft.stack);
    else if (member->may_be_waking && arch_context_system_call(context).has_returned &&
             waits_is_place_of_wait(looks.world, &draft.stack))
        state = THREAD_READY;
    member->poked_state = (uint8_t)state;
    commit(&draft, member, sighting_of(member, thread.java_thread, state, member->poked_since_ns));
}

bool look_prepare(struct roster *roster, const struct walk_world *world, uint32_t depth,
                  struct error *err) {
    looks.roster = roster;
    looks.world = world;
    looks.depth = depth;
    return poke_listen(POKE_WALL, look_answer_poke, err);
}

static void walk_from_outside(const struct thread_wait *wait, uintptr_t java_thread,
                              struct stack *stack) {
    /* The kernel does not give the frame pointer. A walk that needs it before some frame has saved
     * it ends here, and goes on where the Java frames begin. */
    static const uintptr_t NOWHERE[32];
    struct walk_thread thread = {java_thread};
    if (!wait->pc) {
        walk_java_stack(looks.world, thread, stack);
        return;
    }
    struct registers registers;
    arch_registers_at((struct position){wait->pc, wait->sp, (uintptr_t)&NOWHERE[16]}, &registers);
    walk_stack(looks.world, &registers, thread, stack);
}

static enum look_result look_at_waiting(struct member *member, struct sight *sight,
                                        const struct thread_wait *wait, int64_t *cpu_ns,
                                        int64_t since_ns) {
    struct draft draft;
    if (!begin(&draft))
        return LOOK_FAILED;
    uintptr_t java_thread = member->record->vm_thread;
    struct stack *stack = &draft.stack;
    walk_from_outside(wait, java_thread, stack);
    enum thread_state state = waits_judge(looks.world, java_thread, wait->kind, stack);
    struct emission event = sighting_of(member, java_thread, state, since_ns);
    uint64_t glance = java_thread ? look_glance(&looks.world->vm, java_thread, member) : 0;
    int64_t before_ns = *cpu_ns;
    *cpu_ns = thread_cpu_ns(member->record->tid);
    uint64_t place =
        hash_mix(stack_view_of(stack->sites, stack->ids, stack->count, stack->end).hash +
                     event.context,
                 (uint64_t)event.virtual_thread.id * THREAD_STATE_COUNT + state) |
        1;
    /* Waits that are briefer than a walk would never be seen, but for this: a stack that was once
     * read intact cannot also come of reading one as it changes. */
    bool is_intact = *cpu_ns == before_ns || place == sight->known_place;
    enum look_result result = !is_intact              ? LOOK_FAILED
                              : place == sight->place ? LOOK_SAME
                                                      : LOOK_CHANGED;
    if (result == LOOK_CHANGED)
        commit(&draft, member, event);
    else
        draft_abandon(&draft);
    if (result != LOOK_FAILED) {
        sight->cpu_ns = before_ns;
        sight->place = sight->known_place = place;
        sight->was_poked = false;
        sight->glance = glance;
        sight->state = state;
    }
    return result;
}

/* Brings owed_ready_ns up to date, and ready_share: what part of its time the thread has lately
 * waited for a processor, when it could run. */
static void settle_ready_time(struct sight *sight, int tid, int64_t cpu_ns) {
    int64_t ready_ns = thread_ready_ns(tid);
    double ran = (double)(cpu_ns - sight->settled_cpu_ns);
    double waited = (double)(ready_ns - sight->settled_ready_ns);
    if (ready_ns < 0)
        waited = sight->settled_cpu_ns ? (double)sight->unsettled_ns - ran : 0;
    double share = waited > 0 && ran >= 0 ? waited / (waited + ran) : 0;
    sight->owed_ready_ns += (int64_t)(share * (double)sight->unsettled_ns);
    sight->unsettled_ns = 0;
    sight->settled_cpu_ns = cpu_ns;
    sight->settled_ready_ns = ready_ns;
    sight->ready_share = share;
}

static bool is_on_processor(int tid, int64_t *cpu_ns) {
    *cpu_ns = thread_cpu_ns(tid);
    return thread_cpu_ns(tid) != *cpu_ns;
}

/* A thread whose clock stands still may only have lost its processor to the sampler. So such looks
 * are dealt out to match the kernel's totals, and first to threads that have just been woken. */
static void judge_runnable(struct member *member, struct sight *sight, int64_t gap_ns) {
    int tid = member->record->tid;
    int64_t cpu_ns;
    bool has_processor = is_on_processor(tid, &cpu_ns);
    /* A file in /proc costs as much as the rest of a look. The thread's clock may show that it has
     * had a processor all along. */
    int64_t missing_ns = sight->unsettled_ns - (cpu_ns - sight->settled_cpu_ns);
    if (!sight->settled_cpu_ns || sight->ready_share > SELDOM_READY || missing_ns > gap_ns ||
        sight->unsettled_ns > MAX_LOOKS_UNSETTLED * gap_ns || sight->state != THREAD_RUNNING)
        settle_ready_time(sight, tid, cpu_ns);
    double share = sight->ready_share;
    /* The kernel leaves part of a wake-up out of both totals. */
    if (sight->owed_ready_ns < -MAX_LOOKS_OWED * gap_ns)
        sight->owed_ready_ns = -MAX_LOOKS_OWED * gap_ns;
    double owed_looks = (double)sight->owed_ready_ns / (double)(gap_ns > 0 ? gap_ns : 1) + share;
    sight->state =
        owed_looks > (has_processor ? MAX_LOOKS_OWED : 0.5) ? THREAD_READY : THREAD_RUNNING;
    member->may_be_waking = !has_processor;
}

static void poke(struct member *member, struct sight *sight, int64_t cpu_ns, int64_t since_ns) {
    struct draft draft;
    sight->place = 0;
    sight->was_poked = true;
    member->poked_state = (uint8_t)sight->state;
    member->poked_since_ns = since_ns;
    if (poke_send(member->record, POKE_WALL)) {
        sight->poked_at_cpu_ns = cpu_ns;
    } else if (cpu_ns - sight->poked_at_cpu_ns > DEAF_CPU_NS && begin(&draft)) {
        draft.stack.end = WALK_NOT_SAMPLED;
        commit(&draft, member, sighting_of(member, 0, sight->state, since_ns));
    }
}

static enum look_result look_at_moved(struct member *member, struct sight *sight, int64_t cpu_ns,
                                      int64_t gap_ns, int64_t since_ns) {
    int tid = member->record->tid;
    struct thread_wait wait = {WAIT_NONE};
    bool still_runs = sight->state == THREAD_RUNNING && is_on_processor(tid, &cpu_ns);
    for (int attempt = 0; !still_runs && attempt < WALK_ATTEMPTS; attempt++) {
        if (!thread_wait_read(tid, &wait))
            return LOOK_FAILED;
        if (wait.kind == WAIT_NONE || wait.kind == WAIT_PAGE)
            break;
        int64_t before_ns = cpu_ns;
        enum look_result result = look_at_waiting(member, sight, &wait, &cpu_ns, since_ns);
        if (result != LOOK_FAILED || cpu_ns == before_ns || cpu_ns < 0)
            return result;
    }
    member->may_be_waking = false;
    if (wait.kind == WAIT_PAGE)
        sight->state = THREAD_IN_IO;
    else
        judge_runnable(member, sight, gap_ns);
    sight->cpu_ns = cpu_ns;
    poke(member, sight, cpu_ns, since_ns);
    return LOOK_CHANGED;
}

enum look_result look_at(struct member *member, struct sight *sight, int64_t at_ns,
                         int64_t since_ns) {
    int64_t gap_ns = at_ns - (sight->at_ns ? sight->at_ns : since_ns);
    if (sight->was_poked)
        sight->state = member->poked_state;
    if (sight->at_ns && sight->state <= THREAD_READY) {
        sight->unsettled_ns += gap_ns;
        sight->owed_ready_ns -= sight->state == THREAD_READY ? gap_ns : 0;
    }
    sight->at_ns = at_ns;
    int64_t cpu_ns = thread_cpu_ns(member->record->tid);
    if (cpu_ns <= 0)
        return LOOK_FAILED;
    if (cpu_ns == sight->cpu_ns)
        return LOOK_UNMOVED;
    if (!member->is_unwanted)
        return look_at_moved(member, sight, cpu_ns, gap_ns, since_ns);
    /* It may be taking a name that --filter wants, or carrying a thread that has one. */
    if (virtual_id_on(member->record->vm_thread))
        member->is_carrier = true;
    atomic_store_explicit(&member->record->active, true, memory_order_relaxed);
    *sight = (struct sight){at_ns, cpu_ns, .state = THREAD_SLEEPING};
    return LOOK_UNMOVED;
}
