#include "agent/sources/wall/sampler.h"

#include "agent/sources/source.h"
#include "agent/sources/wall/look.h"
#include "agent/sources/worker.h"
#include "agent/vm/vm.h"
#include "os/thread.h"

/* What each kind of thread may cost in a second, in readings of a CPU clock. */
struct rates {
    double moving, young, still;
    double eagerly_moving; /* For SOURCE_EAGER_NS. */
};

enum {
    WALK_COST = 20,
    GLANCES_PER_S = 400000,
    LOOKS_UNTIL_STILL = 8,
    /* A thread that is not Java's offers nothing to glance at. It never counts as older than this,
     * nor as still while it runs for one part in so many of the time. */
    MAX_UNWATCHED_AGE_INTERVALS = 20,
    WORKING_RATIO = 50,
    MAX_YOUNG = 64,
    GLANCE_AHEAD = 16,
    GLANCE_BLOCK = 256,
};

static const struct rates USUAL_RATES = {100 * WALK_COST, 300 * WALK_COST, 1000, 200 * WALK_COST};
/* When `wall` was asked for by name. */
static const struct rates WANTED_RATES = {4000 * WALK_COST, 1200 * WALK_COST, 2500,
                                          4000 * WALK_COST};

#define MAX_AGE_NS (10 * NS_PER_S)
#define MAX_YOUTH_NS (100 * NS_PER_MS)
#define YOUNG_GAP_NS (2 * NS_PER_MS)
/* A thread that has lived this long gets its first look whatever the budget. */
#define MAX_UNSEEN_NS (250 * NS_PER_MS)

enum pace { PACE_NONE, PACE_NEW, PACE_YOUNG, PACE_MOVING, PACE_STILL };

/* All that a round reads of a thread that it does not look at. */
struct watch {
    uintptr_t java_thread; /* 0 when there is nothing to glance at. */
    int64_t at_ns;         /* The last look. */
    float age_ns;          /* When still, the next is due this times the patience after that. */
    float urgency;         /* What its looks would cost in a nanosecond, at a patience of 1. */
    uint32_t glance;
    _Atomic uint8_t pace;
};

struct history {
    struct sight sight;
    int64_t born_ns; /* Tells whose it is. */
    int64_t changed_ns;
    int64_t resting_until_ns;
    uint32_t same_looks;
};

struct allowance {
    double per_ns;
    double left;
};

static struct {
    struct roster *roster;
    const struct hotspot_layout *vm;
    struct watch *watches;
    struct history *histories;
    struct worker worker;
    uint64_t random;
    const struct rates *rates;
    struct allowance moving, young;
    int64_t stepped_ns;
    int64_t tick_due_ns;
    _Atomic int64_t wake_for_births_until_ns;

    uint32_t cursor;
    uint32_t rounds;
    int64_t round_began_ns;
    int64_t round_ns; /* How long the last one took. */
    double urgency;   /* The sum so far in this round. */
    float patience;

    /* From sampler_adopt to the worker. */
    uint32_t births[MAX_YOUNG];
    _Atomic uint32_t births_added, births_taken;
    uint32_t young_ones[MAX_YOUNG];
    size_t young_count;
} sampler;

static double uniform(void) {
    return (double)(hash_mix(++sampler.random, 0) >> 11) * 0x1p-53;
}

static void earn(struct allowance *allowance, int64_t elapsed_ns) {
    double most = allowance->per_ns * (double)max_u64(NS_PER_S / 2, sampler.roster->interval_ns);
    allowance->left += allowance->per_ns * (double)elapsed_ns;
    allowance->left = allowance->left < most ? allowance->left : most;
}

static int cost_of(enum look_result result) {
    return result == LOOK_UNMOVED ? 1 : WALK_COST;
}

/* NULL when the thread has ended. */
static struct history *history_of(uint32_t index) {
    const struct member *member = &sampler.roster->members[index];
    struct history *history = &sampler.histories[index];
    if (member->status != MEMBER_LIVE) {
        sampler.watches[index].pace = PACE_NONE;
        /* Threads are all reported gone and found again when the signal changes. */
        if (member->status != MEMBER_LIVE)
            return NULL;
        sampler.watches[index].pace = PACE_NEW;
    }
    if (history->born_ns != member->born_ns)
        *history = (struct history){.born_ns = member->born_ns};
    return history;
}

