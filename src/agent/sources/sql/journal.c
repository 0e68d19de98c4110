#include "agent/sources/sql/journal.h"

#include "agent/requests/handle.h"
#include "agent/sources/sql/callers.h"
#include "agent/sources/sql/calls.h"
#include "agent/sources/sql/texts.h"
#include "os/clock.h"

#define MIN_PERIOD_NS (900 * NS_PER_MS)
#define MAX_PERIOD_NS (60 * NS_PER_S)
#define SUMS_SHARE 0.4

enum {
    EVENT_BYTES = 40,
    BURST_SECONDS = 400,
    MAX_HELD = 8192,
    MAX_HELD_BY_THREAD = 256,
};

/* The part of the credit that must be left for a request's calls to be written as its own. So as it
 * runs out, it goes to ever slower ones. */
static const struct {
    int64_t below_ns;
    double reserve;
} RESERVES[] = {{NS_PER_MS, 0.4},
                {8 * NS_PER_MS, 0.3},
                {64 * NS_PER_MS, 0.2},
                {512 * NS_PER_MS, 0.1},
                {INT64_MAX, 0}};

static struct journal {
    struct quality *quality;
    double bytes_per_ns;
    double burst_bytes;
    double credit;
    int64_t earned_until_ns;
    int64_t due_ns;
    int64_t calls_without_stack;
    struct sql_table held; /* Sums of no single request. Each has a reference to its stack. */
    _Atomic size_t memory_bytes;

    /* Of the flush that is under way. */
    struct sink *sink;
    bool may_wait;
    uint64_t judged_request;
    bool is_affordable;
} journal;

static struct kept_stack *stack_of(const struct sql_sum *sum) {
    return (struct kept_stack *)(uintptr_t)sum->key.caller;
}

static void write_sum(const struct sql_sum *sum) {
    struct sql_payload payload = {texts_at(sum->key.text), sum->sums};
    struct emission event = {sum->key.is_connection ? &CONNECTION_WAITS : &SQL_CALLS,
                             &payload,
                             sum->first_ns,
                             .thread = sum->key.thread,
                             .context = sum->key.context,
                             .is_exact = true};
    sink_write(journal.sink, &event, stack_of(sum));
}

static void write_held(int64_t now_ns) {
    for (size_t i = 0; i < journal.held.count; i++) {
        write_sum(&journal.held.items[i]);
        kept_stack_release(stack_of(&journal.held.items[i]));
    }
    double period_ns =
        (double)journal.held.count * EVENT_BYTES / (journal.bytes_per_ns * SUMS_SHARE);
    journal.due_ns =
        now_ns + (int64_t)min_u64(max_u64((uint64_t)period_ns, MIN_PERIOD_NS), MAX_PERIOD_NS);
    sql_table_free(&journal.held);
}

static void hold(struct sql_sum sum) {
    if (journal.held.count == MAX_HELD)
        write_held(clock_now_ns());
    size_t before = journal.held.count;
    bool is_held = sql_table_add(&journal.held, &sum, before < MAX_HELD_BY_THREAD);
    sum.key.thread = NULL;
    if (!is_held && !sql_table_add(&journal.held, &sum, true))
        write_sum(&sum);
    if (journal.held.count > before)
        kept_stack_retain(stack_of(&sum));
}

/* A request's sums come in a row. Once one is written, so are those after it. */
static bool is_affordable(const struct sql_sum *sum) {
    size_t row = 0;
    while (sum->sums.time_ns >= RESERVES[row].below_ns)
        row++;
    double reserve = sum->sums.errors ? RESERVES[row].reserve / 2 : RESERVES[row].reserve;
    journal.is_affordable &= journal.judged_request == sum->key.context;
    journal.is_affordable |= journal.credit > reserve * journal.burst_bytes;
    journal.judged_request = sum->key.context;
    return journal.is_affordable;
}

static bool take(void *context, const struct sql_sum *given) {
    (void)context;
    struct kept_stack *stack;
    enum caller_state state = callers_find(given->key.caller, &stack);
    if (state == CALLER_UNWANTED || (state == CALLER_ON_ITS_WAY && journal.may_wait))
        return state == CALLER_UNWANTED;
    struct sql_sum sum = *given;
    sum.key.caller = (uintptr_t)stack;
    journal.calls_without_stack += stack ? 0 : sum.sums.calls;
    if (handle_serial(sum.key.context) && is_affordable(&sum)) {
        journal.credit -= EVENT_BYTES;
        write_sum(&sum);
        return true;
    }
    sum.key.context = handle_endpoint(sum.key.context);
    sum.key.thread = sum.key.context ? NULL : sum.key.thread;
    hold(sum);
    return true;
}

static void note_limits(void) {
    if (journal.calls_without_stack)
        quality_set_total(journal.quality, "sql_calls_without_stack", journal.calls_without_stack);
    if (texts_ran_short())
        quality_note(journal.quality, "sql",
                     "there are too many different statements, so later ones have ? for the digits "
                     "in their names, or are summed as " SQL_OTHER);
    if (calls_lost())
        quality_note(journal.quality, "warning",
                     "memory ran out, and some SQL statements are missing from the totals");
}

void journal_flush(struct sink *sink, enum flush_kind kind) {
    int64_t now_ns = clock_now_ns();
    double earned =
        journal.bytes_per_ns * (1 - SUMS_SHARE) * (double)(now_ns - journal.earned_until_ns);
    journal.credit += earned;
    journal.credit = journal.credit < journal.burst_bytes ? journal.credit : journal.burst_bytes;
    journal.earned_until_ns = now_ns;
    journal.sink = sink;
    journal.may_wait = kind == FLUSH_REGULAR;
    calls_harvest(take, NULL);
    journal.memory_bytes = sql_table_bytes(&journal.held);
    if (kind != FLUSH_REGULAR || now_ns >= journal.due_ns)
        write_held(now_ns);
    for (size_t i = 0; i < journal.held.count; i++)
        sql_sum_forget_ended_thread(&journal.held.items[i]);
    callers_review();
    note_limits();
}

void journal_open(const struct source_run *run) {
    double bytes_per_second = (double)plan_bytes_per_second(run->plan, SOURCE_ID_SQL);
    double burst_bytes = bytes_per_second * (1 - SUMS_SHARE) * BURST_SECONDS;
    journal = (struct journal){run->quality, bytes_per_second / NS_PER_S, burst_bytes, burst_bytes,
                               clock_now_ns()};
}

void journal_close(void) {
    sql_table_free(&journal.held);
}

size_t journal_memory_bytes(void) {
    return journal.memory_bytes;
}
