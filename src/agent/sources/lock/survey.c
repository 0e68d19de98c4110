#include "agent/sources/lock/survey.h"

#include "agent/recorder/emit.h"
#include "agent/sources/lock/deadlocks.h"
#include "agent/sources/poke.h"
#include "os/thread.h"

/* A deadlock's last wait is new, so the threads are looked at only when a new wait gets this old.
 */
#define SUSPECT_NS NS_PER_S
#define POKE_PATIENCE_NS (100 * NS_PER_MS) /* For all the holders together. */
enum { MAX_TRIES = 3 };

static struct {
    const struct walk_world *world;
    bool has_park_hooks;
    bool has_adopted;
    bool can_poke;
    int64_t due_ns;
    struct map deadlocks;
    /* The holder that is being poked, above the serial for its note. */
    _Atomic uint64_t poked;
    _Atomic uint32_t answered;
} survey;

static void adopt(struct graph *graph, struct node *node) {
    struct waiter *waiter = waits_at(node->thread->index);
    for (size_t tries = 0; tries < MAX_TRIES && node->is_waiting && !waiter->is_waiting; tries++) {
        int64_t cpu_ns = thread_cpu_ns(node->thread->tid);
        graph_read(graph, node);
        if (!node->is_waiting || (node->wait.kind == LOCK_PARK && !survey.has_park_hooks))
            return;
        waiter_lock(waiter);
        if (waiter_adopt(node->thread, node->java_thread, &node->wait) &&
            thread_cpu_ns(node->thread->tid) != cpu_ns)
            waiter_end_adopted(waiter);
        waiter_unlock(waiter);
        survey.has_adopted = true;
    }
}

static void survey_on_poke(struct thread_record *thread, const ucontext_t *context) {
    uint64_t poked = survey.poked;
    struct hold_note note = {(uint32_t)poked};
    if (poked >> 32 == (uint32_t)thread->tid &&
        emit_from_signal(&(struct emission){&HOLD_NOTE, &note}, context))
        survey.answered = (uint32_t)poked;
}

void survey_start(const struct walk_world *world) {
    struct error unused; /* A running holder is then named without its stack. */
    survey.world = world;
    survey.can_poke = poke_listen(POKE_LOCK, survey_on_poke, &unused);
}

void survey_begin(bool has_park_hooks) {
    struct graph graph;
    survey.has_park_hooks = has_park_hooks;
    if (!graph_open(&graph, survey.world))
        return;
    for (size_t i = 0; i < graph.count; i++)
        adopt(&graph, &graph.nodes[i]);
    deadlocks_record(&graph, &survey.deadlocks);
    graph_close(&graph);
}

static void follow_adopted(void) {
    survey.has_adopted = false;
    for (size_t i = 0; i < waits_count(); i++) {
        struct waiter *waiter = waits_at(i);
        if (!waiter->is_waiting || !waiter->is_adopted)
            continue;
        waiter_lock(waiter);
        if (waiter->is_waiting && waiter->is_adopted) {
            if (waits_anchor_sp(waiter->java_thread) == waiter->anchor_sp)
                waiter->seen_ns = clock_now_ns();
            else
                waiter_end_adopted(waiter);
            survey.has_adopted = true;
        }
        waiter_unlock(waiter);
    }
}

static bool has_new_suspect(int64_t now_ns) {
    bool found = false;
    for (size_t i = 0; i < waits_count(); i++) {
        struct waiter *waiter = waits_at(i);
        if (!waiter->is_waiting || waiter->is_surveyed)
            continue;
        waiter_lock(waiter);
        waiter->is_surveyed = waiter->is_waiting && now_ns - waiter->wait.since_ns >= SUSPECT_NS;
        found |= waiter->is_surveyed && !waiter->wait.is_timed;
        waiter_unlock(waiter);
    }
    return found;
}

void survey_tick(void) {
    if (survey.has_adopted)
        follow_adopted();
    int64_t now_ns = clock_now_ns();
    if (now_ns < survey.due_ns)
        return;
    struct graph graph;
    if (has_new_suspect(now_ns) && graph_open(&graph, survey.world)) {
        deadlocks_record(&graph, &survey.deadlocks);
        graph_close(&graph);
    }
    /* However many threads there are, this takes a thousandth of the time at most. */
    survey.due_ns =
        now_ns + (int64_t)max_u64(SUSPECT_NS, (uint64_t)(clock_now_ns() - now_ns) * 1000);
}

/* A signal would cut a sleep short, so a holder that stands still is walked from here. */
static bool note_still_holder(const struct node *holder, const struct hold_note *note) {
    struct draft draft;
    int64_t cpu_ns = thread_cpu_ns(holder->thread->tid);
    if ((holder->java_thread && !waits_anchor_sp(holder->java_thread)) || !draft_begin(&draft))
        return false;
    struct emission event = {&HOLD_NOTE, note, .thread = holder->thread};
    walk_java_stack(survey.world, (struct walk_thread){holder->java_thread}, &draft.stack);
    virtual_on(holder->java_thread, &event.virtual_thread);
    if (thread_cpu_ns(holder->thread->tid) != cpu_ns) {
        draft_abandon(&draft);
        return false;
    }
    draft_commit(&draft, &event);
    return true;
}

static bool note_running_holder(const struct node *holder, uint32_t serial, int64_t deadline_ns) {
    survey.poked = (uint64_t)holder->thread->tid << 32 | serial;
    if (survey.can_poke && clock_now_ns() < deadline_ns && poke_send(holder->thread, POKE_LOCK)) {
        while (survey.answered != serial && clock_now_ns() < deadline_ns)
            clock_sleep_ns(50 * NS_PER_US);
    }
    survey.poked = 0;
    return survey.answered == serial;
}

/* Returns the serial of a note with the stack of the node's holder, or 0. */
static uint32_t note_holder(struct graph *graph, struct node *node, int64_t deadline_ns) {
    struct node *holder = node->holder;
    if (!holder || holder->mark)
        return holder ? holder->mark : 0;
    struct hold_note note = {waits_new_serial()};
    holder->thread->active = true;
    if (!note_still_holder(holder, &note) &&
        !note_running_holder(holder, (uint32_t)note.serial, deadline_ns))
        emit_as_given(&(struct emission){&HOLD_NOTE, &note, .thread = holder->thread});
    graph_read(graph, node);
    return node->holder == holder ? holder->mark = (uint32_t)note.serial : 0;
}

void survey_record_all(void) {
    struct graph graph;
    follow_adopted();
    if (!graph_open(&graph, survey.world))
        return;
    /* Again, so that the end of a recording tells of them too. */
    map_clear(&survey.deadlocks);
    deadlocks_record(&graph, &survey.deadlocks);
    int64_t deadline_ns = clock_now_ns() + POKE_PATIENCE_NS;
    for (size_t i = 0; i < graph.count; i++) {
        struct node *node = &graph.nodes[i];
        struct waiter *waiter = waits_at(node->thread->index);
        if (!waiter->is_waiting)
            continue;
        uint32_t hold = note_holder(&graph, node, deadline_ns);
        waiter_lock(waiter);
        if (waiter->is_waiting)
            waiter_report_so_far(waiter, waiter->wait.lock == node->wait.lock ? hold : 0);
        waiter_unlock(waiter);
    }
    graph_close(&graph);
}

void survey_free(void) {
    map_free(&survey.deadlocks);
    survey.has_adopted = false;
    survey.due_ns = 0;
    survey.answered = 0;
}
