#include "agent/vm/natives.h"

#include "agent/vm/vm.h"

__asm__(".pushsection .rodata\n"
        "BINDER_CLASS: .incbin \"ijen/agent/Binder.class\"\n"
        "BINDER_CLASS_END:\n"
        ".popsection");
extern const unsigned char BINDER_CLASS[] __attribute__((visibility("hidden")));
extern const unsigned char BINDER_CLASS_END[] __attribute__((visibility("hidden")));

#define SIGNATURE "(Ljava/lang/Class;JI)Z"

static jclass binder;
static jmethodID bind_method;

static jboolean JNICALL register_natives(JNIEnv *jni, jclass caller, jclass class, jlong methods,
                                         jint count) {
    (void)caller;
    return (*jni)->RegisterNatives(jni, class, (const void *)(uintptr_t)methods, count) == JNI_OK;
}

static void define_binder(JNIEnv *jni) {
    static const JNINativeMethod REGISTER = {"register", SIGNATURE, (void *)register_natives};
    jclass local = (*jni)->DefineClass(jni, NULL, NULL, (const jbyte *)BINDER_CLASS,
                                       (jsize)(BINDER_CLASS_END - BINDER_CLASS));
    if (local && (*jni)->RegisterNatives(jni, local, &REGISTER, 1) == JNI_OK)
        bind_method = (*jni)->GetStaticMethodID(jni, local, "bind", SIGNATURE);
    (*jni)->ExceptionClear(jni);
    binder = bind_method ? (*jni)->NewGlobalRef(jni, local) : NULL;
    (*jni)->DeleteLocalRef(jni, local);
}

bool natives_bind(jclass class, const JNINativeMethod *methods, size_t count) {
    JNIEnv *jni = vm_jni();
    if (!binder)
        define_binder(jni);
    /* Another copy of the agent may have defined it already. */
    bool is_bound = binder ? (*jni)->CallStaticBooleanMethod(jni, binder, bind_method, class,
                                                             (jlong)(uintptr_t)methods, (jint)count)
                           : (*jni)->RegisterNatives(jni, class, methods, (jint)count) == JNI_OK;
    (*jni)->ExceptionClear(jni);
    return is_bound;
}
