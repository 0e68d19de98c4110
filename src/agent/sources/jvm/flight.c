/* The classes and members named here are the same from JDK 8u262 to 25, except where noted. */
#include "agent/sources/jvm/flight.h"

#include "agent/sources/jvm/chunks.h"
#include "agent/sources/jvm/outlet.h"
#include "agent/sources/jvm/periodic.h"
#include "agent/vm/vm.h"
#include "schema/settings.h"

#include <stdatomic.h>
#include <stdio.h>

__asm__(".pushsection .rodata\n"
        "WATCHER_CLASS: .incbin \"ijen/agent/RecordingWatcher.class\"\n"
        "WATCHER_CLASS_END:\n"
        ".popsection");
extern const unsigned char WATCHER_CLASS[] __attribute__((visibility("hidden")));
extern const unsigned char WATCHER_CLASS_END[] __attribute__((visibility("hidden")));

static struct {
    /* Set once. */
    jclass watcher;
    jclass jvm;
    bool is_cold;             /* We set it up, and it has never recorded. */
    jobject _Atomic recorder; /* The PlatformRecorder. Its monitor guards the rest. */

    bool owes_instrumentation;
    jobject recording;
} flight;

static bool enter(struct java *java) {
    java_begin(java);
    bool entered = !java->failed && flight.recorder &&
                   (*java->jni)->MonitorEnter(java->jni, flight.recorder) == JNI_OK;
    if (!entered)
        java_end(java, NULL);
    return entered;
}

static bool leave(struct java *java, struct error *err) {
    (*java->jni)->MonitorExit(java->jni, flight.recorder);
    return java_end(java, err);
}

/* Up to JDK 24, setting the recorder up rewrites the classes for files, sockets and exceptions for
 * good. That is half its cost, and is put off until a recording may need it. */
static void pay_instrumentation(struct java *java) {
    if (!flight.owes_instrumentation)
        return;
    flight.owes_instrumentation = false;
    struct java attempt = *java;
    const char *owner = INTERNAL "instrument/JDKEvents";
    java_call_static(&attempt, java_class(&attempt, owner), "addInstrumentation", "()V");
    if (!attempt.failed)
        return;
    attempt = *java; /* It moved in JDK 23. */
    java_call_static(&attempt, java_class(&attempt, INTERNAL "JDKEvents"), "addInstrumentation",
                     "()V");
}

static void JNICALL put_off_retransforming(JNIEnv *jni, jobject jvm, jobjectArray classes) {
    (void)jni, (void)jvm, (void)classes;
    flight.owes_instrumentation = true;
}

static void JNICALL create_plain_recorder(JNIEnv *jni, jclass watcher) {
    (void)watcher;
    JNINativeMethod stand_in = {"retransformClasses", "([Ljava/lang/Class;)V",
                                (void *)put_off_retransforming};
    struct java creation = {jni};
    struct java restoration = {jni};
    (*jni)->RegisterNatives(jni, flight.jvm, &stand_in, 1);
    (*jni)->ExceptionClear(jni);
    /* The caller asks again, and hears of any failure then. */
    java_call_static(&creation, java_class(&creation, "jdk/jfr/FlightRecorder"),
                     "getFlightRecorder", "()Ljdk/jfr/FlightRecorder;");
    java_call_static(&restoration, flight.jvm, "registerNatives", "()V");
}

static bool is_running(struct java *java) {
    struct buffer state = {0};
    if (flight.recording)
        java_text(java,
                  java_call(java, flight.recording, "getState", "()Ljdk/jfr/RecordingState;").l,
                  &state);
    bool running = strcmp(buffer_text(&state), "RUNNING") == 0;
    buffer_free(&state);
    return running;
}

static jsize count_running(struct java *java) {
    jobject list = java_call(java, flight.recorder, "getRunningRecordings", "()Ljava/util/List;").l;
    jarray array = java_call(java, list, "toArray", "()[Ljava/lang/Object;").l;
    return array ? (*java->jni)->GetArrayLength(java->jni, array) : 0;
}

static void collect(struct java *java, enum flight_need need) {
    const char *obstacle = NULL;
    if (!is_running(java)) {
        obstacle = "the recording named ijen was stopped";
    } else if (outlet_follow_repository(java)) {
        outlet_collect_foreign(java, need);
    } else if (count_running(java) > 1) {
        obstacle = "a recording with disk=false is running, and would lose what ijen took";
        outlet_give_up(java);
    } else {
        outlet_collect_own(java, need);
    }
    outlet_note_time(java);
    if (obstacle && !java->failed)
        java->failed = !error_set(&java->why, ERR_STATE, "%s", obstacle);
}

