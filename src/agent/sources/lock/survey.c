#include "agent/sources/lock/survey.h"

#include "agent/recorder/emit.h"
#include "agent/sources/lock/deadlocks.h"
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
    int64_t due_ns;
    struct map deadlocks;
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

void survey_begin(const struct walk_world *world, bool has_park_hooks) {
    struct graph graph;
    survey.world = world;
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
            if (holds_anchor_sp(waiter->java_thread) == waiter->anchor_sp)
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

/* Returns the serial of a note with the stack of the node's holder, or 0. */
static uint32_t note_holder(struct graph *graph, struct node *node, int64_t deadline_ns) {
    struct node *holder = node->holder;
    if (!holder || holder->mark)
        return holder ? holder->mark : 0;
    uint32_t serial = holds_ask(holder->thread, holder->java_thread);
    holds_await(holder->thread, deadline_ns);
    graph_read(graph, node);
    return node->holder == holder ? holder->mark = serial : 0;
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
}
