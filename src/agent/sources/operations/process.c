/* The source `process`: the children that Java code starts. */
#include "agent/sources/operations/lasting.h"

#include <stdio.h>
#include <sys/stat.h>

#define OF_JDK_8 "java/lang/UNIXProcess"
#define OF_LATER "java/lang/ProcessImpl"
#define ON_EXIT "lambda$initStreams$" /* What the JDK's reaper thread runs. */
#define OBJECT "Ljava/lang/Object;"

static const struct probe_set PROBES;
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
    /* A shell's command line may have been given by mistake, as in `PASSWORD=x psql`. */
    struct stat file;
    size_t word = strcspn(text, " \t\n=");
    if (text[word] && stat(text, &file) != 0)
        text[word] = 0;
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
    quality_note(all.quality, "warning",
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

LASTING_SOURCE(SOURCE_PROCESS, SOURCE_ID_PROCESS, &all);
