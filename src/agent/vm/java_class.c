#include "agent/vm/java_class.h"

#include "agent/vm/vm.h"
#include "os/peek.h"

static struct {
    jobject unsafe;
    jclass class_class;
    jmethodID for_name, should_be_initialised, field_offset, element_offset, get_long;
} java;

static bool threw(JNIEnv *jni) {
    bool pending = (*jni)->ExceptionCheck(jni);
    (*jni)->ExceptionClear(jni);
    return pending;
}

static jmethodID method(JNIEnv *jni, jclass type, const char *name, const char *signature) {
    return (*jni)->ExceptionCheck(jni) ? NULL : (*jni)->GetMethodID(jni, type, name, signature);
}

static bool find_unsafe(JNIEnv *jni) {
    jclass class_class = (*jni)->FindClass(jni, "java/lang/Class");
    jclass type = class_class ? (*jni)->FindClass(jni, "jdk/internal/misc/Unsafe") : NULL;
    jfieldID instance =
        type ? (*jni)->GetStaticFieldID(jni, type, "theUnsafe", "Ljdk/internal/misc/Unsafe;")
             : NULL;
    if (instance)
        java.for_name = (*jni)->GetStaticMethodID(
            jni, class_class, "forName",
            "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
    java.should_be_initialised = method(jni, type, "shouldBeInitialized", "(Ljava/lang/Class;)Z");
    java.field_offset =
        method(jni, type, "objectFieldOffset", "(Ljava/lang/Class;Ljava/lang/String;)J");
    java.element_offset = method(jni, type, "arrayBaseOffset0", "(Ljava/lang/Class;)I");
    java.get_long = method(jni, type, "getLong", "(Ljava/lang/Object;J)J");
    if (!threw(jni)) {
        jobject unsafe = (*jni)->GetStaticObjectField(jni, type, instance);
        java.class_class = (*jni)->NewGlobalRef(jni, class_class);
        java.unsafe = (*jni)->NewGlobalRef(jni, unsafe);
        (*jni)->DeleteLocalRef(jni, unsafe);
    }
    (*jni)->DeleteLocalRef(jni, type);
    (*jni)->DeleteLocalRef(jni, class_class);
    return java.unsafe && java.class_class;
}

jclass java_class_load(JNIEnv *jni, const char *name) {
    jstring text = java.unsafe || find_unsafe(jni) ? (*jni)->NewStringUTF(jni, name) : NULL;
    jclass local = text ? (*jni)->CallStaticObjectMethod(jni, java.class_class, java.for_name, text,
                                                         JNI_FALSE, NULL)
                        : NULL;
    jclass global = threw(jni) ? NULL : (*jni)->NewGlobalRef(jni, local);
    (*jni)->DeleteLocalRef(jni, local);
    (*jni)->DeleteLocalRef(jni, text);
    return global;
}

bool java_class_is_initialised(JNIEnv *jni, jclass type) {
    bool not_yet =
        !type || (*jni)->CallBooleanMethod(jni, java.unsafe, java.should_be_initialised, type);
    return !threw(jni) && !not_yet;
}

uint16_t java_class_field_offset(JNIEnv *jni, jclass type, const char *field) {
    jstring text = type ? (*jni)->NewStringUTF(jni, field) : NULL;
    jlong offset =
        text ? (*jni)->CallLongMethod(jni, java.unsafe, java.field_offset, type, text) : 0;
    offset = threw(jni) ? 0 : offset;
    (*jni)->DeleteLocalRef(jni, text);
    return (uint16_t)offset;
}

uint16_t java_class_element_offset(JNIEnv *jni, jclass type) {
    jint offset = type ? (*jni)->CallIntMethod(jni, java.unsafe, java.element_offset, type) : 0;
    return threw(jni) ? 0 : (uint16_t)offset;
}

uint16_t java_class_object_bytes(JNIEnv *jni, jclass type) {
    struct vmstructs_field klass_offset;
    struct vmstructs_field helper;
    if (!type || !vmstructs_field(vm_structs(), "java_lang_Class::_klass_offset", &klass_offset) ||
        !vmstructs_field(vm_structs(), "Klass::_layout_helper", &helper))
        return 0;
    jlong klass = (*jni)->CallLongMethod(jni, java.unsafe, java.get_long, type,
                                         (jlong)peek_u32(klass_offset.place));
    /* Its low bits are flags. */
    return threw(jni) ? 0 : (uint16_t)(peek_u32((uintptr_t)klass + helper.place) & ~7U);
}
