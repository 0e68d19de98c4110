/* doctor_check_recorder. */
#include "base/units.h"
#include "cli/doctor.h"
#include "os/cgroup.h"
#include "os/file.h"

#include <stdio.h>
#include <unistd.h>

#define TOPIC "JVM events"
#define FALLBACK "so `jvm` gives only the series of resources"

enum { FIRST_JDK_TO_FLUSH = 14, FIRST_JDK_TO_TELL_PROCESSES = 15, MAX_FILE_BYTES = 4 << 20 };

/* `name` is relative to the folder that holds libjvm.so. */
static struct process_path beside_library(const struct jvm *jvm, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", (int)(file_base_name(jvm->library) - jvm->library),
             jvm->library, name);
    return process_view_of(jvm->process.pid, path);
}

static const char *contents_of(const char *path, struct buffer *text) {
    return file_read(path, MAX_FILE_BYTES, text) ? buffer_text(text) : "";
}

static bool has_recorder(const struct jvm *jvm) {
    if (!jvm->is_modular)
        return access(beside_library(jvm, "../../jfr.jar").text, F_OK) == 0;
    struct buffer release = {0};
    const char *modules =
        strstr(contents_of(beside_library(jvm, "../../release").text, &release), "MODULES=");
    bool found = !modules || strstr(modules, "jdk.jfr");
    buffer_free(&release);
    return found;
}

static void check_events(const struct jvm *jvm) {
    long release = jvm_feature_release(jvm);
    if (jvm->launch.recorder_disabled)
        doctor_say(VERDICT_LIMITED, TOPIC,
                   "the JVM runs with -XX:-FlightRecorder, " FALLBACK "; start it without that");
    else if (!has_recorder(jvm))
        doctor_say(VERDICT_LIMITED, TOPIC,
                   "this runtime has no flight recorder, " FALLBACK
                   "; use 8u262 or later, with the module jdk.jfr");
    else if (release != 0 && release < FIRST_JDK_TO_TELL_PROCESSES)
        doctor_say(VERDICT_LIMITED, TOPIC, "JDK %ld does not report the processes that it starts%s",
                   release,
                   release < FIRST_JDK_TO_FLUSH ? ", and its events reach the file every 5 s" : "");
    else
        doctor_say(VERDICT_OK, TOPIC, "the JDK's flight recorder is there");
}

static void check_throttling(const struct jvm *jvm) {
    char groups_path[64];
    char mounts_path[64];
    struct buffer texts[4] = {0};
    struct cgroup_throttling group;
    snprintf(groups_path, sizeof groups_path, "/proc/%d/cgroup", jvm->process.pid);
    snprintf(mounts_path, sizeof mounts_path, "/proc/%d/mountinfo", jvm->process.pid);
    const char *groups = contents_of(groups_path, &texts[0]);
    const char *mounts = contents_of(mounts_path, &texts[1]);
    /* From outside the JVM's cgroup namespace, its group and the mount's root shift alike. */
    if (cgroup_find_cpu_stat(groups, mounts, &texts[2]) &&
        cgroup_parse_throttling(
            contents_of(process_view_of(jvm->process.pid, buffer_text(&texts[2])).text, &texts[3]),
            &group))
        doctor_say(VERDICT_OK, "throttling", "its cgroup has been held back for %s so far",
                   units_format(UNIT_NANOSECONDS, group.throttled_ns).text);
    else
        doctor_say(VERDICT_OK, "throttling",
                   "not measured: it sees no cgroup with a CPU controller");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_free(&texts[i]);
}

void doctor_check_recorder(const struct jvm *jvm) {
    check_events(jvm);
    check_throttling(jvm);
}
