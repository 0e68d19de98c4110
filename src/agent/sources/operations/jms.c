/* The source `jms`: any provider, by the interfaces of javax.jms and jakarta.jms. */
#include "agent/probes/probes.h"
#include "agent/requests/hooks.h"
#include "agent/sources/operations/listeners.h"
#include "agent/sources/operations/tally.h"

#define OBJECT "Ljava/lang/Object;"
#define THROWABLE "Ljava/lang/Throwable;"

/* As Jms.java numbers them. */
static const char *const OPS[] = {"send", "receive", "listen"};
static const char *const OUTCOMES[] = {"ok", "failed", "empty"};

static struct tally tally = {&JMS_TYPES.single, &JMS_TYPES.summary, .per_second = 100,
                             .burst = 2000};

static void JNICALL done(JNIEnv *jni, jclass class, jint op, jstring destination, jint outcome,
                         jlong start_ns, jlong end_ns) {
    (void)class;
    struct hook_text text;
    tally_record(&tally, &(struct operation){OPS[op], hook_text_read(jni, destination, &text),
                                             OUTCOMES[outcome], start_ns, end_ns - start_ns});
}

static void JNICALL follow(JNIEnv *jni, jclass class, jclass listener) {
    (void)jni, (void)class;
    listeners_follow(listener);
}

/* A provider has methods of its own that begin alike. */
static bool is_receive(struct probe_target target, struct method_hooks *hooks) {
    (void)hooks;
    struct bytes name = target.method->name;
    return bytes_are(name, "receive") || bytes_are(name, "receiveNoWait") ||
           bytes_are(name, "receiveBody") || bytes_are(name, "receiveBodyNoWait");
}

/* clang-format off */
#define SENDS(type, method)                                                                        \
    {type, true, method, "(L*",                                                                    \
     {.entry = {"begin", "()J"},                                                                   \
      .exit = {"sent", "(J" OBJECT OBJECT THROWABLE ")V",                                          \
               {HOOK_TOKEN, HOOK_THIS, HOOK_ARGUMENT, HOOK_THROWN}}}}
#define RECEIVES(type)                                                                             \
    {type, true, "receive*", "(*)L*",                                                              \
     {.entry = {"begin", "()J"},                                                                   \
      .exit = {"received", "(J" OBJECT THROWABLE ")V", {HOOK_TOKEN, HOOK_RESULT, HOOK_THROWN}}},  \
     .choose = is_receive}
#define LISTENING                                                                                  \
    {.entry = {"listen", "(" OBJECT ")" OBJECT, {HOOK_ARGUMENT}},                                  \
     .exit = {"listened", "(" OBJECT THROWABLE ")V", {HOOK_TOKEN, HOOK_THROWN}}}
#define TAKES_LISTENER(type)                                                                       \
    {type, true, "setMessageListener", "(L*",                                                      \
     {.entry = {"listenerSet", "(" OBJECT ")V", {HOOK_ARGUMENT}}}}

#define ROWS_OF(api)                                                                               \
    SENDS(api "MessageProducer", "send"),                                                          \
    SENDS(api "TopicPublisher", "publish"),                                                        \
    SENDS(api "JMSProducer", "send"),                                                              \
    RECEIVES(api "MessageConsumer"),                                                               \
    RECEIVES(api "JMSConsumer"),                                                                   \
    {api "MessageListener", true, "onMessage", "(L" api "Message;*", LISTENING},                   \
    TAKES_LISTENER(api "MessageConsumer"),                                                         \
    TAKES_LISTENER(api "JMSConsumer")

static const struct probe ROWS[] = {
    ROWS_OF("javax/jms/"),
    ROWS_OF("jakarta/jms/"),
    {"*", false, "*", NULL, LISTENING, listeners_want_class, listeners_choose},
};
/* clang-format on */

static const struct probe_set PROBES = {
    .hook_class = "Jms",
    .natives = LIST(const JNINativeMethod, {"done0", "(ILjava/lang/String;IJJ)V", (void *)done},
                    {"follow0", "(Ljava/lang/Class;)V", (void *)follow}),
    .rows = {ROWS, COUNT_OF(ROWS)},
};

static bool start(const struct source_run *run, struct error *err) {
    (void)run;
    return tally_start(&tally, err);
}

static bool begin(const struct source_run *run, struct error *err) {
    (void)run;
    listeners_find_loaded();
    return probes_add(&PROBES, err);
}

static bool on_sample(struct sink *sink, const struct sample *sample) {
    return tally_take(&tally, sink, sample);
}

static void on_flush(struct sink *sink, enum flush_kind kind) {
    (void)kind;
    tally_flush(&tally, sink);
}

static size_t tick(void) {
    if (listeners_take_news())
        probes_revisit();
    return tally_state_bytes();
}

static void release(void) {
    tally_release(&tally);
}

const struct source SOURCE_JMS = {
    .id = SOURCE_ID_JMS,
    .needs_walker = true,
    .check = tally_check_probes,
    .start = start,
    .begin = begin,
    .on_sample = on_sample,
    .on_flush = on_flush,
    .tick = tick,
    .release = release,
};
