/* The requests that are running, and what became of some that have ended. Only inside the gate, or
 * on the recorder's thread.
 *
 * A request has a slot from its beginning until its end, or, if it is kept, until the recorder has
 * written it. After that only its outcome is remembered, and only if something may still ask. */
#ifndef IJEN_AGENT_REQUESTS_SLOTS_H
#define IJEN_AGENT_REQUESTS_SLOTS_H

#include "agent/requests/folding.h"
#include "agent/requests/handle.h"
#include "agent/vm/thread_record.h"
#include "agent/vm/virtual.h"
#include "base/error.h"
#include "schema/events/request.h"

enum { SLOTS_MAX = 1 << HANDLE_SLOT_BITS, TRACE_ID_DIGITS = 32, LABELS_BYTES = 160 };

struct request_slot {
    _Alignas(64) _Atomic uint64_t state; /* 0 when free; else twice the serial, plus 1 if locked. */
    atomic_bool is_watched;              /* An event or a task has its handle. */
    /* The rest is for whoever has locked it. */
    bool is_in_file; /* An event was written with its id, so it has to be kept. */
    bool has_ended;
    bool has_failed;
    bool has_labels;
    uint16_t endpoint; /* 0 until that is settled. */
    uint16_t status;
    uint32_t stands_for;
    uint32_t described_in_chunk;
    const char *outcome;
    int64_t start_ns;
    int64_t end_ns;
    void *note;
    struct thread_record *ended_on;
    int64_t sums[REQUEST_SUM_COUNT];
    char trace_id[TRACE_ID_DIGITS + 1];
    union {
        char name[ENDPOINT_NAME_BYTES]; /* Its method and folded path, while `endpoint` is 0. */
        struct virtual_thread ended_on_virtual;
    };
    char labels[LABELS_BYTES];
};

/* For the session thread, while the gate is closed. */
MUST_CHECK bool slots_open(struct error *err);
void slots_close(void);
size_t slots_memory_in_use(void);

/* Whether any request has begun in this recording. */
extern atomic_bool slots_are_used;

/* A locked slot with nothing in it, and its handle. When all are taken, an old request is handed to
 * `abandon`, locked, which has to end it. NULL when even that fails. */
struct request_slot *slot_claim(int64_t thread, void (*abandon)(struct request_slot *slot),
                                uint64_t *handle);

/* NULL when the request has no slot any more. */
struct request_slot *slot_lock(uint64_t handle);
SIGNAL_SAFE struct request_slot *slot_try_lock(uint64_t handle); /* Or stays locked for long. */
SIGNAL_SAFE void slot_unlock(struct request_slot *slot);
void slot_free(struct request_slot *slot); /* In place of unlocking. */

uint64_t slot_handle(const struct request_slot *slot);

/* Has its outcome remembered. False when it has no slot. */
SIGNAL_SAFE bool slot_watch(uint64_t handle);

/* Hands each slot that is in use to `visit`, locked, which has to unlock or free it. */
void slots_visit(void (*visit)(struct request_slot *slot, void *context), void *context);

/* For a locked slot whose request has ended. */
void slot_remember(const struct request_slot *slot);

struct request_fate {
    uint32_t endpoint; /* 0 when it is not settled, or is forgotten. */
    bool is_running;
    bool is_kept;
    int64_t ended_ago_s; /* Roughly; large when it is forgotten. */
};

/* All is 0 or false for a handle of an earlier recording. */
struct request_fate slot_fate(uint64_t handle, int64_t now_ns);

/* The same for one that has no slot. */
SIGNAL_SAFE struct request_fate slot_recall(uint64_t handle, int64_t now_ns);

#endif
