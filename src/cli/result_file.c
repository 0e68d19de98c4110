#include "cli/result_file.h"

#include "base/arena.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static const int ENDING_SIGNALS[RESULT_FILE_SIGNALS] = {SIGINT, SIGTERM, SIGHUP};

/* For the handler, which has no other way to find it. */
static const char *volatile partial_to_remove;

static void remove_and_end(int signal_number) {
    unlink(partial_to_remove);
    raise(signal_number);
}

/* A signal that is ignored, or that the command handles itself, ends nothing. */
static void guard_partial(struct result_file *file) {
    struct sigaction action = {.sa_handler = remove_and_end, .sa_flags = SA_RESETHAND};
    partial_to_remove = file->partial;
    for (size_t i = 0; i < RESULT_FILE_SIGNALS; i++) {
        struct sigaction current;
        file->guards[i] = sigaction(ENDING_SIGNALS[i], NULL, &current) == 0 &&
                          current.sa_handler == SIG_DFL &&
                          sigaction(ENDING_SIGNALS[i], &action, NULL) == 0;
    }
}

static bool is_an_input(const struct stat *output, const char *const *inputs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct stat input;
        if (stat(inputs[i], &input) == 0 && input.st_dev == output->st_dev &&
            input.st_ino == output->st_ino)
            return true;
    }
    return false;
}

bool result_file_open(struct result_file *file, const char *path, const char *const *inputs,
                      size_t input_count, struct error *err) {
    *file = (struct result_file){.stream = stdout};
    if (!path)
        return true;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISREG(status.st_mode) && is_an_input(&status, inputs, input_count))
        return error_set(err, ERR_USAGE, "%s is also an input; name another output", path);

    bool is_replaced = !exists || (S_ISREG(status.st_mode) && !text_starts_with(path, "/dev/"));
    file->path = exists && is_replaced ? realpath(path, NULL) : NULL;
    file->path = file->path ? file->path : strdup(path);
    memory_require(file->path != NULL);
    if (is_replaced)
        memory_require(asprintf(&file->partial, "%s.%d.partial", file->path, (int)getpid()) > 0);
    file->stream = is_replaced ? fopen(file->partial, "wxe") : fopen(path, "we");
    if (file->stream && exists && is_replaced)
        fchmod(fileno(file->stream), status.st_mode & 0777);
    if (file->stream && is_replaced)
        guard_partial(file);
    if (file->stream)
        return true;
    error_errno(err, "cannot write %s", path);
    free(file->path);
    free(file->partial);
    return false;
}

bool result_file_close(struct result_file *file, bool is_whole, struct error *err) {
    bool is_written = fflush(file->stream) == 0 && !ferror(file->stream);
    if (file->path)
        is_written &= fclose(file->stream) == 0;
    if (is_whole && is_written && file->partial)
        is_written = rename(file->partial, file->path) == 0;
    if (is_whole && !is_written)
        error_errno(err, "cannot write %s", file->path ? file->path : "to standard output");
    if (file->partial && !(is_whole && is_written))
        unlink(file->partial);
    for (size_t i = 0; i < RESULT_FILE_SIGNALS; i++) {
        if (file->guards[i])
            signal(ENDING_SIGNALS[i], SIG_DFL);
    }
    free(file->path);
    free(file->partial);
    return is_whole && is_written;
}
