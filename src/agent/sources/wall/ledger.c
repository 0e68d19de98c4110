#include "agent/sources/wall/ledger.h"

#include "agent/sources/wall/look.h"
#include "agent/sources/wall/sampler.h"
#include "agent/sources/wall/stretch.h"
#include "os/clock.h"

#include <stdlib.h>

/* A flush leaves the last interval, up to this long, to sightings that are still to come. */
#define MAX_LAG_NS (100 * NS_PER_MS)
#define MIN_IDLE_BATCH_NS (900 * NS_PER_MS)
/* A thread that lived longer was missed only because too many were born at once. */
#define TOO_BRIEF_NS (5 * NS_PER_MS)
#define BRIEF_NS NS_PER_S
enum { IDLE_DISCOUNT = 4, AGE_DISCOUNT = 8 };

/* Apart, so that no crowd of one kind starves the others. The last gets what they leave. */
enum { PURSE_IDLE, PURSE_MOVING, PURSE_ENDED, PURSE_STAYING, PURSE_COUNT };
static const double SHARES[PURSE_COUNT] = {0.2, 0.45, 0.15, 0.2};

struct sighting {
    struct emission event;
    struct kept_stack *stack;
    uint32_t index;
};

struct account {
    struct sighting stay;    /* Where it is. No thread until it has been seen. */
    int64_t booked_ns;       /* Its time up to here is written, or carried. 0 before any is. */
    struct stretch *carried; /* By state, or NULL. */
};

static struct {
    struct roster *roster;
    struct quality *quality;
    struct account *accounts;
    struct buffer sightings;
    struct purse purses[PURSE_COUNT];
    struct stretch of_ended[THREAD_STATE_COUNT];
    struct sighting of_brief; /* The last stay of the last brief thread that was seen. */
    struct kept_stack *not_sampled;
    int64_t flushed_ns;
    uint64_t random;
    int64_t merged_ns;
    int64_t unwritten_ns;
    _Atomic size_t carriers;
} ledger;

bool ledger_take(struct sink *sink, const struct sample *sample) {
    if (sample->event.type != &WALL_SIGHTING)
        return false;
    const struct sighting_payload *payload = sample->event.payload;
    struct sighting sighting = {sample->event, sink_keep_stack(sink, sample),
                                (uint32_t)payload->index};
    buffer_append(&ledger.sightings, &sighting, sizeof sighting);
    if (!ledger.not_sampled)
        ledger.not_sampled = sink_keep_stack(
            sink, &(struct sample){.sites = sample->sites, .end = WALK_NOT_SAMPLED});
    return true;
}

static int64_t booked_ns(uint32_t index) {
    return (int64_t)max_u64(ledger.accounts[index].booked_ns,
                            ledger.roster->members[index].born_ns);
}

/* Samples are counted at the middles of the intervals. */
static int64_t samples_until(int64_t time_ns) {
    const struct roster *roster = ledger.roster;
    return (time_ns - roster->start_ns + roster->interval_ns / 2) / roster->interval_ns;
}

static struct stretch cut_stay(uint32_t index, int64_t to_ns) {
    struct account *account = &ledger.accounts[index];
    int64_t from_ns = booked_ns(index);
    if (to_ns <= from_ns)
        return (struct stretch){0};
    account->booked_ns = to_ns;
    return (struct stretch){
        account->stay.event, kept_stack_retain(account->stay.stack),       from_ns, to_ns,
        to_ns - from_ns,     samples_until(to_ns) - samples_until(from_ns)};
}

static void merge(struct stretch *into, struct stretch *stretch) {
    ledger.merged_ns += into->wall_ns > 0 ? stretch->wall_ns : 0;
    stretch_merge(into, stretch, &ledger.random);
}

static int64_t worth_ns(enum thread_state state, int64_t wall_ns) {
    return state == THREAD_IDLE ? wall_ns / IDLE_DISCOUNT : wall_ns;
}

static bool write_if_worth(struct stretch *stretch, struct sink *sink, struct purse *purse,
                           int64_t bonus_ns) {
    if (stretch->wall_ns > 0 &&
        !purse_allows(purse, sink, stretch->stack,
                      worth_ns(stretch->event.state, stretch->wall_ns + bonus_ns)))
        return false;
    stretch_write(stretch, sink, purse);
    return true;
}

static void end_stay(uint32_t index, struct sink *sink, int64_t at_ns) {
    struct account *account = &ledger.accounts[index];
    struct purse *purse = &ledger.purses[PURSE_MOVING];
    struct stretch stretch = cut_stay(index, at_ns);
    if (write_if_worth(&stretch, sink, purse, 0))
        return;
    if (!account->carried) {
        account->carried = calloc(THREAD_STATE_COUNT, sizeof *account->carried);
        ledger.carriers += account->carried != NULL;
    }
    if (!account->carried) {
        stretch_write(&stretch, sink, purse);
        return;
    }
    struct stretch *carried = &account->carried[stretch.event.state];
    merge(carried, &stretch);
    write_if_worth(carried, sink, purse, 0);
}