/* `gap_ns` is how long ago the thread was last known to be where it was. A change is put in the
 * middle of that. */
static enum look_result look(uint32_t index, struct history *history, int64_t at_ns,
                             int64_t gap_ns) {
    struct member *member = &sampler.roster->members[index];
    int64_t since_ns = member->was_seen ? at_ns - gap_ns / 2 : member->born_ns;
    /* The time that a tick stands for may be still to come. */
    since_ns = (int64_t)min_u64(since_ns, sampler.stepped_ns);
    since_ns = (int64_t)max_u64(since_ns, member->born_ns);
    int64_t cpu_before_ns = history->sight.cpu_ns;
    enum look_result result = look_at(member, &history->sight, at_ns, since_ns);
    bool worked_unseen = !member->record->vm_thread &&
                         (history->sight.cpu_ns - cpu_before_ns) * WORKING_RATIO > gap_ns;
    if (result == LOOK_CHANGED || worked_unseen || !history->changed_ns) {
        history->changed_ns = at_ns;
        history->same_looks = 0;
    } else {
        history->same_looks++;
    }
    return result;
}

static void set_pace(uint32_t index, const struct history *history, enum look_result result,
                     bool seems_old) {
    struct watch *watch = &sampler.watches[index];
    const struct sight *sight = &history->sight;
    bool waits = sight->state > THREAD_READY && result != LOOK_FAILED;
    watch->at_ns = sight->at_ns;
    watch->glance = (uint32_t)sight->glance;
    watch->java_thread =
        waits && sight->place ? sampler.roster->members[index].record->vm_thread : 0;
    /* Work takes an idle thread to another depth, which a glance sees. */
    seems_old |= (sight->state == THREAD_IDLE && watch->java_thread) ||
                 sampler.roster->members[index].is_unwanted;
    if (!waits || (!seems_old && history->same_looks < LOOKS_UNTIL_STILL)) {
        watch->pace = PACE_MOVING;
        return;
    }
    double age_ns = (double)min_u64(sight->at_ns - history->changed_ns, MAX_AGE_NS);
    age_ns = seems_old || age_ns <= 0 ? MAX_AGE_NS : age_ns;
    if (!watch->java_thread && !sampler.roster->members[index].is_unwanted)
        age_ns = (double)min_u64((uint64_t)age_ns,
                                 MAX_UNWATCHED_AGE_INTERVALS * sampler.roster->interval_ns);
    watch->age_ns = (float)(age_ns * (0.5 + uniform()));
    watch->urgency = (float)((result == LOOK_SAME ? WALK_COST : 1) / age_ns);
    watch->pace = PACE_STILL;
}

static void look_first(uint32_t index, int64_t at_ns, bool is_owed) {
    struct history *history = history_of(index);
    if (!history)
        return;
    is_owed |=
        history->born_ns == sampler.roster->start_ns || at_ns - history->born_ns >= MAX_UNSEEN_NS;
    if (!is_owed && sampler.young.left <= 0)
        return;
    sampler.young.left -= is_owed ? 0 : WALK_COST;
    history->sight.cpu_ns = 0;
    history->sight.place = 0;
    set_pace(index, history, look(index, history, at_ns, sampler.round_ns), is_owed);
}

/* `glance_gap_ns` is 0 unless a glance has shown that it moved. */
static void look_again(uint32_t index, int64_t at_ns, int64_t glance_gap_ns) {
    struct history *history = history_of(index);
    if (!history || (!glance_gap_ns && at_ns < history->resting_until_ns))
        return;
    int64_t gap_ns = at_ns - history->sight.at_ns;
    if (gap_ns <= 0)
        return;
    gap_ns = glance_gap_ns && glance_gap_ns < gap_ns ? glance_gap_ns : gap_ns;
    bool was_still = sampler.watches[index].pace == PACE_STILL;
    enum look_result result = look(index, history, at_ns, gap_ns);
    if (!was_still || glance_gap_ns || result == LOOK_CHANGED)
        sampler.moving.left -= cost_of(result);
    /* What a rare look finds must weigh as much as it is rare, so the gaps shrink only by steps. */
    history->resting_until_ns =
        result == LOOK_CHANGED && gap_ns > 2 * sampler.round_ns ? at_ns + gap_ns * 3 / 4 : 0;
    bool stays = was_still && history->same_looks > 0;
    set_pace(index, history, result, stays && history->same_looks < LOOKS_UNTIL_STILL);
}

