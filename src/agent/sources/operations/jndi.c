/* The source `jndi`: look-ups in any Context. */
#include "agent/probes/probes.h"
#include "agent/requests/hooks.h"
#include "agent/sources/operations/tally.h"

static struct tally tally = {&JNDI_TYPES.single, &JNDI_TYPES.summary, .per_second = 100,
                             .burst = 2000};

static void JNICALL looked_up(JNIEnv *jni, jclass class, jstring name, jlong start_ns, jlong end_ns,
                              jboolean failed) {
    (void)class;
    struct hook_text text;
    tally_record(&tally,
                 &(struct operation){NULL, hook_text_read(jni, name, &text),
                                     failed ? "failed" : "ok", start_ns, end_ns - start_ns});
}

#define LOOKUP(method, type)                                                                       \
    {                                                                                              \
        "javax/naming/Context", true, method, "(" type ")*", {                                     \
            .entry = {"begin", "()J"},                                                             \
            .exit = {"end",                                                                        \
                     "(JLjava/lang/Object;Ljava/lang/Throwable;)V",                                \
                     {HOOK_TOKEN, HOOK_ARGUMENT, HOOK_THROWN}},                                    \
        }                                                                                          \
    }

static const struct probe_set PROBES = {
    .hook_class = "Jndi",
    .natives =
        LIST(const JNINativeMethod, {"lookedUp0", "(Ljava/lang/String;JJZ)V", (void *)looked_up}),
    .rows =
        LIST(const struct probe, LOOKUP("lookup", "Ljava/lang/String;"),
             LOOKUP("lookup", "Ljavax/naming/Name;"), LOOKUP("lookupLink", "Ljava/lang/String;"),
             LOOKUP("lookupLink", "Ljavax/naming/Name;")),
};

static bool start(const struct source_run *run, struct error *err) {
    (void)run;
    return tally_start(&tally, err);
}

static bool begin(const struct source_run *run, struct error *err) {
    (void)run;
    return probes_add(&PROBES, err);
}

static bool on_sample(struct sink *sink, const struct sample *sample) {
    return tally_take(&tally, sink, sample);
}

static void on_flush(struct sink *sink, enum flush_kind kind) {
    (void)kind;
    tally_flush(&tally, sink);
}

static void release(void) {
    tally_release(&tally);
}

const struct source SOURCE_JNDI = {
    .id = SOURCE_ID_JNDI,
    .needs_walker = true,
    .check = tally_check_probes,
    .start = start,
    .begin = begin,
    .on_sample = on_sample,
    .on_flush = on_flush,
    .tick = tally_state_bytes,
    .release = release,
};
