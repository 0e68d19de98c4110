#include "agent/session/session.h"

#include "agent/session/console.h"
#include "agent/session/converter.h"
#include "agent/session/recording.h"
#include "agent/session/spool.h"
#include "agent/vm/vm.h"
#include "os/clock.h"
#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

/* One recording and its files. After it has ended, what is left answers `status`. */
struct job {
    enum control_state state;
    struct options options; /* Its `file` is the output's final name. */
    struct recording *recording;
    struct recording_status last;
    struct error failure;
    int64_t deadline_ns;
    int64_t tick_ns;
    int follower;     /* The client that waits for the end, or -1. */
    struct spool jfr; /* Its path is empty when the JFR is the output itself. */
    int output_fd;    /* Still to be filled from the spool, or -1. */
    int converter_fd;
};

static struct job job = {.follower = -1, .jfr.fd = -1, .output_fd = -1, .converter_fd = -1};

/* A client that has gone is noticed, and dropped, by the server. */
static void tell(int client, const struct message *message) {
    bool sent = message_send(client, message);
    (void)sent;
}

static void tell_error(int client, const struct error *err) {
    struct message message;
    message_init_error(&message, err);
    tell(client, &message);
}

static void tell_notice(void *client, const char *text) {
    struct message message;
    message_init(&message, VERB_NOTICE);
    snprintf(message.text, sizeof message.text, "%s", text);
    tell(*(int *)client, &message);
}

static void describe(enum verb verb, struct message *message) {
    struct recording_status status = job.recording ? recording_status(job.recording) : job.last;
    message_init(message, verb);
    message->state = job.state;
    message->elapsed_ns = status.elapsed_ns;
    message->samples = (int64_t)status.samples;
    message->size = (int64_t)status.file_bytes;
    message->error_kind = job.failure.kind;
    memcpy(message->text, job.failure.message, sizeof message->text);
    memcpy(message->options, job.options.text, sizeof message->options);
    memcpy(message->file, job.options.file, sizeof message->file);
    memcpy(message->spool, job.jfr.path, sizeof message->spool);
}

static void release(struct job *done) {
    /* A client may still hold the same open file, and would keep the lock alive. */
    if (done->jfr.fd >= 0)
        flock(done->jfr.fd, LOCK_UN);
    file_close(&done->jfr.fd);
    file_close(&done->output_fd);
    file_close(&done->converter_fd);
    done->jfr.path[0] = 0;
    done->follower = -1;
    done->state = STATE_IDLE;
}

static int take(int *fd) {
    int taken = *fd;
    *fd = -1;
    return taken;
}

