/* Other processes, as /proc shows them. Looking never disturbs them. */
#ifndef IJEN_OS_PROCESS_H
#define IJEN_OS_PROCESS_H

#include "base/buffer.h"

#include <limits.h>
#include <sys/types.h>

struct process {
    pid_t pid;
    pid_t group_pid; /* Differs from pid when that is the id of a thread. */
    pid_t inner_pid; /* As the process sees it, in its own pid namespace. */
    uid_t uid;       /* Effective. */
    gid_t gid;
    bool is_stopped; /* By a signal or a debugger. */
    bool is_zombie;
    bool has_seccomp;
    unsigned thread_count;
    uint64_t caught_signals; /* Masks: see process_signal_bit. */
    uint64_t pending_signals;
    uint64_t capabilities;
    int64_t start_ns; /* On CLOCK_BOOTTIME. With the pid, it identifies the process. */
    char name[32];    /* Printable. */
};

struct process_path {
    char text[PATH_MAX + 64];
};

struct user_name {
    char text[64];
};

static inline uint64_t process_signal_bit(int number) {
    return UINT64_C(1) << (number - 1);
}

/* False when there is no such process. */
MUST_CHECK bool process_read(pid_t pid, struct process *process);

/* Reads it again. False once it has ended, even if another process has its pid by now. */
MUST_CHECK bool process_refresh(struct process *process);

int64_t process_age_ns(const struct process *process);

/* Where we find /proc/PID/`entry`. */
struct process_path process_entry(pid_t pid, const char *entry);

/* Where we find what the process would open as `path`. */
struct process_path process_view_of(pid_t pid, const char *path);

/* The kernel keeps the first 15 bytes of a thread's name. */
bool process_has_thread_named(pid_t pid, const char *name);

/* The number itself when it has no name. */
struct user_name process_user_name(uid_t uid);

/* Replaces what could steer a terminal, in text that another process chose. */
void process_make_printable(char *text);

#endif