static bool is_same(const struct sighting *a, const struct sighting *b) {
    return a->stack == b->stack && a->event.state == b->event.state &&
           a->event.virtual_thread.id == b->event.virtual_thread.id &&
           a->event.context == b->event.context;
}

static void book(struct sighting *sighting, struct sink *sink) {
    const struct member *member = &ledger.roster->members[sighting->index];
    struct account *account = &ledger.accounts[sighting->index];
    enum member_status status = member->status;
    int64_t at_ns = sighting->event.time_ns;
    if (status == MEMBER_FREE || at_ns < member->born_ns || at_ns < account->stay.event.time_ns ||
        (status == MEMBER_ENDED && at_ns > member->ended_ns)) {
        kept_stack_release(sighting->stack);
        return;
    }
    if (account->stay.event.thread && !is_same(&account->stay, sighting))
        end_stay(sighting->index, sink, at_ns);
    kept_stack_release(account->stay.stack);
    account->stay = *sighting;
}

static int earliest_first(const void *left, const void *right) {
    int64_t a = ((const struct sighting *)left)->event.time_ns;
    int64_t b = ((const struct sighting *)right)->event.time_ns;
    return (a > b) - (a < b);
}

static void book_sightings(struct sink *sink) {
    struct sighting *sightings = (void *)ledger.sightings.data;
    size_t count = ledger.sightings.size / sizeof *sightings;
    if (count > 0)
        qsort(sightings, count, sizeof *sightings, earliest_first);
    for (size_t i = 0; i < count; i++)
        book(&sightings[i], sink);
    buffer_free(&ledger.sightings);
}

static void free_carried(struct account *account) {
    ledger.carriers -= account->carried != NULL;
    free(account->carried);
    account->carried = NULL;
}

/* Returns how much of the thread's time is still unwritten, but for idle time. */
static int64_t keep_up(uint32_t index, struct sink *sink, int64_t to_ns, bool writes_all) {
    struct account *account = &ledger.accounts[index];
    int64_t unwritten_ns = 0;
    bool carries = false;
    for (size_t state = 0; account->carried && state < THREAD_STATE_COUNT; state++) {
        struct stretch *carried = &account->carried[state];
        if (writes_all)
            stretch_write(carried, sink, NULL);
        else
            carries |= !write_if_worth(carried, sink, &ledger.purses[PURSE_MOVING],
                                       (to_ns - carried->from_ns) / AGE_DISCOUNT);
        unwritten_ns += state == THREAD_IDLE ? 0 : carried->wall_ns;
    }
    if (!carries)
        free_carried(account);
    int64_t length_ns = to_ns - booked_ns(index);
    if (!account->stay.event.thread || length_ns <= 0)
        return unwritten_ns;
    bool is_idle = account->stay.event.state == THREAD_IDLE;
    struct purse *purse = &ledger.purses[is_idle ? PURSE_IDLE : PURSE_STAYING];
    if (!writes_all && ((is_idle && length_ns < MIN_IDLE_BATCH_NS) ||
                        !purse_allows(purse, sink, account->stay.stack, length_ns)))
        return unwritten_ns + (is_idle ? 0 : length_ns);
    struct stretch stretch = cut_stay(index, to_ns);
    stretch_write(&stretch, sink, writes_all ? NULL : purse);
    return unwritten_ns;
}

/* What is not worth a thread's name in the file joins that of other threads that have ended. */
static void settle(struct stretch *stretch, struct sink *sink, bool is_own_event) {
    if (is_own_event)
        stretch_write(stretch, sink, &ledger.purses[PURSE_ENDED]);
    else if (!write_if_worth(stretch, sink, &ledger.purses[PURSE_ENDED], 0))
        merge(&ledger.of_ended[stretch->event.state], stretch);
}

static void close_unseen(uint32_t index, struct sink *sink, bool keeps_name) {
    const struct member *member = &ledger.roster->members[index];
    struct sighting *stay = &ledger.accounts[index].stay;
    bool borrows = member->ended_ns - member->born_ns > TOO_BRIEF_NS && ledger.of_brief.stack;
    *stay =
        (struct sighting){{.thread = member->record, .state = THREAD_RUNNING},
                          kept_stack_retain(borrows ? ledger.of_brief.stack : ledger.not_sampled)};
    if (!borrows) {
        int64_t ran_until_ns =
            (int64_t)min_u64(booked_ns(index) + member->cpu_ns, member->ended_ns);
        struct stretch ran = cut_stay(index, ran_until_ns);
        settle(&ran, sink, keeps_name);
    }
    stay->event.state = borrows ? ledger.of_brief.event.state : THREAD_SLEEPING;
    stay->event.coarse = borrows;
    quality_add(ledger.quality, "wall_threads_unseen", 1);
}

static bool passes_filter(const struct member *member, struct sink *sink) {
    return member->is_carrier || sink_wants_thread(sink, member->record);
}

