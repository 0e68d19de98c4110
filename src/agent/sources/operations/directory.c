/* The source `directory`: the streams of the default file system. */
#include "agent/requests/hooks.h"
#include "agent/sources/operations/lasting.h"

#define STREAM "sun/nio/fs/UnixDirectoryStream"
#define OBJECT "Ljava/lang/Object;"

static const struct probe_set PROBES;
static const struct source_run *the_run;
static struct lasting all = {
    {&DIRECTORY_TYPES.single, &DIRECTORY_TYPES.summary, .per_second = 100, .burst = 2000},
    &PROBES,
    .unfinished = "open",
};

static jlong JNICALL opened(JNIEnv *jni, jclass class, jstring path) {
    (void)class;
    struct hook_text text;
    return (jlong)lasting_begin(&all, hook_text_read(jni, path, &text));
}

static void JNICALL entry(JNIEnv *jni, jclass class, jlong handle) {
    (void)jni, (void)class;
    lasting_add_one(&all, (uint64_t)handle);
}

static void JNICALL closed(JNIEnv *jni, jclass class, jlong handle) {
    (void)jni, (void)class;
    lasting_end(&all, (uint64_t)handle, "closed", true);
}

/* A stream whose closing cannot be seen would pass for a leak. */
static bool is_known(struct probe_target target, struct method_hooks *hooks) {
    (void)hooks;
    size_t found = 0;
    for (size_t i = 0; i < target.file->method_count; i++) {
        const struct class_method *method = &target.file->methods[i];
        found +=
            bytes_are(method->name, "closeImpl") ||
            bytes_are(method->descriptor, "(Ljava/nio/file/DirectoryStream;)Ljava/util/Iterator;");
    }
    if (found != 2)
        quality_note(the_run->quality, "warning",
                     "directory is not recorded: this JDK's directory streams are unknown to ijen");
    return found == 2;
}

/* A secure stream wraps one of these, and shares its iterator. */
static const struct probe_set PROBES = {
    .hook_class = "Directories",
    .natives = LIST(const JNINativeMethod, {"opened0", "(Ljava/lang/String;)J", (void *)opened},
                    {"entry0", "(J)V", (void *)entry}, {"closed0", "(J)V", (void *)closed}),
    .rows = LIST(
        const struct probe,
        {STREAM,
         false,
         "<init>",
         "(Lsun/nio/fs/UnixPath;*",
         {.entry = {"opened", "(" OBJECT OBJECT ")V", {HOOK_THIS, HOOK_ARGUMENT}}},
         .choose = is_known},
        {STREAM,
         false,
         "iterator",
         "(Ljava/nio/file/DirectoryStream;)*",
         {.exit = {"iterates", "(" OBJECT OBJECT ")V", {HOOK_THIS, HOOK_RESULT}},
          .returns_only = true}},
        {STREAM "$UnixDirectoryIterator",
         false,
         "next",
         "()Ljava/nio/file/Path;",
         {.exit = {"entry", "(" OBJECT ")V", {HOOK_THIS}}, .returns_only = true}},
        {STREAM, false, "closeImpl", NULL, {.exit = {"closed", "(" OBJECT ")V", {HOOK_THIS}}}}),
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

const struct source SOURCE_DIRECTORY = {
    .id = SOURCE_ID_DIRECTORY,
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
