#include "os/process.h"

#include "os/clock.h"
#include "os/file.h"

#include <dirent.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 1024 * 1024, KEPT_NAME_BYTES = 15, START_TIME_FIELD = 22 };

struct process_path process_entry(pid_t pid, const char *entry) {
    struct process_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", pid, entry);
    return path;
}

struct process_path process_view_of(pid_t pid, const char *path) {
    struct process_path view;
    snprintf(view.text, sizeof view.text, "/proc/%d/%s%s", pid, path[0] == '/' ? "root" : "cwd/",
             path);
    return view;
}

void process_make_printable(char *text) {
    for (uint8_t *at = (uint8_t *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* The C1 controls, in UTF-8. */
            at[0] = at[1] = '?';
        else if (*at < ' ' || *at == 0x7f)
            *at = '?';
    }
}

/* `label` is like "\nUid:". Empty when the kernel has no such line. */
static const char *status_line(const char *status, const char *label) {
    const char *line = strstr(status, label);
    return line ? line + strlen(label) + 1 : "";
}

/* The number in that column, or in the last column if there are fewer. */
static uint64_t status_number(const char *status, const char *label, unsigned column, int base) {
    char *end;
    uint64_t number = strtoull(status_line(status, label), &end, base);
    for (; column > 0 && *end == '\t'; column--)
        number = strtoull(end, &end, base);
    return number;
}

static void parse_status(const char *status, struct process *process) {
    char state = status_line(status, "\nState:")[0];
    process->is_stopped = state == 'T' || state == 't';
    process->is_zombie = state == 'Z' || state == 'X';
    process->group_pid = (pid_t)status_number(status, "\nTgid:", 0, 10);
    process->inner_pid = (pid_t)status_number(status, "\nNSpid:", UINT_MAX, 10);
    if (process->inner_pid == 0)
        process->inner_pid = process->pid;
    process->uid = (uid_t)status_number(status, "\nUid:", 1, 10);
    process->gid = (gid_t)status_number(status, "\nGid:", 1, 10);
    process->thread_count = (unsigned)status_number(status, "\nThreads:", 0, 10);
    process->caught_signals = status_number(status, "\nSigCgt:", 0, 16);
    process->pending_signals = status_number(status, "\nShdPnd:", 0, 16);
    process->capabilities = status_number(status, "\nCapEff:", 0, 16);
    process->has_seccomp = status_number(status, "\nSeccomp:", 0, 10) != 0;
}

/* The name, in the second field, may itself hold spaces and parentheses. */
static bool parse_stat(const char *stat, struct process *process) {
    const char *name = strchr(stat, '(');
    const char *at = strrchr(stat, ')');
    if (!name || !at)
        return false;
    snprintf(process->name, sizeof process->name, "%.*s", (int)(at - name - 1), name + 1);
    process_make_printable(process->name);
    for (int field = 2; at && field < START_TIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    if (at)
        process->start_ns = strtoll(at, NULL, 10) * (NS_PER_S / sysconf(_SC_CLK_TCK));
    return at != NULL;
}

bool process_read(pid_t pid, struct process *process) {
    struct process read = {.pid = pid};
    struct buffer status = {0};
    struct buffer stat = {0};
    bool found = file_read(process_entry(pid, "status").text, MAX_FILE_BYTES, &status) &&
                 file_read(process_entry(pid, "stat").text, MAX_FILE_BYTES, &stat) &&
                 parse_stat(buffer_text(&stat), &read);
    if (found) {
        parse_status(buffer_text(&status), &read);
        *process = read;
    }
    buffer_free(&status);
    buffer_free(&stat);
    return found;
}

bool process_refresh(struct process *process) {
    struct process now;
    if (!process_read(process->pid, &now) || now.start_ns != process->start_ns || now.is_zombie)
        return false;
    *process = now;
    return true;
}

int64_t process_age_ns(const struct process *process) {
    return clock_read_ns(CLOCK_BOOTTIME) - process->start_ns;
}

bool process_has_thread_named(pid_t pid, const char *name) {
    DIR *threads = opendir(process_entry(pid, "task").text);
    if (!threads)
        return false;
    char wanted[KEPT_NAME_BYTES + 2];
    snprintf(wanted, sizeof wanted, "%.*s\n", KEPT_NAME_BYTES, name);
    struct buffer found = {0};
    bool matches = false;
    for (const struct dirent *thread; !matches && (thread = readdir(threads));) {
        char entry[sizeof thread->d_name + 16];
        snprintf(entry, sizeof entry, "task/%s/comm", thread->d_name);
        found.size = 0;
        matches = thread->d_name[0] != '.' &&
                  file_read(process_entry(pid, entry).text, sizeof wanted, &found) &&
                  strcmp(buffer_text(&found), wanted) == 0;
    }
    buffer_free(&found);
    closedir(threads);
    return matches;
}

struct user_name process_user_name(uid_t uid) {
    struct user_name name;
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[4096];
    if (getpwuid_r(uid, &entry, strings, sizeof strings, &found) == 0 && found)
        snprintf(name.text, sizeof name.text, "%s", found->pw_name);
    else
        snprintf(name.text, sizeof name.text, "%u", uid);
    return name;
}
