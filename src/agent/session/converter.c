#include "agent/session/converter.h"

#include "agent/session/library.h"
#include "agent/session/spool.h"
#include "os/channel.h"
#include "os/clock.h"
#include "os/destination.h"
#include "os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_LIMIT_NS (600 * NS_PER_S)
#define TIDY_LIMIT_NS (10 * NS_PER_S)

/* The child's descriptors, after standard input, output and error. */
enum { CHILD_PROGRAM_FD = 3, CHILD_FD_COUNT };
#define CHILD_PROGRAM_PATH "/proc/self/fd/3"

/* The JVM opens most files without O_CLOEXEC, and posix_spawn has no portable "close the rest". */
static int add_close_actions(posix_spawn_file_actions_t *actions) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return errno;
    int cause = 0;
    for (const struct dirent *entry; cause == 0 && (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd >= CHILD_FD_COUNT)
            cause = posix_spawn_file_actions_addclose(actions, fd);
    }
    closedir(folder);
    return cause;
}

/* Before glibc 2.24 the child gives up on any that sigaction refuses, so not sigfillset. */
static void list_catchable_signals(sigset_t *set) {
    sigemptyset(set);
    for (int number = 1; number <= SIGSYS; number++) {
        if (number != SIGKILL && number != SIGSTOP)
            sigaddset(set, number);
    }
}