/* With very many threads, each round glances at only one block of them in `spread`. */
static bool is_glanced(uint32_t index, uint32_t spread) {
    return spread == 1 || (index / GLANCE_BLOCK + sampler.rounds) % spread == 0;
}

static void visit(uint32_t index, int64_t at_ns, uint32_t spread) {
    const struct watch *watch = &sampler.watches[index];
    enum pace pace = atomic_load_explicit(&watch->pace, memory_order_acquire);
    if (pace == PACE_NEW)
        look_first(index, at_ns, false);
    if (pace < PACE_MOVING)
        return;
    sampler.urgency += pace == PACE_STILL ? watch->urgency : 0;
    bool is_watched = watch->java_thread && (pace == PACE_MOVING || is_glanced(index, spread));
    if (is_watched && (uint32_t)look_glance(sampler.vm, watch->java_thread,
                                            &sampler.roster->members[index]) != watch->glance)
        look_again(index, at_ns, sampler.round_ns * (pace == PACE_MOVING ? 1 : spread));
    else if (pace == PACE_MOVING ||
             (float)(at_ns - watch->at_ns) >= sampler.patience * watch->age_ns)
        look_again(index, at_ns, 0);
}

static void end_round(int64_t at_ns) {
    sampler.cursor = 0;
    sampler.rounds++;
    sampler.patience = (float)(sampler.urgency * NS_PER_S / sampler.rates->still);
    sampler.urgency = 0;
    sampler.round_ns =
        (int64_t)max_u64(at_ns - sampler.round_began_ns, sampler.roster->interval_ns);
    sampler.round_began_ns = at_ns;
}

/* Goes on round the roster, at most once, for as long as the budget lasts. */
static void go_round(int64_t at_ns) {
    uint32_t count = sampler.roster->count;
    uint32_t spread =
        1 + (uint32_t)((double)count * NS_PER_S / (double)sampler.round_ns / GLANCES_PER_S);
    size_t anchor = sampler.vm->thread_anchor.offset;
    for (uint32_t left = count; left > 0 && sampler.moving.left > 0; left--) {
        uint32_t ahead = sampler.cursor + GLANCE_AHEAD;
        if (ahead < count && sampler.watches[ahead].java_thread && is_glanced(ahead, spread))
            __builtin_prefetch((const void *)(sampler.watches[ahead].java_thread + anchor));
        visit(sampler.cursor, at_ns, spread);
        if (++sampler.cursor == count)
            end_round(at_ns);
    }
}

/* Returns when the next of them is due. */
static int64_t tend_young(int64_t now_ns) {
    for (; sampler.births_taken != sampler.births_added; sampler.births_taken++) {
        uint32_t index = sampler.births[sampler.births_taken % MAX_YOUNG];
        if (sampler.young_count < MAX_YOUNG && sampler.watches[index].pace == PACE_NEW) {
            sampler.watches[index].pace = PACE_YOUNG;
            sampler.young_ones[sampler.young_count++] = index;
        }
    }
    int64_t youth_ns = (int64_t)min_u64(2 * sampler.roster->interval_ns, MAX_YOUTH_NS);
    int64_t due_ns = INT64_MAX;
    for (size_t i = sampler.young_count; i-- > 0;) {
        uint32_t index = sampler.young_ones[i];
        struct history *history = history_of(index);
        int64_t age_ns = history ? now_ns - history->born_ns : 0;
        if (!history || age_ns >= youth_ns || sampler.young.left <= 0) {
            sampler.young_ones[i] = sampler.young_ones[--sampler.young_count];
            if (history && history->sight.at_ns)
                set_pace(index, history, LOOK_CHANGED, false);
            else if (history)
                sampler.watches[index].pace = PACE_NEW;
            continue;
        }
        if (age_ns >= YOUNG_GAP_NS / 2 && now_ns >= history->resting_until_ns) {
            sampler.young.left -=
                cost_of(look(index, history, now_ns, now_ns - history->sight.at_ns));
            history->resting_until_ns = now_ns + (int64_t)((double)age_ns * (0.25 + uniform() / 2));
        }
        due_ns =
            (int64_t)min_u64(due_ns, max_u64(history->resting_until_ns, now_ns + YOUNG_GAP_NS));
    }
    return due_ns;
}

