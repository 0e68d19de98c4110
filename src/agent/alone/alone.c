#include "agent/alone/alone.h"

#include "agent/alone/endings.h"
#include "agent/alone/rebirth.h"
#include "agent/alone/signals.h"
#include "agent/session/console.h"
#include "agent/session/recording.h"
#include "agent/vm/hooks.h"
#include "agent/vm/threads.h"
#include "os/destination.h"
#include "os/file.h"
#include "os/thread.h"
#include "schema/options.h"
#include "symbols/library.h"

#include <errno.h>
#include <link.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Beyond this the program goes on whatever we do: it may hold a lock that we need. */
#define PATIENCE_NS (5 * NS_PER_S)

enum phase { PHASE_NONE, PHASE_STARTING, PHASE_RECORDING, PHASE_OVER };

/* The one thing that a child of fork keeps. NULL when children are not to be recorded. */
static const struct options *options;

static struct {
    pid_t pid;
    bool is_fork;
    pthread_t thread;
    _Atomic int phase;
    _Atomic uint32_t asked, served; /* Futexes. Each wish below comes with one more `asked`. */
    atomic_bool wants_seal, wants_end, main_has_left;
    struct error failure;
} alone;

static void wake(_Atomic uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static void await_change(_Atomic uint32_t *word, uint32_t seen, int64_t deadline_ns) {
    struct timespec due = clock_timespec(deadline_ns);
    while (*word == seen && clock_now_ns() < deadline_ns)
        syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, seen, &due, NULL,
                FUTEX_BITSET_MATCH_ANY);
}

static void ask(void) {
    int saved_errno = errno;
    uint32_t asked = ++alone.asked;
    int64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
    wake(&alone.asked);
    for (uint32_t served; (int32_t)(asked - (served = alone.served)) > 0 &&
                          alone.phase != PHASE_OVER && clock_now_ns() < deadline_ns;)
        await_change(&alone.served, served, deadline_ns);
    errno = saved_errno;
}

/* The failure is told by a thread of the program's, as ours have no standard error. */
static void tell_failure(const char *what) {
    if (alone.phase == PHASE_OVER && alone.failure.kind != ERR_NONE && alone.pid == getpid())
        console_say("%s %s: %s", program_invocation_short_name, what, alone.failure.message);
    alone.failure.kind = ERR_NONE;
}

bool alone_is_recording(void) {
    return alone.phase == PHASE_RECORDING && alone.pid == getpid();
}

int alone_thread_id(void) {
    return thread_id_of(alone.thread);
}

void alone_await_tick(void) {
    if (alone_is_recording())
        ask();
}

void alone_before_exec(void) {
    if (alone_is_recording()) {
        alone.wants_seal = true;
        ask();
    }
}

void alone_end(void) {
    if (alone_is_recording()) {
        alone.wants_end = true;
        ask();
    }
}

void alone_yield_to_jvm(void) {
    options = NULL;
    alone_end();
}

/* Once main has called pthread_exit, the process ends with its last thread. */
static bool are_only_ours_left(void) {
    struct buffer tids = {0};
    thread_list(&tids);
    bool only_ours = tids.size > 0;
    for (size_t at = 0; at < tids.size && only_ours; at += sizeof(int)) {
        int tid;
        char name[THREAD_NAME_BYTES];
        memcpy(&tid, tids.data + at, sizeof tid);
        only_ours = tid == alone.pid || (thread_name(tid, name) && text_starts_with(name, "ijen"));
    }
    buffer_free(&tids);
    return only_ours;
}

/* `ijen` removes the file when the command has ended, and a daemon then stops recording. */
static bool is_wanted(int fd) {
    struct stat status;
    return !alone.wants_end && fstat(fd, &status) == 0 && status.st_nlink > 0 &&
           !(alone.main_has_left && are_only_ours_left());
}

static bool seal(struct recording *recording, const char *path) {
    uint64_t size;
    if (!recording_seal(recording, -1, &size, &alone.failure))
        return false;
    /* Most children of fork do nothing but exec. */
    if (alone.is_fork && !recording_has_events(recording))
        unlink(path);
    return true;
}

