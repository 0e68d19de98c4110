/* One recording, from start to finished file: the sources, the recorder, and their order.
 *
 * There is at most one at a time. Every call comes from the session thread, which has entered the
 * JVM (vm_thread_enter), if there is one, from before recording_start until after recording_stop.
 */
#ifndef IJEN_AGENT_SESSION_RECORDING_H
#define IJEN_AGENT_SESSION_RECORDING_H

#include "agent/recorder/sink.h"

#define RECORDING_TICK_NS (100 * NS_PER_MS)

struct recording;

struct recording_status {
    int64_t elapsed_ns; /* Since sampling began. */
    uint64_t samples;
    uint64_t file_bytes;
};

/* Tells whoever asked for the recording something they should know, in one sentence. */
struct recording_listener {
    void (*on_notice)(void *context, const char *text);
    void *context;
};

/* Returns once sampling runs. That is at once at launch, and up to 5 s later when warm code has to
 * be compiled again first; the listener, which is not kept, hears of that before the wait.
 *
 * `files.fd` is a regular file, open for reading and writing and not for appending. It stays the
 * caller's, and is emptied only once the start cannot fail for another reason. */
MUST_CHECK struct recording *recording_start(const struct plan *plan, struct sink_files files,
                                             struct recording_listener listener, struct error *err);

/* Housekeeping, about every RECORDING_TICK_NS. False means that the recording cannot go on, as on
 * a full disk: call recording_stop, which says why. The caller keeps plan->duration_ns. */
MUST_CHECK bool recording_tick(struct recording *recording);

struct recording_status recording_status(const struct recording *recording);

/* Whether any source has handed the recorder an event. `samples` may count those of `cpu` alone. */
bool recording_has_events(const struct recording *recording);

/* Writes out all that is recorded so far and ends the chunk, so that the file's first *size bytes
 * are a whole recording and never change again. See recorder_seal for `next_fd`. */
MUST_CHECK bool recording_seal(struct recording *recording, int next_fd, uint64_t *size,
                               struct error *err);

/* Stops the sources, finishes the file and frees the recording, whatever it returns. False means
 * that writing failed at some point; the file then holds all up to the last good flush. */
MUST_CHECK bool recording_stop(struct recording *recording, struct recording_status *last,
                               struct error *err);

#endif
