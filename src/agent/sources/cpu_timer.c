#include "agent/sources/cpu_timer.h"

#include "base/hash.h"
#include "os/thread.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Each perf event takes a descriptor and 8 KB of the application's. */
enum { MAX_PERF_EVENTS = 512, DESCRIPTOR_SHARE = 8 };

/* A thread that switches more often than this would lose over 1% to perf (docs/performance.md). */
#define MIN_NS_A_SWITCH (250 * NS_PER_US)
#define MIN_JUDGED_NS (10 * NS_PER_MS)

static bool is_clock(const struct cpu_timers *timers) {
    return timers->event->unit == UNIT_NANOSECONDS;
}

static bool open_perf(const struct cpu_timers *timers, int tid, uint64_t period,
                      struct perf_event *out) {
    struct perf_event_request request = {timers->event->perf_type, timers->event->perf_config,
                                         timers->with_kernel,      tid,
                                         timers->signal,           period};
    return perf_event_open(&request, out);
}

static bool can_open_perf(const struct cpu_timers *timers) {
    struct perf_event event;
    if (!open_perf(timers, thread_id_of(pthread_self()), (uint64_t)timers->interval, &event))
        return false;
    perf_event_close(&event);
    return true;
}

static const char *perf_cure(int cause) {
    if (cause == EACCES || cause == EPERM)
        return "set kernel.perf_event_paranoid to 1, and in a container allow perf_event_open";
    if (cause == ENOENT || cause == EOPNOTSUPP || cause == EINVAL || cause == ENODEV)
        return "this processor or virtual machine does not offer the counter";
    return "this kernel or sandbox has no perf events";
}

bool cpu_timers_choose(struct cpu_timers *timers, const struct plan *plan, struct error *err) {
    struct rlimit files = {0};
    struct timespec tick = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    *timers = (struct cpu_timers){
        .event = plan->cpu,
        .interval = plan->cpu_interval,
        .with_kernel = true,
        .perf_limit = min_u64(MAX_PERF_EVENTS, files.rlim_cur / DESCRIPTOR_SHARE),
        .tick_ns = tick.tv_nsec > 0 ? tick.tv_nsec : 1,
        .random = (uint64_t)clock_now_ns(),
    };
    if (plan->cpu->engine == CPU_ENGINE_TIMER)
        return true;
    timers->use_perf = can_open_perf(timers);
    int cause = errno;
    if (timers->use_perf)
        return true;
    snprintf(timers->why_no_perf, sizeof timers->why_no_perf, "%s; %s", strerror(cause),
             perf_cure(cause));
    /* A clock that stops in the kernel would hide system calls, which the POSIX timer sees. */
    if (plan->cpu->engine == CPU_ENGINE_BEST)
        return true;
    /* Context switches all happen in the kernel, so without it there would be nothing to count. */
    timers->with_kernel = false;
    timers->use_perf = strcmp(plan->cpu->name, "context-switches") != 0 && can_open_perf(timers);
    if (timers->use_perf)
        return true;
    if (errno != cause)
        snprintf(timers->why_no_perf, sizeof timers->why_no_perf, "%s; %s", strerror(errno),
                 perf_cure(errno));
    return error_set(err, ERR_UNSUPPORTED, "cannot count %s here: %s. `-e cpu` works everywhere",
                     plan->cpu->name, timers->why_no_perf);
}

static bool arm_perf(struct cpu_timers *timers, struct cpu_timer *timer, int tid, int64_t first) {
    /* The clock's first period is used once only: were it to repeat while the thread blocks our
     * signal, it could be short enough to slow the thread down. */
    bool phased = is_clock(timers);
    if (!timers->use_perf || timers->perf_count >= timers->perf_limit ||
        !open_perf(timers, tid, (uint64_t)(phased ? first : timers->interval), &timer->perf))
        return false;
    timers->perf_count++;
    timer->kind = CPU_TIMER_PERF;
    perf_event_enable(&timer->perf, phased);
    return true;
}

static bool arm_posix(struct cpu_timers *timers, struct cpu_timer *timer, int64_t first) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = timers->signal};
    event._sigev_un._tid = timer->tid;
    if (syscall(SYS_timer_create, thread_cpu_clock(timer->tid), &event, &timer->posix_id) != 0)
        return false;
    timers->without_perf += timers->use_perf;
    /* It fires at the first tick after it is due. Rounding down makes each tick of the thread's
     * life equally likely to be sampled, the first one too. */
    struct itimerspec times = {
        .it_value = clock_timespec((first - 1) / timers->tick_ns * timers->tick_ns + 1),
        .it_interval = clock_timespec(timers->interval),
    };
    timer->kind = CPU_TIMER_POSIX;
    syscall(SYS_timer_settime, timer->posix_id, 0, &times, NULL);
    return true;
}

