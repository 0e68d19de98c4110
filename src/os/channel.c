#include "os/channel.h"

#include "os/clock.h"
#include "os/file.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { SOCKET_FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK, BACKLOG = 16 };

union fd_control {
    struct cmsghdr alignment;
    char space[CMSG_SPACE(CHANNEL_MAX_FDS * sizeof(int))];
};

static int open_socket(const char *path, int type, struct sockaddr_un *address) {
    size_t size = strlen(path) + 1;
    if (size > sizeof address->sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path, path, size);
    return socket(AF_UNIX, type | SOCKET_FLAGS, 0);
}

static bool read_peer(int channel, struct ucred *peer) {
    socklen_t size = sizeof *peer;
    return getsockopt(channel, SOL_SOCKET, SO_PEERCRED, peer, &size) == 0;
}

int channel_listen(const char *path) {
    struct sockaddr_un address;
    int listener = open_socket(path, SOCK_SEQPACKET, &address);
    if (listener < 0)
        return -1;
    unlink(path);
    /* Linux gives the file the socket's own mode, so the umask, which belongs to the application,
     * need not change. */
    if (fchmod(listener, S_IRUSR | S_IWUSR) != 0 ||
        bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, BACKLOG) != 0)
        file_close(&listener);
    return listener;
}

int channel_accept(int listener) {
    int channel = accept4(listener, NULL, NULL, SOCKET_FLAGS);
    struct ucred peer;
    if (channel >= 0 && !(read_peer(channel, &peer) && (peer.uid == 0 || peer.uid == geteuid()))) {
        file_close(&channel);
        errno = EACCES;
    }
    return channel;
}

int channel_connect(const char *path, int type, pid_t *listener_pid) {
    struct sockaddr_un address;
    struct ucred peer;
    int channel = open_socket(path, type, &address);
    if (channel >= 0 && connect(channel, (struct sockaddr *)&address, sizeof address) == 0 &&
        read_peer(channel, &peer))
        *listener_pid = peer.pid;
    else
        file_close(&channel);
    return channel;
}

bool channel_pair(int ends[2]) {
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCKET_FLAGS, 0, ends) == 0;
}

bool channel_send(int channel, struct bytes packet, const struct channel_fds *fds) {
    union fd_control control = {.space = {0}};
    struct iovec data = {(void *)packet.data, packet.size};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    if (fds && fds->count > 0) {
        size_t size = fds->count * sizeof(int);
        message.msg_control = control.space;
        message.msg_controllen = CMSG_SPACE(size);
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        header->cmsg_len = CMSG_LEN(size);
        memcpy(CMSG_DATA(header), fds->items, size);
    }
    return sendmsg(channel, &message, MSG_NOSIGNAL) == (ssize_t)packet.size;
}

ssize_t channel_receive(int channel, void *packet, size_t capacity, struct channel_fds *fds) {
    union fd_control control;
    struct iovec data = {packet, capacity};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = control.space,
                             .msg_controllen = sizeof control.space};
    fds->count = 0;
    ssize_t size = recvmsg(channel, &message, MSG_CMSG_CLOEXEC);
    /* A peer that closed with our packet unread is reported once, ahead of its last packets. */
    if (size < 0 && errno == ECONNRESET)
        size = recvmsg(channel, &message, MSG_CMSG_CLOEXEC);
    if (size < 0)
        return -1;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
        fds->count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(fds->items, CMSG_DATA(header), fds->count * sizeof(int));
    }
    if (size > 0 && !(message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)))
        return size;
    while (fds->count > 0)
        file_close(&fds->items[--fds->count]);
    errno = message.msg_flags & MSG_CTRUNC ? EMFILE : EMSGSIZE;
    return size == 0 ? 0 : -1;
}

int channel_timeout_ms(int64_t deadline_ns) {
    int64_t left_ns = deadline_ns - clock_now_ns();
    return left_ns <= 0 ? 0 : (int)min_u64((uint64_t)(left_ns / NS_PER_MS) + 1, INT_MAX);
}

bool channel_await(int fd, int64_t deadline_ns) {
    struct pollfd watch = {.fd = fd, .events = POLLIN};
    do {
        if (poll(&watch, 1, channel_timeout_ms(deadline_ns)) > 0)
            return true;
    } while (clock_now_ns() < deadline_ns);
    return false;
}
