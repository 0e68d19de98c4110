/* The source `process`: the children that Java code starts. */
#include "agent/sources/operations/lasting.h"

#include <stdio.h>
#include <sys/stat.h>

#define OF_JDK_8 "java/lang/UNIXProcess"
#define OF_LATER "java/lang/ProcessImpl"
#define ON_EXIT "lambda$initStreams$" /* What the JDK's reaper thread runs. */
#define OBJECT "Ljava/lang/Object;"

static const struct probe_set PROBES;
static const struct source_run *the_run;
static struct lasting all = {
    {&PROCESS_TYPES.single, &PROCESS_TYPES.summary, .per_second = 500, .burst = 2000},
    &PROBES,
    .unfinished = "running",
};

/* The JDK has the program in the platform's encoding, and ends it with a NUL. */
static jlong JNICALL started(JNIEnv *jni, jclass class, jbyteArray program) {
    (void)class;
    char text[TALLY_TARGET_BYTES + 1] = "";
    jsize size = (jsize)min_u64((uint64_t)(*jni)->GetArrayLength(jni, program), sizeof text - 1);
    (*jni)->GetByteArrayRegion(jni, program, 0, size, (jbyte *)text);
    /* A whole command line may have been given by mistake. */
    struct stat file;
    if (strpbrk(text, " \t\n") && stat(text, &file) != 0)
        text[strcspn(text, " \t\n")] = 0;
    return (jlong)lasting_begin(&all, text);
}

static void JNICALL ended(JNIEnv *jni, jclass class, jlong handle, jboolean has_run, jint status) {
    (void)jni, (void)class;
    char outcome[24];
    snprintf(outcome, sizeof outcome, "exit %d", status);
    lasting_end(&all, (uint64_t)handle, has_run ? outcome : "not started", !has_run);
}

static bool is_known(struct probe_target target, struct method_hooks *hooks) {
    (void)hooks;
    for (size_t i = 0; i < target.file->method_count; i++) {
        struct bytes name = target.file->methods[i].name;
        if (name.size > strlen(ON_EXIT) && memcmp(name.data, ON_EXIT, strlen(ON_EXIT)) == 0)
            return true;
    }
    quality_note(the_run->quality, "warning",
                 "process is not recorded: how this JDK waits for a child is unknown to ijen");
    return false;
}

/* clang-format off */
#define CONSTRUCTOR(class)                                                                         \
    {class, false, "<init>", "([B*",                                                               \
     {.entry = {"starting", "(" OBJECT OBJECT ")V", {HOOK_THIS, HOOK_ARGUMENT}},                   \
      .exit = {"started", "(" OBJECT "Ljava/lang/Throwable;)V", {HOOK_THIS, HOOK_THROWN}}},        \
     .choose = is_known}
#define MAY_HAVE_EXITED {.exit = {"mayHaveExited", "(" OBJECT ")V", {HOOK_THIS}}}

static const struct probe ROWS[] = {
    CONSTRUCTOR(OF_LATER),
    {OF_LATER, false, ON_EXIT "*", "(Ljava/lang/Integer;Ljava/lang/Throwable;)*",
     {.entry = {"exited", "(" OBJECT OBJECT ")V", {HOOK_THIS, HOOK_ARGUMENT}}}},

    /* Its reaper drains the child's output first, so a thread that waits may know earlier. */
    CONSTRUCTOR(OF_JDK_8),
    {OF_JDK_8, false, ON_EXIT "*", "()V", MAY_HAVE_EXITED},
    {OF_JDK_8, false, "waitFor", NULL, MAY_HAVE_EXITED},
};
/* clang-format on */

static const struct probe_set PROBES = {
    .hook_class = "Processes",
    .natives = LIST(const JNINativeMethod, {"started0", "([B)J", (void *)started},
                    {"ended0", "(JZI)V", (void *)ended}),
    .rows = {ROWS, COUNT_OF(ROWS)},
};

static bool start(const struct source_run *run, struct error *err) {
    the_run = run;
    return lasting_start(&all, err);
}

static bool begin(const struct source_run *run, struct error *err) {
    (void)run;
    return probes_add(&PROBES, err);
}

static void on_thread_gone(struct thread_record *thread) {
    lasting_on_thread_gone(&all, thread);
}

static bool on_sample(struct sink *sink, const struct sample *sample) {
    return lasting_on_sample(&all, sink, sample);
}

static void on_flush(struct sink *sink, enum flush_kind kind) {
    lasting_on_flush(&all, sink, kind);
}

static size_t tick(void) {
    return lasting_tick(&all);
}

static void stop(void) {
    lasting_stop(&all);
}

static void release(void) {
    lasting_release(&all);
}

const struct source SOURCE_PROCESS = {
    .id = SOURCE_ID_PROCESS,
    .needs_walker = true,
    .check = tally_check_probes,
    .start = start,
    .on_thread_gone = on_thread_gone,
    .begin = begin,
    .on_sample = on_sample,
    .on_flush = on_flush,
    .tick = tick,
    .stop = stop,
    .release = release,
};
