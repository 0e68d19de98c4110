/* Checkout's native methods, which use the C API. */
#include "agent/api/ijen.h"

#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

struct call {
    bool (*function)(const char *, struct ijen_error *);
    const char *text;
    struct ijen_error error;
    bool is_done;
};

static void *make_call(void *context) {
    struct call *call = context;
    call->is_done = call->function(call->text, &call->error);
    return NULL;
}

/* On a thread that the JVM does not know. */
static jstring call_aside(JNIEnv *jni, bool (*function)(const char *, struct ijen_error *),
                          jstring text) {
    struct call call = {function, (*jni)->GetStringUTFChars(jni, text, NULL)};
    pthread_t thread;
    pthread_create(&thread, NULL, make_call, &call);
    pthread_join(thread, NULL);
    (*jni)->ReleaseStringUTFChars(jni, text, call.text);
    return call.is_done ? NULL : (*jni)->NewStringUTF(jni, call.error.message);
}

static bool define(const char *name_and_fields, struct ijen_error *error) {
    char name[256];
    size_t size = strcspn(name_and_fields, " ");
    snprintf(name, sizeof name, "%.*s", (int)size, name_and_fields);
    return ijen_event_type(name, name_and_fields + size, error) != NULL;
}

JNIEXPORT jstring JNICALL Java_Checkout_startInC(JNIEnv *jni, jobject self, jstring options) {
    (void)self;
    return call_aside(jni, ijen_start, options);
}

JNIEXPORT jstring JNICALL Java_Checkout_stopInC(JNIEnv *jni, jobject self, jstring file) {
    (void)self;
    return call_aside(jni, ijen_stop, file);
}

JNIEXPORT jstring JNICALL Java_Checkout_defineInC(JNIEnv *jni, jobject self, jstring text) {
    (void)self;
    return call_aside(jni, define, text);
}

static void *sell(void *name) {
    const struct ijen_event_type *parcel =
        ijen_event_type("shop.Parcel", "number:long, kilos:double, town:text", NULL);
    for (int i = 0; i < 10; i++) {
        struct ijen_span request = ijen_span_begin(name);
        ijen_label("from", "c");
        ijen_span_end(ijen_span_begin("weigh"), false);
        ijen_emit(parcel, (union ijen_value[]){
                              {.as_long = i}, {.as_double = i / 2.0}, {.as_text = "K\xc3\xb6ln"}});
        ijen_span_end(request, i == 0);
    }
    return NULL;
}

JNIEXPORT void JNICALL Java_Checkout_sellInC(JNIEnv *jni, jobject self) {
    (void)jni, (void)self;
    sell("ship");
    pthread_t thread;
    pthread_create(&thread, NULL, sell, "shipAside");
    pthread_join(thread, NULL);
}

static void *end_span(void *span) {
    ijen_span_end(*(struct ijen_span *)span, false);
    return NULL;
}

JNIEXPORT void JNICALL Java_Checkout_strayInC(JNIEnv *jni, jobject self) {
    (void)jni, (void)self;
    struct ijen_span span = ijen_span_begin("awayInC");
    pthread_t thread;
    pthread_create(&thread, NULL, end_span, &span);
    pthread_join(thread, NULL);
    ijen_emit(ijen_event_type("shop.Tick", NULL, NULL), NULL);
}
