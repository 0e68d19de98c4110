#include "agent/sources/io/tally.h"

#include "agent/recorder/emit.h"
#include "agent/requests/request.h"
#include "agent/sources/io/sums.h"
#include "agent/vm/threads.h"
#include "agent/vm/world.h"
#include "os/clock.h"
#include "unwind/fingerprint.h"

#include <sys/mman.h>

enum {
    CELLS = 2048,
    WAYS = 4,
    NO_CELL = -1,
    SLOW_CALL = -2,
    THREAD_STRIPES = 8, /* Busy threads seldom share a cell, and many do not need one each. */
    LOCK_TRIES = 200,
    /* In one period between flushes: beyond so many calls that were taken without a cell, each
     * step halves the chance of the next. A long call's chance is better, up to a point. */
    FREE_ADMISSIONS = 1024,
    ADMISSIONS_PER_STEP = 192,
    MAX_ADVANTAGE = 16,
    FEW_CELLS = 512, /* Then each has a walk in each period. */
    CHEAP_CALL_NS = 8000,
    /* Between the walks for cells in a flood, of all of them together. */
    USUAL_WALK_GAP_NS = 20000000,
    WANTED_WALK_GAP_NS = 2500000,
    EAGER_WALKS = 256, /* Until there are so many, a new cell's calls are walked more often. */
    /* Likewise beyond so many slow calls on credit, each step doubles the threshold. */
    FREE_SLOW_CALLS = 1024,
    SLOW_CALLS_PER_STEP = 32,
    BYTES_PER_SLOW_CALL = 128, /* Of the file's share, most of which is for sums and stacks. */
    MAX_STEPS = 24,
    METERED_ONE_IN = 256,
    TAIL_STEP_NS = 4,
};

struct cell {
    _Alignas(64) _Atomic uint64_t key; /* 0 when it is free. */
    atomic_bool is_locked;
    bool is_used; /* In this period. */
    uint32_t countdown;
    uint32_t stride;
    uint32_t calls;
    int64_t walked_ns;
    struct io_sums sums;
};

/* What a walk is sent with. */
struct note {
    int64_t cell;
    int64_t key;
    int64_t target;
    int64_t op;
    struct io_sums sums;
    int64_t end; /* Only the fields up to the last that is declared are copied. */
};

static const struct event_type NOTE = {
    .fields = LIST(const struct event_field, EVENT_FIELD(struct note, end, .name = "end"))};

static struct tally {
    const struct source_run *run;
    int64_t threshold_ns;
    uint64_t walk_gap_ns;
    bool is_filtered;
    /* About the least time that a thread stays in the hook outside the two readings of the clock.
     * Without it, the shortest calls read an eighth less than on the application's own clock. */
    _Atomic int64_t tail_ns;
    _Alignas(64) _Atomic uint32_t walks;
    _Atomic uint32_t admissions;
    _Atomic uint32_t cells_used;
    _Atomic int32_t slow_calls;
    _Atomic uint64_t estimated;
    struct cell cells[CELLS];
    struct fingerprint_cache frames;
    /* The recorder's: where each cell's last walk in this period was. */
    struct latest {
        uint64_t key;
        struct io_origin origin;
    } latest[CELLS];
} * tally;

/* The holder may be the thread that this handler interrupted, so it is never waited for. */
static bool lock(struct cell *cell) {
    for (size_t i = 0; i < LOCK_TRIES; i++) {
        if (!atomic_exchange_explicit(&cell->is_locked, true, memory_order_acquire))
            return true;
    }
    return false;
}

static void unlock(struct cell *cell) {
    atomic_store_explicit(&cell->is_locked, false, memory_order_release);
}

/* The locked cell that has the key `sought`, among those where `key` belongs; or NULL. */
static struct cell *take_cell(uint64_t key, uint64_t sought) {
    for (size_t way = 0; way < WAYS; way++) {
        struct cell *cell = &tally->cells[(key + way) % CELLS];
        if (cell->key != sought || !lock(cell))
            continue;
        if (cell->key == sought)
            return cell;
        unlock(cell);
    }
    return NULL;
}

