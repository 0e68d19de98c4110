#include "attach/meeting.h"

#include "attach/inside.h"
#include "attach/loan.h"
#include "attach/owner.h"
#include "os/clock.h"
#include "os/file.h"
#include "schema/control.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define TURN_WAIT_NS (8 * NS_PER_S)
#define TURN_CHECK_NS (20 * NS_PER_MS)

#define TMP_CURE                                                                                   \
    "give the container a writable /tmp (docker: --tmpfs /tmp; Kubernetes: an emptyDir), or "      \
    "launch the JVM with -agentpath"

static void reopen(struct meeting *meeting) {
    file_close(&meeting->tmp_fd);
    meeting->tmp_fd = inside_open(meeting->jvm.process.pid, "/tmp");
}

bool meeting_open(struct meeting *meeting, const struct jvm *jvm, struct error *err) {
    *meeting = (struct meeting){.jvm = *jvm, .tmp_fd = -1};
    reopen(meeting);
    return meeting->tmp_fd >= 0 || errno == ENOENT ||
           error_errno(err, "cannot reach the /tmp of JVM %d", jvm->process.pid);
}

static bool refuse_absent(pid_t pid, struct error *err) {
    error_errno(
        err, "JVM %d has no /tmp, the only place where HotSpot listens, and making one fails", pid);
    return error_append(err, "; " TMP_CURE);
}

static bool refuse_read_only(pid_t pid, struct error *err) {
    int cause = errno;
    error_set(err, ERR_SYSTEM,
              "the /tmp of JVM %d is read-only, and HotSpot listens nowhere else. ", pid);
    if (cause == EPERM || cause == EACCES)
        return error_append(err, "Lending it another takes root on the host, or the user who made "
                                 "a rootless container; run ijen so, " TMP_CURE);
    return error_append(err, "Lending it another fails (%s); " TMP_CURE,
                        cause == EXDEV    ? "its mounts are shared with other processes"
                        : cause == EMLINK ? "it holds too many files"
                        : cause == ENOSYS ? "that takes Linux 5.2"
                                          : strerror(cause));
}

/* It stays, as the agent's socket does. */
static bool make_tmp(struct meeting *meeting, struct error *err) {
    const struct process *process = &meeting->jvm.process;
    int root_fd = inside_open(process->pid, "/");
    int fd = mkdirat(root_fd, "tmp", S_IRWXU) == 0
                 ? openat(root_fd, "tmp", O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                 : owner_make_folder(process, root_fd, "tmp");
    bool is_made = (fd >= 0 && owner_set_mode(process, fd, S_ISVTX | ACCESSPERMS)) ||
                   refuse_absent(process->pid, err);
    file_close(&fd);
    file_close(&root_fd);
    reopen(meeting);
    return is_made;
}

static bool is_lent(const struct meeting *meeting) {
    struct stat status;
    return fstatat(meeting->tmp_fd, CONTROL_LENT_NAME, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* The lock is on the JVM's mount namespace, the one file that every ijen can open. */
static int await_turn(pid_t pid, struct error *err) {
    int fd = open(process_entry(pid, "ns/mnt").text, O_RDONLY | O_CLOEXEC);
    int64_t deadline_ns = clock_now_ns() + TURN_WAIT_NS;
    while (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0) {
        if (clock_now_ns() > deadline_ns) {
            file_close(&fd);
            error_set(err, ERR_STATE,
                      "another ijen has lent JVM %d a /tmp, as for a heap dump; try again when it "
                      "is done",
                      pid);
            return -1;
        }
        clock_sleep_ns(TURN_CHECK_NS);
    }
    if (fd < 0)
        error_errno(err, "cannot reach the mounts of JVM %d", pid);
    return fd;
}

bool meeting_prepare(struct meeting *meeting, struct error *err) {
    pid_t pid = meeting->jvm.process.pid;
    if (meeting->tmp_fd < 0)
        return jvm_check_running(&meeting->jvm, err) && make_tmp(meeting, err);
    if (!inside_is_mounted(meeting->tmp_fd, ST_RDONLY) && !is_lent(meeting))
        return true;
    int turn_fd = await_turn(pid, err);
    if (turn_fd < 0)
        return false;
    reopen(meeting);
    bool is_writable = !inside_is_mounted(meeting->tmp_fd, ST_RDONLY);
    int lent_fd = is_writable ? -1 : loan_space(&meeting->keeper, pid, meeting->tmp_fd);
    if (lent_fd < 0) {
        deputy_dismiss(&meeting->keeper);
        file_close(&turn_fd);
        return is_writable || refuse_read_only(pid, err);
    }
    file_close(&meeting->tmp_fd);
    meeting->tmp_fd = lent_fd;
    meeting->turn_fd = turn_fd;
    return true;
}

void meeting_restore(struct meeting *meeting) {
    if (meeting->keeper.pid == 0)
        return;
    deputy_dismiss(&meeting->keeper);
    flock(meeting->turn_fd, LOCK_UN); /* Another JVM's deputy may have the descriptor too. */
    file_close(&meeting->turn_fd);
    reopen(meeting);
}

void meeting_close(struct meeting *meeting) {
    meeting_restore(meeting);
    file_close(&meeting->tmp_fd);
}

bool meeting_foresee(const struct meeting *meeting, const char **plan, struct error *err) {
    pid_t pid = meeting->jvm.process.pid;
    *plan = "";
    if (meeting->tmp_fd < 0) {
        int root_fd = inside_open(pid, "/");
        bool is_writable = faccessat(root_fd, ".", W_OK, 0) == 0;
        file_close(&root_fd);
        *plan = "; the JVM has no /tmp, so ijen makes one";
        return is_writable || refuse_absent(pid, err);
    }
    if (!inside_is_mounted(meeting->tmp_fd, ST_RDONLY))
        return true;
    *plan = "; its /tmp is read-only, so ijen lends it another for a moment";
    return loan_is_possible(pid, meeting->tmp_fd) || refuse_read_only(pid, err);
}

static int connect_if_its_own(const struct process *process, int socket_fd, int type) {
    struct stat status;
    bool is_its_own =
        fstat(socket_fd, &status) == 0 && S_ISSOCK(status.st_mode) && status.st_uid == process->uid;
    errno = ENOENT;
    int channel = is_its_own ? owner_connect(process, socket_fd, type) : -1;
    file_close(&socket_fd);
    return channel;
}

int meeting_connect(const struct meeting *meeting, const char *prefix, int type) {
    const struct process *process = &meeting->jvm.process;
    char name[64];
    snprintf(name, sizeof name, "%s%d", prefix, process->inner_pid);
    return connect_if_its_own(process,
                              openat(meeting->tmp_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC), type);
}

int meeting_connect_held(const struct meeting *meeting, const char *prefix, int type) {
    const struct process *process = &meeting->jvm.process;
    return connect_if_its_own(process, owner_find_held(process, prefix), type);
}
