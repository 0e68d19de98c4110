#include "agent/requests/hooks.h"

#include "agent/probes/probes.h"
#include "agent/requests/core.h"
#include "agent/requests/places.h"
#include "agent/vm/vm.h"

const char *hook_text_read(JNIEnv *jni, jstring string, struct hook_text *text) {
    if (!string)
        return NULL;
    jsize length =
        (jsize)min_u64((uint64_t)(*jni)->GetStringLength(jni, string), HOOK_TEXT_CHARACTERS);
    text->bytes[0] = 0;
    (*jni)->GetStringUTFRegion(jni, string, 0, length, text->bytes); /* HotSpot adds the NUL. */
    return text->bytes;
}

#define TEXT(string, room) hook_text_read(jni, string, room)
#define UNUSED __attribute__((unused))

static jlong JNICALL begin(JNIEnv *jni, UNUSED jclass class, jlong thread, jint kind,
                           jstring method, jstring name) {
    struct hook_text texts[2];
    return (jlong)request_begin(thread, (enum request_kind)kind, TEXT(method, &texts[0]),
                                TEXT(name, &texts[1]));
}

static jlong JNICALL enter(UNUSED JNIEnv *jni, UNUSED jclass class, jlong thread, jlong request) {
    return (jlong)request_enter(thread, (uint64_t)request);
}

static void JNICALL leave(UNUSED JNIEnv *jni, UNUSED jclass class, jlong thread, jlong request) {
    request_leave(thread, (uint64_t)request);
}

static void JNICALL end(UNUSED JNIEnv *jni, UNUSED jclass class, jlong thread, jlong request,
                        jint status, jboolean failed, jboolean leaves) {
    request_end(thread, (uint64_t)request, status, failed);
    if (leaves)
        request_leave(thread, (uint64_t)request);
}

static void JNICALL fail(UNUSED JNIEnv *jni, UNUSED jclass class, jlong request) {
    request_fail((uint64_t)request);
}

static void JNICALL route(JNIEnv *jni, UNUSED jclass class, jlong request, jstring route) {
    struct hook_text text;
    request_route((uint64_t)request, TEXT(route, &text));
}

static void JNICALL trace(JNIEnv *jni, UNUSED jclass class, jlong request, jstring header) {
    struct hook_text text;
    request_trace((uint64_t)request, TEXT(header, &text));
}

static void JNICALL label(JNIEnv *jni, UNUSED jclass class, jlong request, jstring key,
                          jstring value) {
    struct hook_text texts[2];
    request_label((uint64_t)request, TEXT(key, &texts[0]), TEXT(value, &texts[1]));
}

static void JNICALL add(UNUSED JNIEnv *jni, UNUSED jclass class, jlong request, jint time, jlong ns,
                        jlong count) {
    request_add((uint64_t)request, (enum request_sum)time, ns, count);
}

static jlong JNICALL get(UNUSED JNIEnv *jni, UNUSED jclass class, jlong thread) {
    return (jlong)places_get(thread);
}

static jlong JNICALL swap(UNUSED JNIEnv *jni, UNUSED jclass class, jlong thread, jlong value) {
    return (jlong)request_swap(thread, (uint64_t)value);
}

static jlong JNICALL hand_over(UNUSED JNIEnv *jni, UNUSED jclass class, jlong thread,
                               jboolean is_for_later) {
    return (jlong)request_hand_over(thread, is_for_later);
}

#define STRING "Ljava/lang/String;"

static const struct probe_set REQUESTS = {
    .hook_class = "Requests",
    .natives = LIST(const JNINativeMethod, {"begin0", "(JI" STRING STRING ")J", (void *)begin},
                    {"enter0", "(JJ)J", (void *)enter}, {"leave0", "(JJ)V", (void *)leave},
                    {"end0", "(JJIZZ)V", (void *)end}, {"route0", "(J" STRING ")V", (void *)route},
                    {"fail0", "(J)V", (void *)fail}, {"trace0", "(J" STRING ")V", (void *)trace},
                    {"label0", "(J" STRING STRING ")V", (void *)label},
                    {"add0", "(JIJJ)V", (void *)add}, {"get0", "(J)J", (void *)get},
                    {"swap0", "(JJ)J", (void *)swap}, {"handOver0", "(JZ)J", (void *)hand_over}),
};

_Static_assert(sizeof(struct place_home) == 64 && PLACES_HOMES == 1024 &&
                   HANDLE_SERIAL_SHIFT == 25 && offsetof(struct place, value) == 8 &&
                   offsetof(struct place, displaced) == 16,
               "Requests.java knows these");

static jclass hooks_class;
static jfieldID has_begun_field;

bool request_hooks_prepare(struct error *err) {
    JNIEnv *jni = vm_jni();
    jclass class = probes_hook_class(&REQUESTS, err);
    if (!class)
        return false;
    jfieldID homes = (*jni)->GetStaticFieldID(jni, class, "homes", "J");
    has_begun_field = homes ? (*jni)->GetStaticFieldID(jni, class, "hasBegun", "Z") : NULL;
    (*jni)->ExceptionClear(jni);
    if (!has_begun_field)
        return error_set(err, ERR_SYSTEM, "the profiler's class Requests cannot run in this JVM");
    (*jni)->SetStaticLongField(jni, class, homes, (jlong)(uintptr_t)place_homes);
    hooks_class = class;
    return true;
}

void request_hooks_tell_begun(bool has_begun) {
    JNIEnv *jni = vm_jni();
    if (hooks_class)
        (*jni)->SetStaticBooleanField(jni, hooks_class, has_begun_field, has_begun);
}