static uint64_t place_of_call(const struct thread_record *thread) {
    bool is_java;
    uintptr_t vm_thread = world_current_thread(&is_java);
    uint64_t depth = (uintptr_t)pthread_self() - (uintptr_t)__builtin_frame_address(0);
    uint64_t print =
        is_java ? fingerprint_java_stack(&tally->run->world->vm, &tally->frames, vm_thread, depth)
                : 0;
    uint64_t stripe = thread ? thread->index % THREAD_STRIPES : 0;
    /* A thread that is filtered out must not take another's sums with it. */
    if (tally->is_filtered)
        stripe = hash_mix((uintptr_t)thread, (uint64_t)virtual_current_id());
    return hash_mix(print, depth << 16 ^ stripe);
}

static int steps_beyond(int64_t used, int64_t free, int64_t per_step) {
    return used < free ? 0 : (int)min_u64((uint64_t)((used - free) / per_step + 1), MAX_STEPS);
}

static int64_t thinning(void) {
    return INT64_C(1) << steps_beyond(tally->admissions, FREE_ADMISSIONS, ADMISSIONS_PER_STEP);
}

static bool is_slow(int64_t time_ns) {
    if (time_ns < tally->threshold_ns)
        return false;
    int steps = steps_beyond(tally->slow_calls, FREE_SLOW_CALLS, SLOW_CALLS_PER_STEP);
    if (steps == MAX_STEPS || thinning() > 1 ||
        (steps > 0 && time_ns >> steps < (tally->threshold_ns | CHEAP_CALL_NS)))
        return false;
    tally->slow_calls++;
    return true;
}

/* A call that has no cell. False leaves it out. */
static bool admit(struct io_sums *sums, uint64_t random) {
    uint64_t advantage = min_u64((uint64_t)sums->time_ns / CHEAP_CALL_NS + 1, MAX_ADVANTAGE);
    int64_t factor = (int64_t)max_u64((uint64_t)thinning() / advantage, 1);
    if (random % (uint64_t)factor != 0)
        return false;
    tally->admissions++;
    sums->ops *= factor;
    sums->bytes *= factor;
    sums->time_ns *= factor;
    tally->estimated += factor > 1 ? (uint64_t)factor : 0;
    return true;
}

/* The next walk is some number of calls away, and not some time, which would favour the call that
 * comes after a pause. */
static void plan_next_walk(struct cell *cell, int64_t now_ns, uint64_t random) {
    uint64_t gap_ns = tally->cells_used * tally->walk_gap_ns;
    uint64_t in_gap = cell->stride * gap_ns / max_u64((uint64_t)(now_ns - cell->walked_ns), 1);
    uint64_t most = tally->walks < EAGER_WALKS ? cell->calls / 8 : cell->calls;
    uint64_t mean = max_u64(min_u64(in_gap, most), (uint64_t)thinning());
    cell->countdown = 1 + (uint32_t)(random % (2 * min_u64(mean, 1 << MAX_STEPS) - 1));
    cell->stride = 0;
    cell->walked_ns = now_ns;
}

/* True when the call is to be walked. */
static bool count(struct note *note, int64_t now_ns) {
    uint64_t key = (uint64_t)note->key;
    uint64_t random = hash_mix(0, hash_mix(key, (uint64_t)now_ns));
    struct cell *cell = take_cell(key, key);
    if (!cell) {
        if (!admit(&note->sums, random))
            return false;
        cell = take_cell(key, 0);
        if (!cell)
            return true;
        cell->key = key;
        tally->cells_used++;
        cell->calls = cell->stride = 0;
        cell->countdown = 1;
    }
    io_sums_add(&cell->sums, &note->sums);
    cell->is_used = true;
    cell->calls += cell->calls < UINT32_MAX;
    cell->stride++;
    bool is_due = --cell->countdown == 0;
    if (is_due) {
        note->cell = cell - tally->cells;
        note->sums = cell->sums;
        cell->sums = (struct io_sums){0};
        plan_next_walk(cell, now_ns, random >> 24);
    }
    unlock(cell);
    return is_due;
}

/* The reading that only the meter makes stands in for the one at the call's start. */
static void meter(int64_t entered_ns, int64_t timed_ns) {
    int64_t now_ns = clock_now_ns();
    if (now_ns - entered_ns < CHEAP_CALL_NS)
        sources_add_cost((now_ns - entered_ns) * METERED_ONE_IN);
    /* It falls at once and rises slowly, so that cold or interrupted calls inflate no others. */
    tally->tail_ns =
        (int64_t)min_u64((uint64_t)(now_ns - timed_ns), (uint64_t)tally->tail_ns + TAIL_STEP_NS);
}