static bool open_files(struct job *next, struct message *request, struct error *err) {
    const struct output_format *format = next->options.format;
    if (request->output_fd >= 0 && !format)
        return error_set(err, ERR_USAGE, "the request names an output but no format");
    if (request->output_fd >= 0 && format->is_recording && file_is_regular(request->output_fd)) {
        if (flock(request->output_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
            return error_set(err, ERR_STATE,
                             "another JVM is recording to %s; put %%p in the name to give each "
                             "its own file",
                             request->file);
        next->jfr.fd = take(&request->output_fd);
        return true;
    }
    next->output_fd = take(&request->output_fd);
    next->converter_fd = take(&request->converter_fd);
    return spool_create(&next->jfr, request->file, err);
}

static bool start_recording(struct job *next, int client, struct error *err) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    if (!vm_thread_enter("ijen session", err))
        return false;
    /* Entering opens the thread to the JVM's signals. It needs only SIGUSR2, to suspend it. */
    sigdelset(&blocked, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    struct recording_listener listener = {.on_notice = tell_notice, .context = &client};
    next->recording = recording_start(&next->options.plan, next->jfr.fd, listener, err);
    if (!next->recording)
        vm_thread_leave();
    return next->recording != NULL;
}

static bool refuse_second_recording(struct error *err) {
    struct buffer what = {0};
    plan_describe(&job.options.plan, &what);
    error_set(err, ERR_STATE,
              "a recording is already running (%s for %s%s%s); end it with `ijen stop`, or "
              "copy what it has with `ijen dump`",
              buffer_text(&what),
              units_format(UNIT_NANOSECONDS, recording_status(job.recording).elapsed_ns).text,
              job.options.file[0] ? ", to " : "", job.options.file);
    buffer_free(&what);
    return false;
}

static bool start(int client, struct message *request, struct error *err) {
    if (job.state == STATE_RECORDING)
        return refuse_second_recording(err);
    struct job next = {.follower = -1, .jfr.fd = -1, .output_fd = -1, .converter_fd = -1};
    if (!options_add_text(&next.options, request->options, err) ||
        !options_finish(&next.options, err) || !open_files(&next, request, err) ||
        !start_recording(&next, client, err)) {
        if (next.jfr.path[0])
            unlink(next.jfr.path);
        release(&next);
        return false;
    }
    if (job.state == STATE_HOLDING) {
        char text[PATH_MAX + 64];
        snprintf(text, sizeof text, "the recording before this one stays in %s", job.jfr.path);
        tell_notice(&client, text);
        release(&job);
    }
    job = next;
    job.state = STATE_RECORDING;
    job.follower = request->follow ? client : -1;
    memcpy(job.options.file, request->file, sizeof job.options.file);
    int64_t now_ns = clock_now_ns();
    int64_t duration_ns = job.options.plan.duration_ns;
    job.deadline_ns = duration_ns > 0 ? now_ns + duration_ns : INT64_MAX;
    job.tick_ns = now_ns + RECORDING_TICK_NS;

    struct message reply;
    describe(VERB_STATE, &reply);
    reply.recording_fd = job.jfr.fd;
    tell(client, &reply);
    return true;
}

static void stop_recording(void) {
    struct error err;
    if (!recording_stop(job.recording, &job.last, &err))
        job.failure = err;
    job.recording = NULL;
    vm_thread_leave();
    job.state = STATE_HOLDING;
}

/* Sends the finished recording. With `hand_over` the client also takes on what is left to do. */
static bool send_recording(int client, bool hand_over) {
    struct message message;
    describe(VERB_RECORDING, &message);
    message.handed_over = hand_over;
    message.recording_fd = job.jfr.fd;
    message.output_fd = hand_over ? job.output_fd : -1;
    return client >= 0 && message_send(client, &message);
}

static void write_output(void) {
    struct converter_job conversion = {
        .options = &job.options,
        .recording_fd = job.jfr.fd,
        .size = job.last.file_bytes,
        .output_fd = job.output_fd,
        .program_fd = job.converter_fd,
    };
    struct error err;
    if (converter_run(&conversion, &err)) {
        unlink(job.jfr.path);
        return;
    }
    error_prefix(&err, "cannot write %s", job.options.file);
    error_append(&err, "; the recording is kept in %s for `ijen convert`", job.jfr.path);
    console_say("%s", err.message);
    job.failure = err;
}

/* Ends the recording. Its output is left to the follower, else to `asker` (which may be -1), and
 * only when neither is there is it done inside the JVM. */
static void end(int asker) {
    if (job.state == STATE_RECORDING)
        stop_recording();
    flock(job.jfr.fd, LOCK_UN);
    bool handed_over = send_recording(job.follower, true);
    if (asker != job.follower && send_recording(asker, !handed_over))
        handed_over = true;
    job.follower = -1;
    if (!handed_over && job.failure.kind != ERR_NONE)
        console_say("the recording ended early: %s", job.failure.message);
    if (!handed_over && job.output_fd >= 0)
        write_output();
    if (handed_over || job.options.file[0])
        release(&job);
}

static bool dump(int client, struct error *err) {
    uint64_t size = job.last.file_bytes;
    if (job.recording && !recording_seal(job.recording, &size, err))
        return false;
    struct message reply;
    describe(VERB_RECORDING, &reply);
    reply.size = (int64_t)size;
    reply.recording_fd = job.jfr.fd;
    tell(client, &reply);
    return true;
}

static bool refuse_when_idle(struct error *err) {
    error_set(err, ERR_STATE, "no recording is running");
    if (job.failure.kind != ERR_NONE)
        error_append(err, " (the last one failed: %s)", job.failure.message);
    else if (job.options.file[0])
        error_append(err, " (the last one is in %s)", job.options.file);
    return error_append(err, "; begin one with `ijen start`");
}

static bool answer(int client, struct message *request, struct error *err) {
    if (request->verb == VERB_START)
        return start(client, request, err);
    if (request->verb == VERB_STATUS) {
        struct message reply;
        describe(VERB_STATE, &reply);
        tell(client, &reply);
        return true;
    }
    if (request->verb != VERB_DUMP && request->verb != VERB_STOP)
        return error_set(err, ERR_USAGE, "that message is an answer, not a request");
    if (job.state == STATE_IDLE)
        return refuse_when_idle(err);
    if (request->verb == VERB_DUMP)
        return dump(client, err);
    if (job.follower >= 0 && job.follower != client)
        tell_notice(&job.follower, "the recording was ended by `ijen stop`");
    end(client);
    return true;
}

void session_serve(int client, struct message *request) {
    struct message accepted;
    struct error err;
    message_init(&accepted, VERB_ACCEPTED);
    /* A client that gave up while the JVM was frozen has told its user that nothing happened. */
    if (message_send(client, &accepted) && !answer(client, request, &err))
        tell_error(client, &err);
}

void session_forget(int client) {
    if (client != job.follower)
        return;
    job.follower = -1;
    if (job.deadline_ns == INT64_MAX)
        end(-1);
}

int64_t session_due_ns(void) {
    if (job.state != STATE_RECORDING)
        return INT64_MAX;
    return job.tick_ns < job.deadline_ns ? job.tick_ns : job.deadline_ns;
}

void session_tick(bool is_urgent) {
    int64_t now_ns = clock_now_ns();
    if (job.state != STATE_RECORDING || (!is_urgent && now_ns < session_due_ns()))
        return;
    job.tick_ns = now_ns + RECORDING_TICK_NS;
    if (now_ns >= job.deadline_ns || !recording_tick(job.recording))
        end(-1);
}

void session_finish(void) {
    if (job.follower >= 0)
        tell_notice(&job.follower, "the JVM is exiting, which ends the recording");
    if (job.state == STATE_RECORDING)
        end(-1);
    if (job.state == STATE_HOLDING)
        console_say("the recording is in %s", job.jfr.path);
}
