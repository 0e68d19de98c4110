#include "attach/hotspot_attach.h"

#include "attach/owner.h"
#include "os/channel.h"
#include "os/clock.h"
#include "os/file.h"
#include "schema/control.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOCKET_PREFIX ".java_pid"
#define CHECK_NS (5 * NS_PER_MS)
/* A debugger or another agent can hold a JVM at the end of its start for ever, ready to attach. */
#define START_WAIT_NS (3 * NS_PER_S)

static int try_connect(const struct meeting *meeting) {
    return meeting_connect(meeting, SOCKET_PREFIX, SOCK_STREAM);
}

/* Before the handler is installed SIGQUIT ends the JVM. JDK 19 and later install it early, and
 * drop the signal until the dispatcher runs; JDK 8 does not name its threads. */
static bool takes_signal(const struct jvm *jvm) {
    return !jvm->launch.signals_reduced &&
           (jvm->process.caught_signals & process_signal_bit(SIGQUIT)) &&
           (!jvm->is_modular || process_has_thread_named(jvm->process.pid, "Signal Dispatcher"));
}

static bool refuse_signal(const struct jvm *jvm, struct error *err) {
    if (jvm->launch.signals_reduced)
        return error_set(err, ERR_STATE,
                         "JVM %d runs with -Xrs and its attach socket, /tmp/" SOCKET_PREFIX
                         "%d, is gone; restart it, and keep cleaners away from that file",
                         jvm->process.pid, jvm->process.inner_pid);
    return error_set(err, ERR_STATE,
                     "JVM %d does not handle the attach signal: it is still starting, or runs with "
                     "-Xrs; try again, or launch it with `ijen record -- COMMAND`",
                     jvm->process.pid);
}

bool hotspot_attach_check(struct meeting *meeting, struct error *err) {
    const struct jvm *jvm = &meeting->jvm;
    if (!jvm_check_running(&meeting->jvm, err) || !jvm_check_attachable(jvm, err))
        return false;
    int channel = try_connect(meeting);
    bool is_listening = channel >= 0 || errno == EAGAIN;
    file_close(&channel);
    return is_listening || takes_signal(jvm) || refuse_signal(jvm, err);
}

static bool await_start(struct meeting *meeting, int64_t deadline_ns, struct error *err) {
    struct jvm *jvm = &meeting->jvm;
    int64_t patience_ns = clock_now_ns() + START_WAIT_NS;
    for (;;) {
        bool has_way_in = hotspot_attach_check(meeting, err);
        bool is_waiting = clock_now_ns() < (has_way_in ? patience_ns : deadline_ns);
        bool is_settled = !jvm->is_starting && (has_way_in || jvm->launch.signals_reduced);
        struct error lasting;
        if (is_settled || !is_waiting || !jvm_check_running(jvm, &lasting) ||
            !jvm_check_attachable(jvm, &lasting))
            return has_way_in;
        clock_sleep_ns(4 * CHECK_NS);
        struct jvm now;
        if (jvm_inspect(jvm->process.pid, &now, &lasting) &&
            now.process.start_ns == jvm->process.start_ns)
            *jvm = now;
    }
}

static bool refuse_silence(struct jvm *jvm, struct error *err) {
    return jvm_check_running(jvm, err) &&
           error_set(err, ERR_SYSTEM,
                     "JVM %d does not answer the request to attach: it is frozen, in a long pause, "
                     "or cannot write to its /tmp; try again when it responds",
                     jvm->process.pid);
}

static int await_socket(struct meeting *meeting, int64_t deadline_ns, struct error *err) {
    int channel = try_connect(meeting);
    while (channel < 0 && clock_now_ns() < deadline_ns && process_refresh(&meeting->jvm.process)) {
        clock_sleep_ns(CHECK_NS);
        channel = try_connect(meeting);
    }
    if (channel < 0)
        refuse_silence(&meeting->jvm, err);
    return channel;
}

/* The JVM takes SIGQUIT as a request to listen only while this file exists and is its own. */
static int create_trigger(const struct meeting *meeting, const char *name, struct error *err) {
    const struct process *process = &meeting->jvm.process;
    struct stat status;
    /* It looks in its working folder first, and no further if the file there is someone else's. */
    if (stat(process_view_of(process->pid, name).text, &status) == 0 &&
        status.st_uid != process->uid) {
        error_set(err, ERR_STATE, "another user's %s is in the way; remove it",
                  process_view_of(process->pid, name).text);
        return -1;
    }
    int trigger = owner_open(process, meeting->tmp_fd, name, O_RDONLY | O_CREAT);
    if (trigger >= 0 && (fstat(trigger, &status) != 0 || status.st_uid != process->uid)) {
        file_close(&trigger);
        errno = EEXIST;
    }
    if (trigger < 0) {
        error_errno(err, "cannot create /tmp/%s for JVM %d", name, process->pid);
        error_append(err, "; its /tmp must be writable, with no such file of another user's");
    }
    return trigger;
}

/* Without these we would leave a file of root's, which the JVM's own user could not get past. */
static bool check_powers(const struct process *process, struct error *err) {
    enum { NEEDED = 1 << CAP_SETUID | 1 << CAP_SETGID | 1 << CAP_KILL };
    struct process self;
    return geteuid() != 0 || process->uid == 0 || !process_read(getpid(), &self) ||
           (self.capabilities & NEEDED) == NEEDED ||
           error_set(err, ERR_SYSTEM,
                     "root cannot act as the user of JVM %d here; give ijen CAP_SETUID, CAP_SETGID "
                     "and CAP_KILL, or run it with the JVM's user and group (%u:%u)",
                     process->pid, process->uid, process->gid);
}

