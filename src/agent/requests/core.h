/* What request.c gives the rest of this folder, and the source `request`. */
#ifndef IJEN_AGENT_REQUESTS_CORE_H
#define IJEN_AGENT_REQUESTS_CORE_H

#include "agent/requests/request.h"
#include "agent/requests/slots.h"

/* For the session thread, while the gate is closed and the recorder does not use requests. */
MUST_CHECK bool requests_open(double kept_per_second, struct error *err);
void requests_close(void);
size_t requests_memory_bytes(void);

/* For tasks and new threads, with the flags of places.h. What it gives is to be given back to it.
 */
uint64_t request_swap(int64_t thread, uint64_t value);

/* The handle for work that the thread hands to another, or 0. Work that a request leaves behind can
 * hand it on for a few seconds, unless it `is_for_later`: so no chain of tasks has it for ever. */
uint64_t request_hand_over(int64_t thread, bool is_for_later);

/* Gives a thread that has yet to start the request of the one that starts it. The time until it
 * arrives counts as a task's in a queue. */
void request_bequeath(int64_t parent, int64_t child);
void request_arrive(int64_t thread);

/* The rest is for those inside the gate, and the recorder's thread. */

/* To the request while it is running, and to its endpoint after that. */
void request_add_sum(uint64_t request, enum request_sum sum, int64_t amount);

/* For a locked slot: its endpoint as things stand. Its note is settled with that. */
uint32_t request_endpoint_so_far(struct request_slot *slot);

uint64_t requests_abandoned(void);

#endif