static void follow(struct recording *recording, const struct plan *plan,
                   const struct destination *output) {
    int64_t deadline_ns = plan->duration_ns ? clock_now_ns() + plan->duration_ns : INT64_MAX;
    for (uint32_t asked = alone.asked; is_wanted(output->fd); asked = alone.asked) {
        if (clock_now_ns() >= deadline_ns || !signals_check(&alone.failure) ||
            !recording_tick(recording) ||
            (atomic_exchange(&alone.wants_seal, false) && !seal(recording, output->path)))
            return;
        alone.served = asked;
        wake(&alone.served);
        await_change(&alone.asked, asked,
                     (int64_t)min_u64(clock_now_ns() + RECORDING_TICK_NS, deadline_ns));
    }
}

static void record(const struct plan *plan, const struct destination *output) {
    struct recording *recording = recording_start(plan, (struct sink_files){output->fd},
                                                  (struct recording_listener){0}, &alone.failure);
    if (!recording) {
        unlink(output->path);
        return;
    }
    signals_follow();
    endings_follow();
    alone.phase = PHASE_RECORDING;
    follow(recording, plan, output);
    struct recording_status last;
    struct error err;
    if (!recording_stop(recording, &last, &err))
        alone.failure = err;
}

static void *run(void *given) {
    const struct options *chosen = given;
    struct destination output;
    if (!thread_leave_descriptors()) {
        error_errno(&alone.failure, "its sandbox forbids both close_range and unshare");
    } else if (destination_open_next(&output, chosen->file, alone.pid, 0, &alone.failure)) {
        signals_guard();
        record(&chosen->plan, &output);
        signals_give_back();
        file_close(&output.fd);
    } else if (errno == ENOENT) {
        alone.failure.kind = ERR_NONE; /* The command is over, and this is a daemon's child. */
    }
    alone.phase = PHASE_OVER;
    alone.served++;
    wake(&alone.served);
    return NULL;
}

/* The last thread to end runs exit, which has to see the program's descriptors. */
static void *outlast_session(void *unused) {
    threads_enter_own();
    pthread_join(alone.thread, NULL);
    return unused;
}

static void on_main_exit(void *unused) {
    (void)unused;
    pthread_t last;
    if (alone.pid == getpid() && alone.phase != PHASE_OVER &&
        !atomic_exchange(&alone.main_has_left, true) &&
        thread_start(&last, "ijen-exit", outlast_session, NULL) != 0)
        alone_end();
}

static void begin(void) {
    pthread_key_t key;
    alone.pid = getpid();
    alone.phase = PHASE_STARTING;
    errno = thread_start(&alone.thread, "ijen session", run, (void *)options);
    if (errno != 0) {
        error_errno(&alone.failure, "cannot start the profiler's thread");
        alone.phase = PHASE_OVER;
    }
    ask();
    if (pthread_key_create(&key, on_main_exit) == 0)
        pthread_setspecific(key, &alone);
    if (alone.phase == PHASE_OVER)
        tell_failure("runs unprofiled");
}

static void in_child(void) {
    libraries_release();
    if (!options)
        return;
    int saved_errno = errno;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    signals_give_back();
    rebirth_keep((void *)&options);
    hooks_each_original(rebirth_keep);
    rebirth();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    alone.is_fork = true;
    begin();
    errno = saved_errno;
}

static void at_exit(void) {
    alone_end();
    if (alone.phase == PHASE_OVER)
        tell_failure("was not recorded to its end");
}

static int is_of_jvm(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    const char *name = file_base_name(library->dlpi_name);
    return strcmp(name, "libjli.so") == 0 || strcmp(name, "libjvm.so") == 0;
}

static struct options *read_options(const char *text) {
    struct error err = {ERR_LIMIT, "out of memory"};
    struct options *read = calloc(1, sizeof *read);
    if (read && rebirth_prepare() && options_add_text(read, text, &err) &&
        options_finish(read, &err))
        return read;
    console_say("%s runs unprofiled: %s", program_invocation_short_name, err.message);
    free(read);
    return NULL;
}

__attribute__((constructor)) static void on_load(void) {
    const char *preloaded = getenv("LD_PRELOAD");
    const char *text = getenv(ALONE_VARIABLE);
    if (!preloaded || !strstr(preloaded, "libijen") || libraries_each(is_of_jvm, NULL))
        return;
    if (!text && getenv("ASPROF_COMMAND"))
        console_say("ASPROF_COMMAND is not read; run the program as `ijen [options] -- PROGRAM`");
    int saved_errno = errno;
    options = text ? read_options(text) : NULL;
    if (options) {
        begin();
        if (pthread_atfork(libraries_hold, libraries_release, in_child) != 0 ||
            atexit(at_exit) != 0)
            alone_end();
    }
    errno = saved_errno;
}
