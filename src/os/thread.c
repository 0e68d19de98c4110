#include "os/thread.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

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
        if (tid > 0)
            buffer_append(tids, &tid, sizeof tid);
    }
    closedir(folder);
}

bool thread_name(int tid, char name[THREAD_NAME_BYTES]) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/comm", tid);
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

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *context) {
    static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        sigdelset(&blocked, FAULTS[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int failure = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!failure)
        pthread_setname_np(*thread, name);
    return failure;
}
