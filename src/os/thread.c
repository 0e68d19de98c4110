#include "os/thread.h"

#include "os/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Where /proc was mounted for an outer pid namespace, as after `unshare -pf`, it has other numbers
 * for our threads. Each slot holds a thread's own id above the one in /proc. */
enum { ALIAS_SLOTS = 1 << 15, STATUS_BYTES = 8 * KIB };
static _Atomic uint64_t aliases[ALIAS_SLOTS];

/* The number that a link of /proc ends in, or 0. */
static int read_link_id(const char *link) {
    char path[64] = "";
    return readlink(link, path, sizeof path - 1) > 0 ? (int)strtol(file_base_name(path), NULL, 10)
                                                     : 0;
}

static bool has_outer_proc(void) {
    static _Atomic enum { UNKNOWN, OWN, OUTER } kind;
    if (kind == UNKNOWN) {
        int pid = read_link_id("/proc/self");
        kind = pid > 0 && pid != getpid() ? OUTER : OWN;
    }
    return kind == OUTER;
}

static void note_alias(int tid, int outer_tid) {
    aliases[(unsigned)tid % ALIAS_SLOTS] = (uint64_t)tid << 32 | (unsigned)outer_tid;
}

/* The last number of the NSpid line; 0 when the thread has ended. */
static int learn_alias(int outer_tid) {
    char path[64];
    struct buffer status = {0};
    snprintf(path, sizeof path, "/proc/self/task/%d/status", outer_tid);
    const char *line =
        file_read(path, STATUS_BYTES, &status) ? strstr(buffer_text(&status), "\nNSpid:") : NULL;
    int tid = 0;
    for (char *at = line ? strchr(line, '\t') : NULL; at && *at == '\t';)
        tid = (int)strtol(at, &at, 10);
    buffer_free(&status);
    if (tid > 0)
        note_alias(tid, outer_tid);
    return tid;
}

void thread_introduce_self(void) {
    if (has_outer_proc())
        note_alias(thread_id_of(pthread_self()), read_link_id("/proc/thread-self"));
}

int thread_id_in_proc(int tid) {
    if (!has_outer_proc())
        return tid;
    if (tid == thread_id_of(pthread_self()))
        thread_introduce_self();
    uint64_t alias = aliases[(unsigned)tid % ALIAS_SLOTS];
    return alias >> 32 == (unsigned)tid ? (int)(uint32_t)alias : 0;
}

size_t thread_count(void) {
    /* Like any folder, it has two links and one more for each folder in it. */
    struct stat status;
    return stat("/proc/self/task", &status) == 0 && status.st_nlink > 2 ? status.st_nlink - 2 : 0;
}

void thread_list(struct buffer *tids) {
    DIR *folder = opendir("/proc/self/task");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int tid = (int)strtol(entry->d_name, NULL, 10);
        if (tid > 0 && has_outer_proc())
            tid = learn_alias(tid);
        if (tid > 0)
            buffer_append(tids, &tid, sizeof tid);
    }
    closedir(folder);
}

bool thread_name(int tid, char name[THREAD_NAME_BYTES]) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/comm", thread_id_in_proc(tid));
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, name, THREAD_NAME_BYTES);
    close(fd);
    if (size <= 0)
        return false;
    name[size - 1] = 0; /* The newline. */
    return true;
}

void thread_prefer_short_turns(void) {
    /* The kernel's struct sched_attr, which older C libraries do not declare. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime_ns = 100 * NS_PER_US;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static bool unshare_and_close(void) {
    DIR *folder = syscall(SYS_unshare, CLONE_FILES) == 0 ? opendir("/proc/thread-self/fd") : NULL;
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && fd != dirfd(folder))
            close(fd);
    }
    closedir(folder);
    return true;
}

bool thread_leave_descriptors(void) {
    /* From Linux 5.9, with one number on every processor. Containers often forbid unshare. */
    enum { CLOSE_RANGE_CALL = 436, UNSHARING = 2 };
    if (syscall(CLOSE_RANGE_CALL, 0, ~0U, UNSHARING) != 0 && !unshare_and_close())
        return false;
    for (int fd = 0; fd >= 0 && fd < STDERR_FILENO;)
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    return true;
}

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *context) {
    /* A blocked fault would kill the process outright. */
    static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        sigdelset(&blocked, FAULTS[i]);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 * MIB); /* As usual with glibc. musl gives 128 KB. */
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int failure = pthread_create(thread, &attributes, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (!failure)
        pthread_setname_np(*thread, name);
    return failure;
}