void tally_add(const struct io_call *call, int64_t ops, int64_t bytes) {
    bool is_metered = hash_mix(0, (uint64_t)call->start_ns) % METERED_ONE_IN == 0;
    int64_t entered_ns = is_metered ? clock_now_ns() : 0;
    const struct thread_record *thread = threads_current();
    if (thread && thread->is_own)
        return;
    uint64_t place = place_of_call(thread);
    int64_t now_ns = clock_now_ns();
    int64_t time_ns = now_ns - call->start_ns + tally->tail_ns;
    request_charge(thread, SUM_IO_NS, time_ns);
    uint64_t likeness = io_likeness(call->descriptor.target, call->op, ops, bytes, time_ns);
    struct note note = {NO_CELL,
                        (int64_t)(hash_mix(place, likeness) | UINT64_C(1) << 63),
                        call->descriptor.target,
                        call->op,
                        {call->start_ns, ops, bytes, time_ns}};
    if (is_slow(time_ns))
        note.cell = SLOW_CALL;
    bool is_walked = note.cell == SLOW_CALL || count(&note, now_ns);
    if (is_metered)
        meter(entered_ns, now_ns);
    if (!is_walked)
        return;
    tally->walks++;
    emit_from_native(&(struct emission){&NOTE, &note});
}

bool tally_on_sample(struct sink *sink, const struct sample *sample) {
    if (sample->event.type != &NOTE)
        return false;
    const struct note *note = sample->event.payload;
    struct io_origin origin = sums_origin(sink, sample, (uint32_t)note->target, note->op);
    if (note->cell == SLOW_CALL)
        sums_write_single(sink, &origin, &note->sums);
    else
        sums_add(sink, &origin, &note->sums);
    if (note->cell < 0) {
        kept_stack_release(origin.stack);
        return true;
    }
    struct latest *latest = &tally->latest[note->cell];
    kept_stack_release(latest->origin.stack);
    *latest = (struct latest){(uint64_t)note->key, origin};
    return true;
}

/* What came after a cell's last walk goes with that. Returns whether the cell is in use. */
static bool harvest(struct sink *sink, struct cell *cell, struct latest *latest) {
    struct io_sums rest = {0};
    bool is_used = true;
    if (lock(cell)) {
        is_used = cell->is_used;
        /* Otherwise the walk is still on its way, or was lost. */
        if (latest->key == cell->key || !is_used) {
            rest = cell->sums;
            cell->sums = (struct io_sums){0};
            cell->countdown = tally->cells_used <= FEW_CELLS ? 1 : cell->countdown;
        }
        rest.first_ns = latest->key == cell->key ? rest.first_ns : 0;
        cell->key = is_used ? cell->key : 0;
        tally->cells_used -= !is_used;
        cell->is_used = false;
        unlock(cell);
    }
    if (rest.first_ns)
        sums_add(sink, &latest->origin, &rest);
    return is_used;
}

void tally_on_flush(struct sink *sink, enum flush_kind kind) {
    for (size_t i = 0; i < CELLS; i++) {
        struct latest *latest = &tally->latest[i];
        bool is_used = tally->cells[i].key && harvest(sink, &tally->cells[i], latest);
        if (!latest->key)
            continue;
        sums_forget_ended_thread(&latest->origin);
        if (!is_used) {
            kept_stack_release(latest->origin.stack);
            *latest = (struct latest){0};
        }
    }
    tally->walks = tally->admissions = 0;
    int64_t earned = plan_bytes_per_second(tally->run->plan, SOURCE_ID_IO) / BYTES_PER_SLOW_CALL;
    if (kind == FLUSH_REGULAR)
        tally->slow_calls -= (int32_t)min_u64((uint64_t)tally->slow_calls, (uint64_t)earned);
    quality_set_total(tally->run->quality, "io_calls_estimated", (int64_t)tally->estimated);
}

bool tally_create(const struct source_run *run, struct error *err) {
    void *memory =
        mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return error_errno(err, "no memory for counting I/O");
    tally = memory;
    tally->run = run;
    tally->threshold_ns = run->plan->sources[SOURCE_ID_IO].setting;
    tally->walk_gap_ns =
        plan_wants_detail(run->plan, SOURCE_ID_IO) ? WANTED_WALK_GAP_NS : USUAL_WALK_GAP_NS;
    tally->is_filtered = run->plan->filter[0];
    return true;
}

void tally_destroy(void) {
    if (tally)
        munmap(tally, sizeof *tally);
    tally = NULL;
}

size_t tally_memory_bytes(void) {
    return sizeof *tally;
}