static int open_channel(struct meeting *meeting, int64_t deadline_ns, struct error *err) {
    struct process *process = &meeting->jvm.process;
    int channel = try_connect(meeting);
    if (channel >= 0 || errno == EAGAIN)
        return channel >= 0 ? channel : await_socket(meeting, deadline_ns, err);
    char name[32];
    snprintf(name, sizeof name, ".attach_pid%d", process->inner_pid);
    int trigger = check_powers(process, err) ? create_trigger(meeting, name, err) : -1;
    if (trigger < 0)
        return -1;
    /* A second signal, from an ijen beside us, would print a thread dump. */
    bool is_first = flock(trigger, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
    channel = try_connect(meeting);
    if (channel < 0 && jvm_check_running(&meeting->jvm, err)) {
        if (is_first && !takes_signal(&meeting->jvm))
            refuse_signal(&meeting->jvm, err);
        else if (is_first && kill(process->pid, SIGQUIT) != 0)
            error_errno(err, "cannot signal JVM %d", process->pid);
        else
            channel = await_socket(meeting, deadline_ns, err);
    }
    /* A frozen JVM meets the signal when it thaws, and then must still find the file. */
    bool is_owed = channel < 0 && process_refresh(process) &&
                   (process->is_stopped || process->pending_signals & process_signal_bit(SIGQUIT));
    if (is_first && !is_owed)
        owner_remove(process, meeting->tmp_fd, name);
    file_close(&trigger);
    return channel;
}

int hotspot_attach_open(struct meeting *meeting, int64_t deadline_ns, struct error *err) {
    /* Leaves time for the JVM to act on a signal sent at the last moment. */
    return await_start(meeting, deadline_ns - 2 * NS_PER_S, err)
               ? open_channel(meeting, deadline_ns, err)
               : -1;
}

bool hotspot_attach_send(int channel, const char *command, const char *path, const char *option) {
    /* The version, the command, and always three arguments. */
    char request[HOTSPOT_MAX_ARGUMENT_BYTES + 64];
    int size = snprintf(request, sizeof request, "1%c%.16s%c%.*s%c%.16s%c", 0, command, 0,
                        HOTSPOT_MAX_ARGUMENT_BYTES, path, 0, option, 0);
    return channel_send(channel, (struct bytes){(const uint8_t *)request, (size_t)size + 1}, NULL);
}

static bool exchange(int channel, const char *path, int64_t deadline_ns, char *reply,
                     size_t capacity) {
    if (!hotspot_attach_send(channel, "load", path, "true")) /* The path is absolute. */
        return true;
    for (size_t at = 0; channel_await(channel, deadline_ns);) {
        ssize_t got = read(channel, reply + at, capacity - 1 - at);
        if (got <= 0)
            return true;
        at += (size_t)got;
    }
    return false;
}

/* The listener's status on one line; then Agent_OnAttach's, bare on JDK 8 and labelled later; or,
 * when it was never called, a message. JDK 21 and later give that message a status of 0. */
static bool parse_reply(const struct jvm *jvm, char *reply, const char *path, int *result,
                        struct error *err) {
    static const char LABEL[] = "return code: ";
    pid_t pid = jvm->process.pid;
    if (!reply[0])
        return error_set(err, ERR_SYSTEM,
                         "JVM %d hung up on the request to attach; run ijen with its user and "
                         "group (%u:%u), or as root",
                         pid, jvm->process.uid, jvm->process.gid);
    char *rest;
    long status = strtol(reply, &rest, 10);
    rest += strspn(rest, "\n");
    const char *code = text_starts_with(rest, LABEL) ? rest + strlen(LABEL) : rest;
    char *end;
    *result = (int)strtol(code, &end, 10);
    if (status == 0 && end != code)
        return true;
    if (strstr(rest, "live phase")) {
        *result = LOAD_TOO_EARLY;
        return true;
    }
    if (strstr(rest, "EnableDynamicAgentLoading")) {
        struct jvm known = *jvm;
        known.launch.agent_loading_disabled = true;
        return jvm_check_attachable(&known, err);
    }
    for (char *newline = strchr(rest, '\n'); newline; newline = strchr(newline, '\n'))
        *newline = newline[1] ? ' ' : '\0';
    process_make_printable(rest);
    return error_set(
        err, ERR_SYSTEM,
        "JVM %d could not load %s (%s); it needs glibc 2.17 or later, or musl, and the "
        "JVM's processor, and no security policy may forbid loading it",
        pid, path, rest[0] ? rest : "it gave no reason");
}

bool hotspot_attach_load(struct meeting *meeting, const char *path, int64_t deadline_ns,
                         int *result, struct error *err) {
    int channel = hotspot_attach_open(meeting, deadline_ns, err);
    if (channel < 0)
        return false;
    char reply[768] = "";
    bool answered = exchange(channel, path, deadline_ns, reply, sizeof reply);
    file_close(&channel);
    if (!answered)
        return refuse_silence(&meeting->jvm, err);
    return (reply[0] || jvm_check_running(&meeting->jvm, err)) &&
           parse_reply(&meeting->jvm, reply, path, result, err);
}
