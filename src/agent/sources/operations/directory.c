/* The source `directory`: the streams of the default file system. */
#include "agent/requests/hooks.h"
#include "agent/sources/operations/lasting.h"

#define STREAM "sun/nio/fs/UnixDirectoryStream"
#define OBJECT "Ljava/lang/Object;"

static const struct probe_set PROBES;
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
        quality_note(all.quality, "warning",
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

LASTING_SOURCE(SOURCE_DIRECTORY, SOURCE_ID_DIRECTORY, &all);
