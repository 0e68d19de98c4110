#include "agent/session/server.h"

#include "agent/session/session.h"
#include "agent/session/spool.h"
#include "os/channel.h"
#include "os/clock.h"
#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Long enough to convert hours of samples, and within the 30 s that Kubernetes gives a pod. */
#define EXIT_WAIT_NS (20 * NS_PER_S)
#define EXIT_CHECK_NS (2 * NS_PER_MS)
#define TICK_WAIT_NS (2 * NS_PER_S)
#define TICK_CHECK_NS (200 * NS_PER_US)
#define ACCEPT_RETRY_NS (100 * NS_PER_MS)

enum { MAX_CLIENTS = 32, STACK_BYTES = 2 * MIB };
enum slot {
    SLOT_MAILBOX,
    SLOT_LISTENER,
    SLOT_FIRST_CLIENT,
    SLOT_COUNT = SLOT_FIRST_CLIENT + MAX_CLIENTS
};

/* What other threads write to the mailbox. The descriptor becomes the session thread's. */
struct letter {
    enum { LETTER_CLIENT, LETTER_LISTENER, LETTER_WAKE } kind;
    int fd;
};

static struct {
    _Atomic pid_t pid; /* Of the process that has the thread; 0 before it starts. */
    int mailbox[2];
    atomic_bool exiting;
    atomic_bool finished;
    _Atomic uint64_t ticks_asked, ticks_served;
    char socket_path[64];
    _Atomic ino_t socket_inode;
    bool is_socket_held;
} server;

static bool is_ours(void) {
    return server.pid == getpid();
}

static bool post(struct letter letter) {
    return is_ours() && write(server.mailbox[1], &letter, sizeof letter) == sizeof letter;
}

static void add_client(struct pollfd *slots, int client) {
    for (size_t i = SLOT_FIRST_CLIENT; i < SLOT_COUNT; i++) {
        if (slots[i].fd < 0) {
            slots[i].fd = client;
            return;
        }
    }
    file_close(&client);
}

static void read_mailbox(struct pollfd *slots) {
    struct letter letter;
    while (read(server.mailbox[0], &letter, sizeof letter) == sizeof letter) {
        if (letter.kind == LETTER_CLIENT) {
            add_client(slots, letter.fd);
        } else if (letter.kind == LETTER_LISTENER) {
            file_close(&slots[SLOT_LISTENER].fd);
            slots[SLOT_LISTENER].fd = letter.fd;
        }
    }
}

static void accept_client(struct pollfd *slots) {
    int client = channel_accept(slots[SLOT_LISTENER].fd);
    if (client >= 0)
        add_client(slots, client);
    else if (errno != EACCES) /* Out of descriptors: the listener stays ready, so do not spin. */
        clock_sleep_ns(ACCEPT_RETRY_NS);
}

static void serve_client(int *client) {
    struct message message;
    struct error err;
    if (message_receive(*client, &message, &err)) {
        session_serve(*client, &message);
        message_close(&message);
        return;
    }
    message_init_error(&message, &err);
    if (err.kind != ERR_TRUNCATED && message_send(*client, &message))
        return;
    session_forget(*client);
    file_close(client);
}

static void serve_ready(struct pollfd *slots) {
    for (size_t i = 0; i < SLOT_COUNT && !server.exiting; i++) {
        if (slots[i].revents & POLLNVAL) {
            /* The application closed it. The number may be its own by the next round. */
            session_forget(slots[i].fd);
            slots[i].fd = -1;
        } else if (slots[i].revents && i == SLOT_MAILBOX) {
            read_mailbox(slots);
        } else if (slots[i].revents && i == SLOT_LISTENER) {
            accept_client(slots);
        } else if (slots[i].revents) {
            serve_client(&slots[i].fd);
        }
    }
}