bool flight_collect(enum flight_need need, struct error *err) {
    struct java java;
    if (!enter(&java))
        return error_set(err, ERR_STATE, "the JDK's recorder is not running");
    bool had_died = periodic_thread_has_died(&java);
    if (had_died)
        periodic_replace_thread(&java, flight.recorder);
    collect(&java, need);
    if (had_died && !java.failed)
        java.failed = !error_set(&java.why, ERR_LIMIT,
                                 "the JDK's thread for periodic events died, as it does when the "
                                 "heap runs out, and some of them are missing");
    return leave(&java, err);
}

static void JNICALL on_recording_changed(JNIEnv *jni, jclass watcher, jobject recording) {
    (void)watcher;
    struct java java;
    if (!enter(&java))
        return;
    if (!(*jni)->IsSameObject(jni, recording, flight.recording) && count_running(&java) > 0) {
        if (count_running(&java) > is_running(&java))
            pay_instrumentation(&java);
        collect(&java, FLIGHT_ROUTINE);
    }
    leave(&java, NULL);
}

static void define_watcher(struct java *java) {
    static const JNINativeMethod NATIVES[] = {
        {"changed", "(Ljdk/jfr/Recording;)V", (void *)on_recording_changed},
        {"createPlainRecorder", "()V", (void *)create_plain_recorder},
    };
    JNIEnv *jni = java->jni;
    if (java->failed || flight.watcher)
        return;
    jclass watcher = (*jni)->DefineClass(jni, NULL, NULL, (const jbyte *)WATCHER_CLASS,
                                         (jsize)(WATCHER_CLASS_END - WATCHER_CLASS));
    if (java_check(java, watcher, "defining a class"))
        (*jni)->RegisterNatives(jni, watcher, NATIVES, COUNT_OF(NATIVES));
    if (!java->failed && java_check(java, watcher, "binding natives"))
        java_keep(java, &flight.watcher, watcher);
}

/* The JDK's shutdown hook destroys the recorder, and a start after that never returns. The list of
 * hooks is gone before any runs, and that one needs the recorder's monitor. */
static bool has_shutdown_begun(const struct java *java) {
    JNIEnv *jni = java->jni;
    jclass class = (*jni)->FindClass(jni, "java/lang/ApplicationShutdownHooks");
    jfieldID hooks =
        class ? (*jni)->GetStaticFieldID(jni, class, "hooks", "Ljava/util/IdentityHashMap;") : NULL;
    (*jni)->ExceptionClear(jni);
    return !vm_is_alive() || (hooks && !(*jni)->GetStaticObjectField(jni, class, hooks));
}

/* For the classes that the recorder has Throwable call from its constructors, where this JDK has
 * them. Were one first used by a thread that is out of stack, its initialiser would fail, and with
 * it every later exception. */
static void initialise(const struct java *java, const char *class_name) {
    if (java->failed)
        return;
    (*java->jni)->FindClass(java->jni, class_name);
    (*java->jni)->ExceptionClear(java->jni);
}

/* Asking for the recorder again, after shutdown has made that fail, would rewrite classes. */
static void fail_in_shutdown(struct java *java) {
    if (!java->failed && has_shutdown_begun(java))
        java->failed = !error_set(&java->why, ERR_STATE, "the JVM is shutting down");
}

bool flight_prepare(struct error *err) {
    struct java java;
    if (flight.recorder)
        return true;
    java_begin(&java);
    fail_in_shutdown(&java);
    if (java.failed)
        return java_end(&java, err);
    jclass api = java_class(&java, "jdk/jfr/FlightRecorder");
    if (java.failed || !java_call_static(&java, api, "isAvailable", "()Z").z) {
        java_end(&java, NULL);
        return error_set(err, ERR_UNSUPPORTED,
                         "this JVM has no flight recorder; it needs JDK 8u262 or later, the module "
                         "jdk.jfr, and no -XX:-FlightRecorder");
    }
    java_keep(&java, &flight.jvm, java_class(&java, INTERNAL "JVM"));
    define_watcher(&java);
    initialise(&java, INTERNAL "instrument/ThrowableTracer");
    initialise(&java, "jdk/internal/event/ThrowableTracer"); /* From JDK 22. */
    flight.is_cold = !java_call_static(&java, api, "isInitialized", "()Z").z;
    if (flight.is_cold)
        java_call_static(&java, flight.watcher, "createRecorder", "()V");
    fail_in_shutdown(&java);
    jobject facade =
        java_call_static(&java, api, "getFlightRecorder", "()Ljdk/jfr/FlightRecorder;").l;
    /* These remember the recorder's event types, so they come after it. */
    initialise(&java, "jdk/jfr/events/Handlers");
    initialise(&java, "jdk/jfr/events/EventConfigurations");
    jobject recorder = java_field(&java, facade, "internal", "L" INTERNAL "PlatformRecorder;").l;
    outlet_prepare(&java, flight.jvm, recorder);
    periodic_find_thread(&java);
    java_call_static(&java, api, "addListener", "(Ljdk/jfr/FlightRecorderListener;)V",
                     java_call(&java, flight.watcher, "<init>", "()V").l);
    if (!java.failed)
        flight.recorder = (*java.jni)->NewGlobalRef(java.jni, recorder);
    return java_end(&java, err) || error_prefix(err, "the JDK's recorder did not start");
}

