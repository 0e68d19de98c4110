/* A virtual thread does not block in a socket's call: it parks until a poller finds the socket
 * ready. That wait counts as the socket's time, like a platform thread's wait in poll. */
#include "agent/sources/io/call.h"
#include "agent/sources/virtual/late_probes.h"
#include "os/clock.h"

#include <poll.h>

static struct late_probes probes;
static _Atomic int64_t began_ns;

/* The JDK does not close a descriptor while a thread waits for it, so it is still the same one. */
static void JNICALL polled(JNIEnv *jni, jclass class, jint fd, jint event, jlong since_ns) {
    (void)jni, (void)class;
    struct io_call call = io_call_begin_wait(fd, event == POLLIN ? IO_READ : IO_WRITE);
    call.start_ns = (int64_t)max_u64(since_ns, began_ns);
    io_call_end(&call, 0, 0);
}

static const struct probe_set POLLS = {
    .hook_class = "Polls",
    .natives = LIST(const JNINativeMethod, {"polled", "(IIJ)V", (void *)polled}),
    .rows =
        LIST(const struct probe,
             {
                 .class_name = "sun/nio/ch/Poller",
                 .method = "poll",
                 .descriptor = "(IIJLjava/util/function/BooleanSupplier;)V",
                 .hooks.entry = {"begin", "()J"},
                 .hooks.exit = {"end", "(JII)V", {HOOK_TOKEN, HOOK_ARGUMENT, HOOK_ARGUMENT + 1}},
             }),
};

static bool begin(const struct source_run *run, struct error *err) {
    (void)err;
    began_ns = clock_now_ns();
    probes = (struct late_probes){run, &POLLS, "io", "virtual threads' waits for sockets"};
    late_probes_offer(&probes);
    return true;
}

static size_t tick(void) {
    late_probes_offer(&probes);
    return 0;
}

static void stop(void) {
    probes.run = NULL;
}

const struct source SOURCE_VIRTUAL_SOCKETS = {
    .id = SOURCE_ID_IO,
    .needs_walker = true,
    .is_wanted = late_probes_may_be_needed,
    .begin = begin,
    .tick = tick,
    .stop = stop,
};
