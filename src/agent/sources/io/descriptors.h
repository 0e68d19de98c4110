/* What each open descriptor leads to. The kernel is asked at the first use, after the descriptor
 * was closed, and every few seconds, which also covers renames and a close that no hook saw.
 *
 * The table is never freed, so all that is signal-safe here works outside the gate too. */
#ifndef IJEN_AGENT_SOURCES_IO_DESCRIPTORS_H
#define IJEN_AGENT_SOURCES_IO_DESCRIPTORS_H

#include "base/error.h"

enum descriptor_state {
    DESCRIPTOR_UNKNOWN,
    DESCRIPTOR_OF_FILE,
    DESCRIPTOR_CONNECTED,
    DESCRIPTOR_CONNECTING,
    DESCRIPTOR_UNCONNECTED, /* Each datagram has its own peer. */
};

struct descriptor {
    uint32_t target; /* 0 for what is no I/O: an eventfd, a listening socket, the keyboard. */
    uint16_t state;
    uint16_t age_mark;
};

/* The session thread's: while the gate is closed, and once the hooks are in place. */
MUST_CHECK bool descriptors_reset(struct error *err);
void descriptors_find_listeners(void);

/* Has every descriptor looked up again at its next use. */
void descriptors_age(void);

/* These leave errno alone. */
SIGNAL_SAFE struct descriptor descriptor_get(int fd);
SIGNAL_SAFE void descriptor_forget(int fd);
SIGNAL_SAFE void descriptor_note_listener(int fd);

/* Inside the gate. */
SIGNAL_SAFE void descriptor_set(int fd, uint32_t target, enum descriptor_state state);

/* Inside the gate. The file of exactly this mapping, or else a target for all mapped files. */
SIGNAL_SAFE uint32_t descriptor_target_of_mapping(uintptr_t start, size_t size);

#endif