struct settings_map {
    struct java *java;
    jobject map;
    bool needs_instrumentation;
};

static void put_setting(void *context, const struct setting *setting) {
    struct settings_map *settings = context;
    struct java *java = settings->java;
    char key[2 * SETTINGS_WORD_BYTES];
    snprintf(key, sizeof key, "%s#%s", setting->event, setting->name);
    jobject references[3] = {java_string(java, key), java_string(java, setting->value)};
    references[2] = java_call(java, settings->map, "put",
                              "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
                              references[0], references[1])
                        .l;
    for (size_t i = 0; i < COUNT_OF(references); i++)
        (*java->jni)->DeleteLocalRef(java->jni, references[i]);
    enum source_id ours = jdk_event_replacement(setting->event);
    if (strcmp(setting->name, "enabled") == 0 && strcmp(setting->value, "true") == 0)
        settings->needs_instrumentation |= ours == SOURCE_ID_IO || ours == SOURCE_ID_EXCEPTIONS ||
                                           strcmp(setting->event, "jdk.ExceptionStatistics") == 0;
}

bool flight_start(const struct plan *plan, struct error *err) {
    struct java java;
    if (!enter(&java))
        return error_set(err, ERR_STATE, "the JDK's recorder is not set up");
    fail_in_shutdown(&java);
    if (java.failed)
        return leave(&java, err);
    if (periodic_thread_has_died(&java))
        periodic_replace_thread(&java, flight.recorder);
    struct settings_map settings = {
        &java, java_call(&java, java_class(&java, "java/util/HashMap"), "<init>", "()V").l};
    settings_for_jdk(plan, put_setting, &settings);
    if (settings.needs_instrumentation || count_running(&java) > 0)
        pay_instrumentation(&java);
    java_keep(&java, &flight.recording,
              java_call(&java, java_class(&java, "jdk/jfr/Recording"), "<init>", "()V").l);
    java_call(&java, flight.recording, "setName", "(" STRING ")V", java_string(&java, "ijen"));
    java_call(&java, flight.recording, "setToDisk", "(Z)V", JNI_FALSE);
    java_call(&java, flight.recording, "setSettings", "(Ljava/util/Map;)V", settings.map);
    outlet_call_to_rotate(&java, flight.recording, "start", "()V", NULL);
    bool started = !java.failed;
    flight.is_cold = false;
    outlet_open();
    if (started)
        collect(&java, FLIGHT_ROUTINE); /* A failure here is met again at the next call. */
    leave(&java, err);
    if (!started)
        flight_stop();
    return started || error_prefix(err, "the JDK's recorder did not start");
}

void flight_warm_up(const struct plan *plan) {
    struct error unused; /* The real start meets it again. */
    if (flight.is_cold && flight_start(plan, &unused)) {
        flight_stop();
        chunks_clear();
    }
}

void flight_disable(const char *event) {
    struct java java;
    if (!enter(&java))
        return;
    if (is_running(&java))
        java_call(&java, flight.recording, "disable", "(" STRING ")Ljdk/jfr/EventSettings;",
                  java_string(&java, event));
    leave(&java, NULL);
}

void flight_stop(void) {
    struct java java;
    if (!enter(&java))
        return;
    if (flight.recording) {
        /* At Runtime.halt, older JDKs finish the chunk and leave their recorder unfit for use. */
        if (vm_is_alive() || !chunks_newest_is_finished()) {
            outlet_follow_repository(&java);
            java.failed = false;
            outlet_call_to_rotate(&java, flight.recording, "close", "()V", NULL);
        }
        java.failed = false;
        outlet_note_time(&java);
        outlet_complete_metadata(&java);
    }
    outlet_close(&java);
    java_keep(&java, &flight.recording, NULL);
    leave(&java, NULL);
}