/* 0 or an errno. `fds` become the child's first descriptors. */
static int spawn(char **argv, const int fds[CHILD_FD_COUNT], pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigset_t catchable;
    sigemptyset(&none);
    list_catchable_signals(&catchable);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &catchable);
    /* Its own process group: a second Ctrl-C at the JVM's terminal must not cost the output.
     * Without USEVFORK, a glibc before 2.24 would fork the whole JVM. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_USEVFORK);
    int cause = 0;
    int copies[CHILD_FD_COUNT];
    for (int i = 0; i < CHILD_FD_COUNT; i++) {
        /* Out of the way first, so that placing one cannot overwrite another. */
        copies[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, CHILD_FD_COUNT);
        if (cause == 0)
            cause =
                copies[i] < 0 ? errno : posix_spawn_file_actions_adddup2(&actions, copies[i], i);
    }
    if (cause == 0)
        cause = add_close_actions(&actions);
    /* No environment: the application's may hold LD_PRELOAD, and secrets. */
    if (cause == 0)
        cause =
            posix_spawn(child, CHILD_PROGRAM_PATH, &actions, &attributes, argv, (char *[]){NULL});
    for (int i = 0; i < CHILD_FD_COUNT; i++)
        file_close(&copies[i]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

/* Keeps the start of what the child says, until it ends. */
static void hear(pid_t child, int pipe_fd, int64_t limit_ns, char *said, size_t capacity) {
    int64_t deadline_ns = clock_now_ns() + limit_ns;
    while (channel_await(pipe_fd, deadline_ns)) {
        char block[512];
        ssize_t got = read(pipe_fd, block, sizeof block);
        if (got == 0 || (got < 0 && errno != EINTR))
            return;
        size_t size = strlen(said);
        snprintf(said + size, capacity - size, "%.*s", got > 0 ? (int)got : 0, block);
    }
    kill(child, SIGKILL);
}

static bool await_child(pid_t child, int pipe_fd, int output_fd, const char *command,
                        struct error *err) {
    char said[512] = "";
    bool tidies = strcmp(command, "tidy") == 0;
    hear(child, pipe_fd, tidies ? TIDY_LIMIT_NS : TIME_LIMIT_NS, said, sizeof said);
    int status;
    pid_t reaped;
    do {
        reaped = waitpid(child, &status, 0);
    } while (reaped < 0 && errno == EINTR);
    /* An application that reaps every child, or ignores SIGCHLD, leaves us no status. */
    if (reaped == child ? status == 0 : !said[0] && (tidies || file_size(output_fd) > 0))
        return true;
    said[strcspn(said, "\n")] = 0;
    return error_set(err, ERR_SYSTEM, "`ijen %s` failed: %s", command,
                     said[0] ? said : "no reason given");
}

static bool run_command(char **argv, int input_fd, int output_fd, int program_fd,
                        struct error *err) {
    int errors[2];
    if (pipe2(errors, O_CLOEXEC) != 0)
        return error_errno(err, "cannot prepare `ijen %s`", argv[1]);
    pid_t child = 0;
    int cause = spawn(
        argv, (int[]){input_fd, output_fd >= 0 ? output_fd : errors[1], errors[1], program_fd},
        &child);
    file_close(&errors[1]);
    errno = cause;
    bool done = cause == 0 ? await_child(child, errors[0], output_fd, argv[1], err)
                           : error_errno(err, "cannot run `ijen %s`", argv[1]);
    file_close(&errors[0]);
    return done;
}

static bool run_program(const struct converter_job *job, int input_fd, int program_fd,
                        struct error *err) {
    enum { FIXED_WORDS = 6 };
    char title[32];
    snprintf(title, sizeof title, "--title=JVM %d", getpid());
    char *argv[FIXED_WORDS + OPTIONS_MAX_FLAGS + 1] = {
        "ijen",
        options_want_report(job->options) ? "report" : "convert",
        "/proc/self/fd/0",
        "-o",
        (char *)job->options->format->name,
        title};
    options_list_flags(job->options, argv + FIXED_WORDS);
    if (lseek(input_fd, 0, SEEK_SET) != 0 || !destination_empty(job->output_fd))
        return error_errno(err, "cannot prepare `ijen convert`");
    return run_command(argv, input_fd, job->output_fd, program_fd, err);
}

static int open_installed_program(struct error *err) {
    char path[PATH_MAX + 32];
    const char *library = library_path();
    int folder_size = (int)(file_base_name(library) - library);
    struct stat folder;
    snprintf(path, sizeof path, "%.*s.", folder_size, library);
    /* Anyone may put a program beside a copy in /tmp. */
    if (text_starts_with(file_base_name(library), "libijen-") &&
        (stat(path, &folder) != 0 || folder.st_mode & S_IWOTH)) {
        error_set(err, ERR_SYSTEM, "there is no ijen beside this temporary copy of the agent");
        return -1;
    }
    /* An agent for another C library is in lib/ijen/PLATFORM. */
    static const char *const PLACES[] = {"../bin/ijen", "ijen", "../../../bin/ijen"};
    size_t count = COUNT_OF(PLACES) - !strstr(library, "/ijen/linux-");
    int fd = -1;
    for (size_t i = 0; i < count && fd < 0; i++) {
        snprintf(path, sizeof path, "%.*s%s", folder_size, library, PLACES[i]);
        fd = open(path, O_PATH | O_CLOEXEC);
    }
    if (fd < 0)
        error_set(err, ERR_SYSTEM, "there is no ijen in ../bin or beside %s", library);
    return fd;
}

bool converter_check(const struct options *options, struct error *err) {
    bool has_triggers = options->rolling.trigger_count > 0;
    if (!has_triggers && (!options->file[0] || !options->format || options->format->is_recording))
        return true;
    int fd = open_installed_program(err);
    if (fd < 0 && has_triggers)
        return error_append(err, " to save incidents; install it, or use `ijen watch`");
    if (fd < 0)
        return error_append(err, " to make %s; write a .jfr file, and give that to `ijen convert`",
                            options->file);
    file_close(&fd);
    return true;
}

/* A file that is still being written is copied first, so that the child sees it stand still. */
static int copy_whole_part(const struct converter_job *job, struct error *err) {
    struct spool copy;
    if (!spool_create(&copy, "", err))
        return -1;
    unlink(copy.path);
    if (!file_copy(job->recording_fd, job->size, copy.fd)) {
        error_errno(err, "cannot write %s", copy.path);
        file_close(&copy.fd);
    }
    return copy.fd;
}

bool converter_run(const struct converter_job *job, struct error *err) {
    bool is_file = !file_is_folder(job->recording_fd);
    bool is_recording = is_file && job->options->format->is_recording;
    bool is_growing = is_file && job->is_growing;
    if (file_is_same(job->recording_fd, job->output_fd))
        return is_recording ||
               error_set(err, ERR_USAGE, "that is the recording itself; choose another file");
    if (is_recording)
        return (destination_empty(job->output_fd) &&
                file_copy(job->recording_fd, job->size, job->output_fd)) ||
               error_set(err, ERR_SYSTEM, "%s", strerror(errno));

    int installed_fd = job->program_fd < 0 ? open_installed_program(err) : -1;
    int program_fd = job->program_fd < 0 ? installed_fd : job->program_fd;
    int copy_fd = program_fd >= 0 && is_growing ? copy_whole_part(job, err) : -1;
    int input_fd = is_growing ? copy_fd : job->recording_fd;
    bool converted =
        program_fd >= 0 && input_fd >= 0 && run_program(job, input_fd, program_fd, err);
    file_close(&copy_fd);
    file_close(&installed_fd);
    return converted;
}

bool converter_tidy(int folder_fd, int program_fd, struct error *err) {
    char *argv[] = {"ijen", "tidy", "--quiet", "/proc/self/fd/0", NULL};
    int installed_fd = program_fd < 0 ? open_installed_program(err) : -1;
    program_fd = program_fd < 0 ? installed_fd : program_fd;
    bool done = program_fd >= 0 && run_command(argv, folder_fd, -1, program_fd, err);
    file_close(&installed_fd);
    return done;
}

bool converter_read_settings(const char *path, struct buffer *text, struct error *err) {
    int program_fd = open_installed_program(err);
    if (program_fd < 0)
        return error_append(err,
                            " to read %s; give what `ijen list --settings %s --as-options` "
                            "prints instead",
                            path, path);
    char *argv[] = {"ijen", "list", "--as-options", "--settings", (char *)path, NULL};
    int output_fd = file_in_memory("ijen-settings");
    bool done = output_fd >= 0 ? run_command(argv, output_fd, output_fd, program_fd, err)
                               : error_errno(err, "cannot read %s", path);
    done = done && (file_read(file_path_of(output_fd).text, OPTIONS_TEXT_BYTES, text) ||
                    error_errno(err, "cannot read %s", path));
    text->size -= done && text->size > 0; /* The line's end. */
    file_close(&output_fd);
    file_close(&program_fd);
    return done;
}
