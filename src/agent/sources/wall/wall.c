/* Wall-clock sampling of platform threads: where each one is, running or not, and what it waits
 * for. The sampler looks at the threads of the roster, and the ledger writes what it sees. */
#include "agent/sources/wall/ledger.h"
#include "agent/sources/wall/sampler.h"
#include "os/thread.h"
#include "os/thread_wait.h"

static struct roster roster;
static atomic_bool has_begun;

static bool check(const struct source_run *run, struct error *err) {
    (void)run;
    struct thread_wait wait;
    return thread_wait_read(thread_id_of(pthread_self()), &wait) ||
           error_set(err, ERR_UNSUPPORTED, "the JVM cannot read /proc/self/task; mount /proc");
}

static void release(void) {
    sampler_release();
    ledger_release();
    roster_unmap_table(roster.members, sizeof *roster.members);
    roster.members = NULL;
}

static bool start(const struct source_run *run, struct error *err) {
    roster = (struct roster){.members = roster_map_table(sizeof *roster.members),
                             .start_ns = clock_now_ns(),
                             .interval_ns = run->plan->sources[SOURCE_ID_WALL].setting};
    has_begun = false;
    if (!roster.members)
        return error_errno(err, "no memory for the list of threads");
    if (!ledger_start(&roster, run, err) || !sampler_start(&roster, run, err)) {
        release();
        return false;
    }
    quality_level(run->quality, "wall_interval_ns", roster.interval_ns);
    struct thread_wait own;
    if (thread_wait_read(thread_id_of(pthread_self()), &own) && !own.pc)
        quality_note(run->quality, "wall_native_frames",
                     "unavailable in waits: the JVM cannot read /proc/self/task/TID/syscall");
    if (thread_ready_ns(thread_id_of(pthread_self())) < 0)
        quality_note(run->quality, "wall_ready",
                     "estimated: this kernel does not count waits for a CPU (CONFIG_SCHED_INFO)");
    return true;
}

static void on_thread_found(struct thread_record *record, int64_t unseen_cpu_ns) {
    struct member *member = &roster.members[record->index];
    /* An account that is still open is this thread's own, which is being reported again. */
    uint8_t status = MEMBER_ENDED;
    if (!atomic_compare_exchange_strong(&member->status, &status, MEMBER_LIVE)) {
        while (member->status == MEMBER_CLOSING)
            clock_sleep_ns(100 * NS_PER_US);
        int64_t born_ns = has_begun ? clock_now_ns() - unseen_cpu_ns : 0;
        member->record = record;
        member->born_ns = (int64_t)max_u64(born_ns, roster.start_ns);
        member->is_unwanted = member->is_carrier = member->was_seen = false;
        member->status = MEMBER_LIVE;
    }
    roster.count = (uint32_t)max_u64(roster.count, record->index + 1);
    sampler_adopt(record->index);
}

static void on_thread_gone(struct thread_record *record) {
    struct member *member = &roster.members[record->index];
    bool is_newcomer = !member->was_seen && member->born_ns > roster.start_ns;
    int64_t cpu_ns = is_newcomer ? thread_cpu_ns(record->tid) : 0;
    member->cpu_ns = cpu_ns > 0 ? cpu_ns : 0;
    member->ended_ns = roster.stop_ns ? roster.stop_ns : clock_now_ns();
    member->status = MEMBER_ENDED;
}

static bool begin(const struct source_run *run, struct error *err) {
    (void)run;
    has_begun = true;
    return sampler_begin(err);
}

static size_t tick(void) {
    return roster.count * sizeof *roster.members + sampler_memory_bytes() + ledger_memory_bytes();
}

static void stop(void) {
    roster.stop_ns = clock_now_ns();
    sampler_stop();
}

const struct source SOURCE_WALL = {
    .id = SOURCE_ID_WALL,
    .needs_walker = true,
    .wants_exact_code = true,
    .check = check,
    .start = start,
    .on_thread_found = on_thread_found,
    .on_thread_gone = on_thread_gone,
    .begin = begin,
    .on_sample = ledger_take,
    .on_flush = ledger_flush,
    .tick = tick,
    .stop = stop,
    .release = release,
};
