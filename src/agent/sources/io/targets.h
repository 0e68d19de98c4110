/* The paths, peers and host names of one recording, each under a number, in fixed memory.
 *
 * A directory with very many files, or a host with very many ports, gets one target for the rest
 * of them. When the table is full, all that is new has one target for its kind. */
#ifndef IJEN_AGENT_SOURCES_IO_TARGETS_H
#define IJEN_AGENT_SOURCES_IO_TARGETS_H

#include "base/error.h"

#include <sys/socket.h>

enum { TARGET_NAME_BYTES = 1024, TARGET_BITS = 20 };

/* While no hook is inside the gate. */
MUST_CHECK bool targets_create(struct error *err);
void targets_destroy(void);

/* These are for any thread inside the gate. 0 is a target that is not worth recording. */
SIGNAL_SAFE uint32_t target_of_file(const char *path);

/* A host's name, or anything else that is of the kind `socket`. */
SIGNAL_SAFE uint32_t target_of_name(const char *name);

SIGNAL_SAFE uint32_t target_of_peer(const struct sockaddr *peer, socklen_t size);

/* A peer's own port means nothing when it is a client, so this gives the port that it came to. */
SIGNAL_SAFE uint32_t target_of_client(const struct sockaddr *peer, socklen_t size, uint16_t port);

/* 0 unless it is an Internet address. */
SIGNAL_SAFE uint16_t target_port_of(const struct sockaddr *address, socklen_t size);

/* "file" or "socket". */
SIGNAL_SAFE const char *target_kind(uint32_t target);

/* The result may or may not be `room`. */
const char *target_name(uint32_t target, char room[TARGET_NAME_BYTES]);

size_t targets_memory_bytes(void);

/* How often a target had to share a name. */
uint64_t targets_folded(void);

#endif
