/* Measures what a profiler's signal costs the thread that takes it.
 *
 * Preloaded, it wraps the handlers of the profiling signals to count and time their calls. As the
 * JNI library of Gaps.java, it spins on the clock and notes the gaps in which a handler ran: those
 * include the interrupt and the kernel's work. */
#include <dlfcn.h>
#include <fcntl.h>
#include <jni.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A call that takes longer than this was preempted. */
enum { PREEMPTED_NS = 500000, MAX_GAPS = 1 << 16 };

/* The empty handler's signal, async-profiler's and ijen's. */
static const int SIGNALS[] = {SIGPWR, SIGPROF, SIGURG};

static struct {
    void (*handler)(int, siginfo_t *, void *);
    _Atomic int64_t calls;
    _Atomic int64_t handler_ns;
    int64_t *gaps;
    size_t gap_count;
} signals[NSIG];

/* A count of this thread's calls, above the number of the last one's signal. */
static __thread __attribute__((tls_model("initial-exec"))) volatile int own_calls;

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void timed_handler(int number, siginfo_t *info, void *context) {
    int64_t start = now_ns();
    signals[number].handler(number, info, context);
    int64_t spent = now_ns() - start;
    own_calls = (own_calls / NSIG + 1) * NSIG + number;
    if (spent < PREEMPTED_NS) {
        signals[number].calls++;
        signals[number].handler_ns += spent;
    }
}

int wrap_sigaction(int number, const struct sigaction *action,
                   struct sigaction *old) __asm__("sigaction");

int wrap_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    int (*next)(int, const struct sigaction *, struct sigaction *);
    *(void **)&next = dlsym(RTLD_NEXT, "sigaction");
    if (number != SIGNALS[0] && number != SIGNALS[1] && number != SIGNALS[2])
        return next(number, action, old);
    void (*before)(int, siginfo_t *, void *) = signals[number].handler;
    struct sigaction wrapped;
    if (action && action->sa_flags & SA_SIGINFO) {
        wrapped = *action;
        signals[number].handler = action->sa_sigaction;
        wrapped.sa_sigaction = timed_handler;
        action = &wrapped;
    }
    int result = next(number, action, old);
    if (old && old->sa_sigaction == timed_handler)
        old->sa_sigaction = before;
    return result;
}

static void do_nothing(int number, siginfo_t *info, void *context) {
    (void)number, (void)info, (void)context;
}

/* The least that a perf-driven profiler can cost: a signal to a handler that does nothing. */
JNIEXPORT jboolean JNICALL Java_Gaps_startEmptyHandler(JNIEnv *jni, jclass owner, jlong interval) {
    (void)jni, (void)owner;
    struct sigaction action = {.sa_sigaction = do_nothing, .sa_flags = SA_SIGINFO | SA_RESTART};
    wrap_sigaction(SIGNALS[0], &action, NULL);
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = (uint64_t)interval};
    int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    struct f_owner_ex thread = {F_OWNER_TID, (pid_t)syscall(SYS_gettid)};
    return fd >= 0 && fcntl(fd, F_SETOWN_EX, &thread) == 0 &&
           fcntl(fd, F_SETSIG, SIGNALS[0]) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0;
}

static int ascending(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Notes each gap in which exactly one handler ran. */
JNIEXPORT jlong JNICALL Java_Gaps_spin(JNIEnv *jni, jclass owner, jlong duration_ns) {
    (void)jni, (void)owner;
    int seen = own_calls;
    int64_t earlier = now_ns();
    for (int64_t last = earlier, end = last + duration_ns; last < end;) {
        int calls = own_calls;
        int64_t now = now_ns();
        /* The signal came after the last look at the count, so between these two readings. */
        int number = calls % NSIG;
        if (calls / NSIG == seen / NSIG + 1 && signals[number].gap_count < MAX_GAPS)
            signals[number].gaps[signals[number].gap_count++] = now - earlier;
        seen = calls;
        earlier = last;
        last = now;
    }
    return seen;
}

JNIEXPORT void JNICALL Java_Gaps_reset(JNIEnv *jni, jclass owner) {
    (void)jni, (void)owner;
    static int64_t gaps[3][MAX_GAPS];
    for (size_t i = 0; i < 3; i++) {
        signals[SIGNALS[i]].calls = signals[SIGNALS[i]].handler_ns = 0;
        signals[SIGNALS[i]].gaps = gaps[i];
        signals[SIGNALS[i]].gap_count = 0;
    }
}

JNIEXPORT jlong JNICALL Java_Gaps_meanGap(JNIEnv *jni, jclass owner, jint which) {
    (void)jni, (void)owner;
    int64_t *gaps = signals[SIGNALS[which]].gaps;
    size_t count = signals[SIGNALS[which]].gap_count;
    qsort(gaps, count, sizeof *gaps, ascending);
    /* Without the longest twentieth, in which the thread was preempted too. */
    count -= count / 20;
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += gaps[i];
    return count ? total / (int64_t)count : 0;
}

JNIEXPORT jlong JNICALL Java_Gaps_meanHandlerTime(JNIEnv *jni, jclass owner, jint which) {
    (void)jni, (void)owner;
    int64_t calls = signals[SIGNALS[which]].calls;
    return calls ? signals[SIGNALS[which]].handler_ns / calls : 0;
}
