#include "agent/sources/io/sums.h"

#include "base/map.h"
#include "os/clock.h"

#include <stdlib.h>

#define MAX_HOLD_NS (10 * NS_PER_S)

enum {
    MAX_GROUPS = 4096,
    MAX_GROUPS_BY_THREAD = 96,
    /* Credit is in bytes of the file, by these estimates. */
    EVENT_BYTES = 28,
    FRAME_BYTES = 12,
    BURST_BYTES = 256 << 10,
    STACK_MARKS = 1 << 14,
    /* A new stack with less than either is not worth an overdraft. */
    NOTABLE_OPS = 8,
    NOTABLE_NS = 1000000,
    MAX_BLENDS = 128,
    BLENDS_OF_A_KIND = 16,
};

struct group {
    uint64_t key;
    struct io_origin origin;
    struct io_sums sums;
};

static struct held {
    const struct source_run *run;
    int64_t credit;
    int64_t earned_until_ns;
    uint64_t draws;
    uint32_t chunk;
    uint16_t written_stacks[STACK_MARKS]; /* Some bits of their hashes. */
    struct map by_key;                    /* To an index, plus 1. */
    size_t count;
    struct group groups[MAX_GROUPS]; /* The oldest first. */
    size_t blend_count;
    int64_t blends_due_ns;
    struct group blends[MAX_BLENDS]; /* Sums over stacks. */
} * held;