static void *run(void *unused) {
    pthread_setname_np(pthread_self(), "ijen session");
    struct pollfd slots[SLOT_COUNT];
    for (size_t i = 0; i < SLOT_COUNT; i++)
        slots[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    slots[SLOT_MAILBOX].fd = server.mailbox[0];

    while (!server.exiting) {
        int64_t due_ns = session_due_ns();
        nfds_t count = SLOT_COUNT; /* poll refuses more than `ulimit -n`, even unused ones. */
        while (count > SLOT_FIRST_CLIENT && slots[count - 1].fd < 0)
            slots[--count].revents = 0;
        int ready = poll(slots, count, due_ns == INT64_MAX ? -1 : channel_timeout_ms(due_ns));
        if (ready > 0)
            serve_ready(slots);
        else if (ready < 0 && errno != EINTR)
            clock_sleep_ns(ACCEPT_RETRY_NS);
        uint64_t asked = server.ticks_asked;
        session_tick(asked != server.ticks_served);
        server.ticks_served = asked;
    }
    session_finish();
    for (size_t i = SLOT_LISTENER; i < SLOT_COUNT; i++)
        file_close(&slots[i].fd);
    server.finished = true;
    return unused;
}

/* Threads made from this one inherit its mask. A blocked fault would kill the process outright.
 * Not thread_start: made that way, it has JDK 25 grow by over 10 MB in 200 recordings. */
static int create_thread(void) {
    static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGABRT};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        sigdelset(&blocked, FAULTS[i]);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int cause = pthread_create(&thread, &attributes, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return cause;
}

bool server_start(struct error *err) {
    if (server.pid != 0)
        return true;
    if (pipe2(server.mailbox, O_CLOEXEC | O_NONBLOCK) != 0)
        return error_errno(err, "cannot make a pipe for the profiler's thread");
    int cause = create_thread();
    if (cause != 0) {
        file_close(&server.mailbox[0]);
        file_close(&server.mailbox[1]);
        errno = cause;
        return error_errno(err, "cannot start the profiler's thread");
    }
    server.pid = getpid();
    snprintf(server.socket_path, sizeof server.socket_path, "/tmp/" CONTROL_SOCKET_PREFIX "%d",
             getpid());
    return true;
}

/* Containers that share a /tmp may share our pid too, so the name alone proves nothing. */
static bool is_socket_in_place(void) {
    struct stat status;
    return is_ours() && lstat(server.socket_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
           status.st_ino == server.socket_inode;
}

/* Leaves the socket no name but that of a descriptor, which stays open for good. */
static bool hold_socket(const char *path) {
    server.is_socket_held = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC) >= 0;
    unlink(path);
    return server.is_socket_held;
}

static int listen_elsewhere(void) {
    static const char *const FOLDERS[] = {"/dev/shm", "/var/tmp", "/run", "/dev"};
    int cause = errno;
    int listener = -1;
    for (size_t i = 0; i < COUNT_OF(FOLDERS) && listener < 0; i++) {
        char path[64];
        /* The containers of a pod share /dev/shm, and each may have a JVM with our pid. */
        snprintf(path, sizeof path, "%s/" CONTROL_SOCKET_PREFIX "%d-%" PRId64, FOLDERS[i], getpid(),
                 clock_now_ns());
        listener = channel_listen(path);
        if (listener >= 0 && !hold_socket(path))
            file_close(&listener);
    }
    errno = cause;
    return listener;
}

static int open_listener(void) {
    struct stat status;
    int listener = channel_listen(server.socket_path);
    if (listener < 0)
        return errno == EROFS || errno == ENOENT || errno == EACCES ? listen_elsewhere() : -1;
    if (lstat(server.socket_path, &status) != 0 ||
        (spool_is_tmp_lent() && !hold_socket(server.socket_path)))
        file_close(&listener);
    else
        server.socket_inode = status.st_ino;
    return listener;
}

int server_listen(void) {
    if (server.is_socket_held || is_socket_in_place())
        return 0;
    int listener = open_listener();
    if (listener >= 0 && post((struct letter){LETTER_LISTENER, listener}))
        return 0;
    file_close(&listener);
    server.is_socket_held = false;
    server.socket_inode = 0;
    return errno;
}

int server_connect(struct error *err) {
    int ends[2] = {-1, -1};
    if (server.exiting) {
        error_set(err, ERR_STATE, "the JVM is exiting");
    } else if (!channel_pair(ends) || !post((struct letter){LETTER_CLIENT, ends[1]})) {
        error_errno(err, "cannot reach the profiler's thread");
        file_close(&ends[0]);
        file_close(&ends[1]);
    }
    return ends[0];
}

void server_await_tick(void) {
    uint64_t asked = ++server.ticks_asked;
    int64_t deadline_ns = clock_now_ns() + TICK_WAIT_NS;
    bool told = post((struct letter){LETTER_WAKE, -1});
    while (told && server.ticks_served < asked && !server.exiting && clock_now_ns() < deadline_ns)
        clock_sleep_ns(TICK_CHECK_NS);
}

/* Also run by exit(), which native code may call without telling the JVM. */
__attribute__((destructor)) static void remove_socket(void) {
    if (is_socket_in_place())
        unlink(server.socket_path);
}

void server_shut_down(void) {
    if (!is_ours() || atomic_exchange(&server.exiting, true))
        return;
    int64_t deadline_ns = clock_now_ns() + EXIT_WAIT_NS;
    bool told = post((struct letter){LETTER_WAKE, -1});
    while (told && !server.finished && clock_now_ns() < deadline_ns)
        clock_sleep_ns(EXIT_CHECK_NS);
    remove_socket();
}