void cpu_timer_arm(struct cpu_timers *timers, struct cpu_timer *timer, int tid) {
    timers->random = hash_mix(timers->random, (uint64_t)tid);
    int64_t first = (int64_t)(timers->random % (uint64_t)timers->interval) + 1;
    timer->tid = tid;
    errno = EMFILE;
    if (!arm_perf(timers, timer, tid, first) && is_clock(timers))
        arm_posix(timers, timer, first);
}

void cpu_timer_disarm(struct cpu_timers *timers, struct cpu_timer *timer) {
    /* First, as the caller may be the timer's own thread and be interrupted by it. */
    uint8_t kind = atomic_exchange(&timer->kind, CPU_TIMER_NONE);
    if (kind == CPU_TIMER_PERF) {
        perf_event_close(&timer->perf);
        timers->perf_count--;
    } else if (kind == CPU_TIMER_POSIX) {
        syscall(SYS_timer_delete, timer->posix_id);
    }
}

/* perf's clock misses part of each context switch, and runs on while a hypervisor has the
 * processor. The thread's CPU clock is what `top` shows, but reading it is a system call: so only
 * now and then, and by whole intervals, as the signal comes up to one late. */
static void follow_cpu_clock(const struct cpu_timers *timers, struct cpu_timer *timer,
                             uint64_t count) {
    int64_t ahead_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - timer->first_cpu_ns -
                       (int64_t)(count - timer->first_count);
    timer->first_count -= (uint64_t)(ahead_ns / timers->interval * timers->interval);
}

static int64_t context_switches(void) {
    struct rusage usage = {0};
    syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void leave_perf_if_costly(struct cpu_timers *timers, struct cpu_timer *timer) {
    int64_t used_ns = (int64_t)(timer->intervals - 1) * timers->interval;
    if (timers->event->engine != CPU_ENGINE_BEST || used_ns < MIN_JUDGED_NS ||
        (context_switches() - timer->first_switches) * MIN_NS_A_SWITCH < used_ns ||
        !arm_posix(timers, timer, timers->interval))
        return;
    perf_event_close(&timer->perf);
    timers->perf_count--;
}

static bool next_perf(struct cpu_timers *timers, struct cpu_timer *timer, size_t index,
                      struct perf_sample *out) {
    if (!perf_event_next(&timer->perf, &timer->perf_position, out)) {
        /* Not while a sample's addresses are in use. The second sample is the first to judge by. */
        if (index > 0 && is_clock(timers) && timer->samples % CPU_TIMER_SYNC_SAMPLES == 1)
            leave_perf_if_costly(timers, timer);
        return false;
    }
    uint64_t interval = (uint64_t)timers->interval;
    if (!timer->has_fired) {
        timer->has_fired = true;
        timer->first_count = out->count;
        if (is_clock(timers)) {
            timer->first_cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
            timer->first_switches = context_switches();
            perf_event_go_on(&timer->perf, interval);
        }
    } else if (++timer->samples % CPU_TIMER_SYNC_SAMPLES == 0 && is_clock(timers) &&
               timers->with_kernel && !perf_event_has_more(&timer->perf, timer->perf_position)) {
        follow_cpu_clock(timers, timer, out->count);
    }
    timer->intervals = 1 + (out->count - timer->first_count + interval / 2) / interval;
    return true;
}

bool cpu_timer_next(struct cpu_timers *timers, struct cpu_timer *timer, const siginfo_t *info,
                    size_t index, struct perf_sample *out) {
    if (timer->kind == CPU_TIMER_PERF)
        return next_perf(timers, timer, index, out);
    if (timer->kind != CPU_TIMER_POSIX || index > 0 || info->si_code != SI_TIMER ||
        info->si_timerid != timer->posix_id)
        return false;
    timer->intervals += 1 + (uint64_t)info->si_overrun;
    /* With several intervals to a tick, the first tick to hit a thread stands for a whole one. That
     * makes up for the time after its last tick, which no signal reports. */
    if (!timer->has_fired)
        timer->intervals =
            max_u64(timer->intervals, (uint64_t)(timers->tick_ns / timers->interval));
    timer->has_fired = true;
    *out = (struct perf_sample){0};
    return true;
}