static void close_account(uint32_t index, struct sink *sink, bool is_last) {
    const struct member *member = &ledger.roster->members[index];
    struct account *account = &ledger.accounts[index];
    bool is_wanted = !member->record->is_own && passes_filter(member, sink);
    bool is_brief = member->ended_ns - member->born_ns < BRIEF_NS;
    bool keeps_name = !is_brief || member->born_ns == ledger.roster->start_ns ||
                      (is_last && member->ended_ns == ledger.roster->stop_ns);
    if (is_wanted && !account->stay.event.thread) {
        close_unseen(index, sink, keeps_name);
    } else if (is_wanted && !keeps_name) {
        kept_stack_release(ledger.of_brief.stack);
        ledger.of_brief = account->stay;
        kept_stack_retain(ledger.of_brief.stack);
    }
    for (size_t state = 0; state <= THREAD_STATE_COUNT; state++) {
        struct stretch stretch = state == THREAD_STATE_COUNT ? cut_stay(index, member->ended_ns)
                                 : account->carried          ? account->carried[state]
                                                             : (struct stretch){0};
        if (is_wanted)
            settle(&stretch, sink, keeps_name);
        stretch_clear(&stretch);
    }
    free_carried(account);
    kept_stack_release(account->stay.stack);
    *account = (struct account){0};
}

/* A thread's name, which --filter may go by, can change at any time. */
static bool follow_filter(uint32_t index, struct sink *sink, int64_t to_ns) {
    struct member *member = &ledger.roster->members[index];
    struct account *account = &ledger.accounts[index];
    bool is_wanted = passes_filter(member, sink);
    if (is_wanted && member->is_unwanted) {
        member->is_unwanted = false;
        sampler_look_again(index);
    } else if (!is_wanted) {
        member->is_unwanted = true;
        keep_up(index, sink, to_ns, true);
        kept_stack_release(account->stay.stack);
        *account = (struct account){.booked_ns = to_ns};
    }
    return is_wanted;
}

void ledger_flush(struct sink *sink, enum flush_kind kind) {
    struct roster *roster = ledger.roster;
    int64_t now_ns = clock_now_ns();
    int64_t to_ns = now_ns;
    if (kind == FLUSH_REGULAR)
        to_ns -= (int64_t)min_u64(roster->interval_ns, MAX_LAG_NS);
    if (roster->stop_ns && roster->stop_ns < to_ns)
        to_ns = roster->stop_ns;
    double spare_bytes = 0;
    for (size_t i = 0; i < PURSE_COUNT; i++)
        spare_bytes += purse_earn(&ledger.purses[i], now_ns - ledger.flushed_ns,
                                  i == PURSE_STAYING ? spare_bytes : 0);
    ledger.flushed_ns = now_ns;
    book_sightings(sink);

    int64_t unwritten_ns = 0;
    for (uint32_t index = 0, count = roster->count; index < count; index++) {
        struct member *member = &roster->members[index];
        uint8_t status = member->status;
        if (status == MEMBER_LIVE && follow_filter(index, sink, to_ns)) {
            unwritten_ns += keep_up(index, sink, to_ns, kind != FLUSH_REGULAR);
        } else if (status == MEMBER_ENDED &&
                   atomic_compare_exchange_strong(&member->status, &status, MEMBER_CLOSING)) {
            close_account(index, sink, kind == FLUSH_LAST);
            member->status = MEMBER_FREE;
        }
    }
    for (size_t state = 0; state < THREAD_STATE_COUNT; state++)
        stretch_write(&ledger.of_ended[state], sink, &ledger.purses[PURSE_ENDED]);
    quality_set_total(ledger.quality, "wall_merged_ns", ledger.merged_ns);
    quality_add(ledger.quality, "wall_unwritten_ns", unwritten_ns - ledger.unwritten_ns);
    ledger.unwritten_ns = unwritten_ns;
}

bool ledger_start(struct roster *roster, const struct source_run *run, struct error *err) {
    double bytes_per_second = (double)plan_bytes_per_second(run->plan, SOURCE_ID_WALL);
    memset(&ledger, 0, sizeof ledger);
    ledger.roster = roster;
    ledger.quality = run->quality;
    ledger.flushed_ns = roster->start_ns;
    ledger.random = hash_mix((uint64_t)roster->start_ns, 0);
    for (size_t i = 0; i < PURSE_COUNT; i++)
        ledger.purses[i] = purse_of(bytes_per_second * SHARES[i], roster->interval_ns);
    ledger.accounts = roster_map_table(sizeof *ledger.accounts);
    return ledger.accounts || error_errno(err, "no memory for the list of threads");
}

/* The last flush has closed every account. */
void ledger_release(void) {
    roster_unmap_table(ledger.accounts, sizeof *ledger.accounts);
    ledger.accounts = NULL;
}

size_t ledger_memory_bytes(void) {
    return ledger.roster->count * sizeof *ledger.accounts +
           ledger.carriers * THREAD_STATE_COUNT * sizeof(struct stretch);
}