static int64_t step(void) {
    const struct roster *roster = sampler.roster;
    /* If it had to wait for a processor, it would seldom see the thread that had it run. */
    if (!sampler.stepped_ns)
        thread_prefer_short_turns();
    int64_t now_ns = clock_now_ns();
    if (now_ns - roster->start_ns > SOURCE_EAGER_NS)
        sampler.moving.per_ns = sampler.rates->moving / NS_PER_S;
    earn(&sampler.moving, now_ns - sampler.stepped_ns);
    earn(&sampler.young, now_ns - sampler.stepped_ns);
    sampler.stepped_ns = now_ns;
    int64_t due_ns = tend_young(now_ns);
    if (now_ns < sampler.tick_due_ns) {
        sampler.young.left -= WALK_COST; /* Waking up costs as much. */
    } else {
        /* A tick stands for its interval, and falls anywhere in it: no period can fool that. */
        int64_t began_ns = now_ns - (now_ns - roster->start_ns) % roster->interval_ns;
        go_round(began_ns + roster->interval_ns / 2);
        sampler.tick_due_ns = began_ns + (int64_t)((1 + uniform()) * (double)roster->interval_ns);
    }
    due_ns = due_ns < sampler.tick_due_ns ? due_ns : sampler.tick_due_ns;
    sampler.wake_for_births_until_ns = sampler.young.left > 0 ? due_ns - YOUNG_GAP_NS : 0;
    return due_ns;
}

bool sampler_start(struct roster *roster, const struct source_run *run, struct error *err) {
    const struct plan *plan = run->plan;
    bool is_wanted = plan_wants_detail(plan, SOURCE_ID_WALL);
    memset(&sampler, 0, sizeof sampler);
    sampler.roster = roster;
    sampler.vm = &run->world->vm;
    sampler.worker = (struct worker){"ijen-wall", .step = step};
    sampler.random = (uint64_t)clock_now_ns();
    sampler.rates = is_wanted ? &WANTED_RATES : &USUAL_RATES;
    sampler.moving.per_ns = sampler.rates->eagerly_moving / NS_PER_S;
    sampler.young.per_ns = sampler.rates->young / NS_PER_S;
    sampler.round_began_ns = roster->start_ns;
    sampler.round_ns = roster->interval_ns;
    sampler.watches = roster_map_table(sizeof *sampler.watches);
    sampler.histories = roster_map_table(sizeof *sampler.histories);
    if (!sampler.watches || !sampler.histories)
        return error_errno(err, "no memory for the list of threads");
    return look_prepare(roster, run->world, plan->depth, err);
}

bool sampler_begin(struct error *err) {
    /* A program without a JVM has one thread now, and that is waiting for us. */
    if (!vm_exists())
        sampler.tick_due_ns =
            clock_now_ns() + (int64_t)((0.5 + uniform() / 2) * (double)sampler.roster->interval_ns);
    return worker_start(&sampler.worker, err);
}

void sampler_adopt(uint32_t index) {
    int64_t born_ns = sampler.roster->members[index].born_ns;
    sampler.watches[index].pace = PACE_NEW;
    if (born_ns == sampler.roster->start_ns ||
        sampler.births_added - sampler.births_taken == MAX_YOUNG)
        return;
    sampler.births[sampler.births_added % MAX_YOUNG] = index;
    sampler.births_added++;
    if (born_ns < sampler.wake_for_births_until_ns)
        worker_wake(&sampler.worker);
}

void sampler_look_again(uint32_t index) {
    sampler.watches[index].pace = PACE_NEW;
}

void sampler_stop(void) {
    if (!sampler.worker.is_running)
        return;
    worker_stop(&sampler.worker);
    for (uint32_t index = 0, count = sampler.roster->count; index < count; index++) {
        if (!sampler.roster->members[index].was_seen)
            look_first(index, clock_now_ns(), true);
    }
}

void sampler_release(void) {
    roster_unmap_table(sampler.watches, sizeof *sampler.watches);
    roster_unmap_table(sampler.histories, sizeof *sampler.histories);
    sampler.watches = NULL;
    sampler.histories = NULL;
}

size_t sampler_memory_bytes(void) {
    return sampler.roster->count * (sizeof *sampler.watches + sizeof *sampler.histories);
}
