#include "agent/alone/endings.h"

#include "agent/alone/alone.h"
#include "agent/vm/hooks.h"
#include "os/thread.h"

#include <alloca.h>
#include <errno.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#define THREADS_GONE_NS (200 * NS_PER_MS)

HOOK(void, _exit, (int status)) {
    alone_end();
    real__exit(status);
}

HOOK(int, execve, (const char *path, char *const *words, char *const *variables)) {
    alone_before_exec();
    return real_execve(path, words, variables);
}

HOOK(int, execvpe, (const char *name, char *const *words, char *const *variables)) {
    alone_before_exec();
    return real_execvpe(name, words, variables);
}

HOOK(int, fexecve, (int fd, char *const *words, char *const *variables)) {
    alone_before_exec();
    return real_fexecve(fd, words, variables);
}

HOOK(int, execv, (const char *path, char *const *words)) {
    alone_before_exec();
    return real_execv(path, words);
}

HOOK(int, execvp, (const char *name, char *const *words)) {
    alone_before_exec();
    return real_execvp(name, words);
}

enum listed { LISTED_PATH, LISTED_NAME, LISTED_WITH_VARIABLES };

/* A list of arguments cannot be passed on as one. The caller may be a child of vfork. */
static int exec_listed(enum listed kind, const char *path, const char *first, va_list *rest) {
    va_list counting;
    va_copy(counting, *rest);
    size_t count = 1;
    for (const char *word = first; word; count++)
        word = va_arg(counting, const char *);
    va_end(counting);
    char **words = (char **)alloca(count * sizeof *words);
    words[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        words[i] = va_arg(*rest, char *);
    if (kind == LISTED_WITH_VARIABLES)
        return on_execve(path, words, va_arg(*rest, char *const *));
    return kind == LISTED_NAME ? on_execvp(path, words) : on_execv(path, words);
}

#define LISTED_HOOK(name, kind)                                                                    \
    HOOK(int, name, (const char *path, const char *first, ...)) {                                  \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_listed(kind, path, first, &rest);                                        \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

LISTED_HOOK(execl, LISTED_PATH)
LISTED_HOOK(execlp, LISTED_NAME)
LISTED_HOOK(execle, LISTED_WITH_VARIABLES)

/* The kernel counts a thread for a moment longer than the thread knows. */
static void become_single(void) {
    if (!alone_is_recording())
        return;
    int saved_errno = errno;
    alone_end();
    int64_t deadline_ns = clock_now_ns() + THREADS_GONE_NS;
    while (thread_count() > 1 && clock_now_ns() < deadline_ns)
        clock_sleep_ns(100 * NS_PER_US);
    errno = saved_errno;
}

HOOK(int, unshare, (int flags)) {
    if (flags & (CLONE_NEWUSER | CLONE_NEWPID | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM))
        become_single();
    return real_unshare(flags);
}

HOOK(int, setns, (int fd, int kinds)) {
    if (kinds != CLONE_NEWNET)
        become_single();
    return real_setns(fd, kinds);
}

static uint64_t capabilities_of(int tid) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, tid};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &header, sets);
    return (uint64_t)sets[1].effective << 32 | sets[0].effective;
}

/* The C library has every thread make such a call, and aborts unless all get the same result. But a
 * program changes the capabilities of its own threads alone, as when it keeps some past setuid. */
static void before_change_of_ids(void) {
    int saved_errno = errno;
    if (alone_is_recording() && capabilities_of(0) != capabilities_of(alone_thread_id()))
        become_single();
    errno = saved_errno;
}

#define IDS_HOOK(name, parameters, ...)                                                            \
    HOOK(int, name, parameters) {                                                                  \
        before_change_of_ids();                                                                    \
        return real_##name(__VA_ARGS__);                                                           \
    }

IDS_HOOK(setuid, (uid_t id), id)
IDS_HOOK(setgid, (gid_t id), id)
IDS_HOOK(seteuid, (uid_t id), id)
IDS_HOOK(setegid, (gid_t id), id)
IDS_HOOK(setreuid, (uid_t real, uid_t effective), real, effective)
IDS_HOOK(setregid, (gid_t real, gid_t effective), real, effective)
IDS_HOOK(setresuid, (uid_t real, uid_t effective, uid_t saved), real, effective, saved)
IDS_HOOK(setresgid, (gid_t real, gid_t effective, gid_t saved), real, effective, saved)
IDS_HOOK(setgroups, (size_t count, const gid_t *groups), count, groups)
IDS_HOOK(initgroups, (const char *user, gid_t group), user, group)

static struct imports hooks = {LIST(
    const struct import, HOOKED("_exit", _exit), HOOKED("_Exit", _exit), HOOKED("execve", execve),
    HOOKED("execvpe", execvpe), HOOKED("fexecve", fexecve), HOOKED("execv", execv),
    HOOKED("execvp", execvp), HOOKED("execl", execl), HOOKED("execlp", execlp),
    HOOKED("execle", execle), HOOKED("unshare", unshare), HOOKED("setns", setns),
    HOOKED("setuid", setuid), HOOKED("setgid", setgid), HOOKED("seteuid", seteuid),
    HOOKED("setegid", setegid), HOOKED("setreuid", setreuid), HOOKED("setregid", setregid),
    HOOKED("setresuid", setresuid), HOOKED("setresgid", setresgid), HOOKED("setgroups", setgroups),
    HOOKED("initgroups", initgroups))};

void endings_follow(void) {
    hooks_install(&hooks);
}
