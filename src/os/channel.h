/* Unix sockets that carry whole packets and, with them, open descriptors.
 *
 * Safe inside someone else's process: nothing here blocks, raises SIGPIPE, or makes a descriptor
 * that survives exec. Failures leave their cause in errno. */
#ifndef IJEN_OS_CHANNEL_H
#define IJEN_OS_CHANNEL_H

#include "base/base.h"

#include <sys/socket.h>
#include <sys/types.h>

enum { CHANNEL_MAX_FDS = 4 };

struct channel_fds {
    int items[CHANNEL_MAX_FDS];
    size_t count;
};

/* Listens at path, replacing what was there, for its owner and root alone. -1 on failure. */
MUST_CHECK int channel_listen(const char *path);

/* -1 when nobody is waiting or the peer is neither our own user nor root. */
MUST_CHECK int channel_accept(int listener);

/* Connects a socket of `type` and tells which process listens there. -1 on failure. */
MUST_CHECK int channel_connect(const char *path, int type, pid_t *listener_pid);

MUST_CHECK bool channel_pair(int ends[2]);

/* The descriptors stay the caller's. */
MUST_CHECK bool channel_send(int channel, struct bytes packet, const struct channel_fds *fds);

/* The packet's size; 0 once the peer has gone; -1 on failure, which includes a packet or
 * descriptors that did not fit. The descriptors become the caller's. */
MUST_CHECK ssize_t channel_receive(int channel, void *packet, size_t capacity,
                                   struct channel_fds *fds);

/* Waits until fd has input or has ended. False when the clock_now_ns deadline comes first. */
MUST_CHECK bool channel_await(int fd, int64_t deadline_ns);

/* The timeout for a poll that should end at the deadline. */
int channel_timeout_ms(int64_t deadline_ns);

#endif