static bool starts_with(struct bytes text, const char *prefix) {
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

/* Whether it is JFR that called the JDK's I/O classes. */
static bool is_recorders(const struct sample *sample) {
    for (uint32_t i = 0; i < sample->id_count; i++) {
        const struct site *site = sites_site(sample->sites, sample->ids[i]);
        for (size_t k = 0; k < site->count; k++) {
            const struct function *function =
                sites_function(sample->sites, site->frames[k].function);
            struct bytes class = function_text(function, TEXT_OWNER);
            if (function->kind != FUNCTION_JAVA)
                continue;
            if (starts_with(class, "jdk/jfr/internal/") &&
                !starts_with(class, "jdk/jfr/internal/consumer/"))
                return true;
            if (!starts_with(class, "java/") && !starts_with(class, "sun/") &&
                !starts_with(class, "jdk/"))
                return false;
        }
    }
    return false;
}

struct io_origin sums_origin(struct sink *sink, const struct sample *sample, uint32_t target,
                             enum io_op op) {
    if (!sink_wants_event(sink, &sample->event) || is_recorders(sample))
        return (struct io_origin){0};
    return (struct io_origin){
        sink_keep_stack(sink, sample), sample->event.thread, sample->event.context, target, op,
        sample->event.virtual_thread};
}

void sums_forget_ended_thread(struct io_origin *origin) {
    if (origin->thread && origin->thread->has_ended)
        origin->thread = NULL;
}

static bool is_new(const struct kept_stack *stack) {
    return stack && held->written_stacks[stack->view.hash % STACK_MARKS] != stack->view.hash >> 48;
}

/* How far the credit may fall for it. Loading classes makes thousands of stacks that are each seen
 * once, and those must not use up what the rest needs. */
static int64_t least_credit(const struct io_origin *origin, const struct io_sums *sums,
                            bool cannot_wait) {
    if (is_new(origin->stack) && sums->ops < NOTABLE_OPS && sums->time_ns < NOTABLE_NS)
        return BURST_BYTES / 4;
    return cannot_wait ? -BURST_BYTES : 0;
}

static bool is_affordable(const struct io_origin *origin, const struct io_sums *sums) {
    return held->credit > least_credit(origin, sums, true);
}

static void write_event(struct sink *sink, const struct event_type *type,
                        const struct io_origin *origin, const struct io_sums *sums, bool is_exact) {
    char room[TARGET_NAME_BYTES];
    struct io_payload payload = {.ops = sums->ops, .bytes = sums->bytes, .time_ns = sums->time_ns};
    io_describe(origin->target, origin->op, &payload, room);
    struct emission event = {type,
                             &payload,
                             sums->first_ns,
                             type == &IO_OPERATION ? sums->time_ns : 0,
                             origin->thread,
                             origin->context,
                             .virtual_thread = origin->virtual_thread,
                             .is_exact = is_exact};
    if (is_exact && is_new(origin->stack)) {
        const struct stack_view *view = &origin->stack->view;
        held->written_stacks[view->hash % STACK_MARKS] = (uint16_t)(view->hash >> 48);
        held->credit -= (int64_t)view->count * FRAME_BYTES;
    }
    held->credit -= is_exact ? EVENT_BYTES : 0;
    held->credit = held->credit > -BURST_BYTES ? held->credit : -BURST_BYTES;
    sink_write(sink, &event, origin->stack);
}

static struct group new_group(uint64_t key, const struct io_origin *origin,
                              const struct io_sums *sums) {
    kept_stack_retain(origin->stack);
    return (struct group){key, *origin, *sums};
}

/* Of all the origins that a group has had, one stands for it, drawn by their time. */
static void join(struct group *group, const struct io_origin *origin, const struct io_sums *sums) {
    io_sums_add(&group->sums, sums);
    if (hash_mix(++held->draws, group->key) % (uint64_t)(group->sums.time_ns + 1) >=
        (uint64_t)sums->time_ns)
        return;
    kept_stack_retain(origin->stack);
    kept_stack_release(group->origin.stack);
    group->origin = *origin;
}

/* Adds it to one of a few sums for calls of about its size and time. False when there is no room.
 */
static bool blend(const struct io_origin *origin, const struct io_sums *sums) {
    int64_t ops = sums->ops > 0 ? sums->ops : 1;
    uint64_t kind =
        io_likeness(origin->target, origin->op, sums->ops, sums->bytes / ops, sums->time_ns / ops);
    size_t alike = 0;
    struct group *lightest = NULL;
    for (struct group *group = held->blends; group < held->blends + held->blend_count; group++) {
        if (group->key != kind)
            continue;
        alike++;
        lightest = lightest && lightest->sums.time_ns <= group->sums.time_ns ? lightest : group;
    }
    /* The later half of the room is for kinds that have none yet. */
    if (alike < BLENDS_OF_A_KIND && held->blend_count < (alike ? MAX_BLENDS / 2 : MAX_BLENDS))
        held->blends[held->blend_count++] = new_group(kind, origin, sums);
    else if (lightest)
        join(lightest, origin, sums);
    else
        return false;
    return true;
}

static void write_sum(struct sink *sink, const struct io_origin *origin,
                      const struct io_sums *sums) {
    bool is_exact = is_affordable(origin, sums);
    if (is_exact || !blend(origin, sums))
        write_event(sink, &IO_SUMMARY, origin, sums, is_exact);
}

void sums_write_single(struct sink *sink, const struct io_origin *origin,
                       const struct io_sums *sums) {
    if (origin->target && is_affordable(origin, sums))
        write_event(sink, &IO_OPERATION, origin, sums, true);
    else
        sums_add(sink, origin, sums);
}

void sums_add(struct sink *sink, const struct io_origin *origin, const struct io_sums *sums) {
    if (!origin->target)
        return;
    uint64_t shared =
        hash_mix((uintptr_t)origin->stack, (uint64_t)origin->target << 8 | origin->op);
    uint64_t thread =
        origin->virtual_thread.id ? (uint64_t)origin->virtual_thread.id : (uintptr_t)origin->thread;
    uint64_t key = hash_mix(hash_mix(shared, thread), origin->context);
    uint32_t found = map_get(&held->by_key, key);
    if (!found && (held->count >= MAX_GROUPS_BY_THREAD || held->credit < BURST_BYTES / 4))
        found = map_get(&held->by_key, key = shared);
    if (found)
        join(&held->groups[found - 1], origin, sums);
    else if (held->count < MAX_GROUPS && map_put(&held->by_key, key, (uint32_t)held->count + 1))
        held->groups[held->count++] = new_group(key, origin, sums);
    else
        write_sum(sink, origin, sums);
}

static void flush_blends(struct sink *sink, bool is_due) {
    for (struct group *group = held->blends; group < held->blends + held->blend_count; group++) {
        if (is_due) {
            write_event(sink, &IO_SUMMARY, &group->origin, &group->sums, true);
            kept_stack_release(group->origin.stack);
        }
        sums_forget_ended_thread(&group->origin);
    }
    held->blend_count = is_due ? 0 : held->blend_count;
}

static void earn(int64_t now_ns) {
    held->credit += plan_bytes_per_second(held->run->plan, SOURCE_ID_IO) *
                    ((now_ns - held->earned_until_ns) / NS_PER_MS) / 1000;
    held->credit = held->credit < BURST_BYTES ? held->credit : BURST_BYTES;
    held->earned_until_ns = now_ns;
}

void sums_flush(struct sink *sink, enum flush_kind kind) {
    int64_t now_ns = clock_now_ns();
    earn(now_ns);
    if (held->chunk != sink_chunk(sink))
        memset(held->written_stacks, 0, sizeof held->written_stacks);
    held->chunk = sink_chunk(sink);
    size_t kept = 0;
    map_clear(&held->by_key);
    for (size_t i = 0; i < held->count; i++) {
        struct group group = held->groups[i];
        bool may_wait = kind == FLUSH_REGULAR && now_ns - group.sums.first_ns < MAX_HOLD_NS;
        if (may_wait && held->credit <= least_credit(&group.origin, &group.sums, false) &&
            map_put(&held->by_key, group.key, (uint32_t)kept + 1)) {
            sums_forget_ended_thread(&group.origin);
            held->groups[kept++] = group;
        } else {
            write_sum(sink, &group.origin, &group.sums);
            kept_stack_release(group.origin.stack);
        }
    }
    held->count = kept;
    bool is_due = kind != FLUSH_REGULAR || now_ns >= held->blends_due_ns;
    flush_blends(sink, is_due);
    held->blends_due_ns = is_due ? now_ns + MAX_HOLD_NS : held->blends_due_ns;
}

bool sums_create(const struct source_run *run, struct error *err) {
    held = calloc(1, sizeof *held);
    if (!held)
        return error_errno(err, "no memory for summing I/O");
    held->run = run;
    held->credit = BURST_BYTES;
    held->earned_until_ns = clock_now_ns();
    return true;
}

void sums_destroy(void) {
    if (held)
        map_free(&held->by_key);
    free(held);
    held = NULL;
}

size_t sums_memory_bytes(void) {
    return sizeof *held;
}
