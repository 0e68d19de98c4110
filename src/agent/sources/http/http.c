/* The source `http`: probes in servers, in their frameworks' routers, and in clients. */
#include "agent/requests/hooks.h"
#include "agent/requests/request.h"
#include "agent/sources/http/calls.h"
#include "agent/sources/http/members.h"
#include "agent/sources/http/rows.h"
#include "agent/sources/source.h"
#include "agent/vm/vm.h"

#define UNUSED __attribute__((unused))

static const struct probe_set *const SETS[] = {
    &TOMCAT_PROBES, &JETTY_PROBES,      &SERVLET_PROBES, &NETTY_PROBES, &JDK_SERVER_PROBES,
    &ROUTE_PROBES,  &JDK_CLIENT_PROBES, &APACHE_PROBES,  &OKHTTP_PROBES};

static struct {
    struct quality *quality;
    jclass shared; /* Http.java. */
} http;

static jlong JNICALL off(UNUSED JNIEnv *jni, UNUSED jclass class) {
    return (jlong)(uintptr_t)&libraries_off;
}

static void JNICALL meet(UNUSED JNIEnv *jni, UNUSED jclass class, jint library) {
    libraries_meet((enum http_library)library);
}

static void JNICALL switch_off(JNIEnv *jni, UNUSED jclass class, jint library, jstring why) {
    struct hook_text text;
    libraries_switch_off((enum http_library)library,
                         why ? hook_text_read(jni, why, &text) : "a type differs");
}

static jlong JNICALL begin_from_bytes(JNIEnv *jni, UNUSED jclass class, jlong thread,
                                      jlong packed_method, jstring method, jbyteArray bytes,
                                      jint from, jint size) {
    struct hook_text text;
    char path[HOOK_TEXT_CHARACTERS + 1];
    size = (jint)min_u64((uint64_t)size, HOOK_TEXT_CHARACTERS);
    (*jni)->GetByteArrayRegion(jni, bytes, from, size, (jbyte *)path);
    path[size] = 0;
    for (jint i = 0; i < size; i++) /* As if it were encoded, which has it folded. */
        path[i] = (char)((int8_t)path[i] > 0 ? path[i] : '%');
    for (size_t i = 0; i < sizeof packed_method; i++)
        text.bytes[i] = (char)(packed_method >> 8 * i);
    text.bytes[sizeof packed_method] = 0;
    const char *word = packed_method ? text.bytes : hook_text_read(jni, method, &text);
    return (jlong)request_begin(thread, REQUEST_HTTP, word, path);
}

static const struct probe_set COMMON = {
    .hook_class = "Http",
    .natives =
        LIST(const JNINativeMethod, {"off0", "()J", (void *)off}, {"meet0", "(I)V", (void *)meet},
             {"switchOff0", "(I" STRING ")V", (void *)switch_off},
             {"begin0", "(JJ" STRING "[BII)J", (void *)begin_from_bytes}),
};

static bool check(const struct source_run *run, struct error *err) {
    return !run->plan->gentle ||
           error_set(
               err, ERR_UNSUPPORTED,
               "its probes change the classes of servers and clients, which --gentle forbids");
}

static void forget_exchanges(void) {
    JNIEnv *jni = vm_jni();
    jfieldID table =
        (*jni)->GetStaticFieldID(jni, http.shared, "exchanges", "Ljava/lang/ijen$Exchanges;");
    if (table)
        (*jni)->SetStaticObjectField(jni, http.shared, table, NULL);
}

static bool start(const struct source_run *run, struct error *err) {
    http.quality = run->quality;
    libraries_reset();
    bool ok = request_hooks_prepare(err) && probes_hook_class(&MEMBERS, err) &&
              (http.shared = probes_hook_class(&COMMON, err)) && probes_hook_class(&CALLS, err);
    if (ok)
        calls_start(run);
    return ok;
}

static bool begin(UNUSED const struct source_run *run, struct error *err) {
    forget_exchanges(); /* Those of hooks that were running at the last stop. */
    for (size_t i = 0; i < COUNT_OF(SETS); i++) {
        if (!probes_add(SETS[i], err))
            return false;
    }
    return true;
}

static size_t tick(void) {
    libraries_report(http.quality, false);
    return 0;
}

static void stop(void) {
    forget_exchanges();
    libraries_report(http.quality, true);
}

const struct source SOURCE_HTTP = {
    .id = SOURCE_ID_HTTP,
    .needs_walker = true,
    .check = check,
    .start = start,
    .begin = begin,
    .on_sample = calls_on_sample,
    .on_flush = calls_on_flush,
    .tick = tick,
    .stop = stop,
    .release = calls_release,
};
