#include "agent/probes/hook_classes.h"

#include "agent/vm/vm.h"
#include "classfile/rewrite.h"

#include <stdio.h>

/* The class files, one after the other. */
__asm__(".pushsection .rodata\n"
        "HOOK_CLASSES: .incbin \"hooks.bin\"\n"
        "HOOK_CLASSES_END:\n"
        ".popsection");
extern const uint8_t HOOK_CLASSES[] __attribute__((visibility("hidden")));
extern const uint8_t HOOK_CLASSES_END[] __attribute__((visibility("hidden")));

#define SOURCE_PREFIX "ijen/hooks/"
#define WHILE_OPEN "ijen/standin/NoInlineWhileOpen"
enum { MAX_CLASSES = 128 };

/* What the classes of java/ijen/standin are in each JDK. The first row that fits wins. */
static const struct {
    int since;
    struct renaming names;
} STAND_INS[] = {
    {9, {WHILE_OPEN, "jdk/internal/vm/annotation/DontInline"}},
    {8, {WHILE_OPEN, "java/lang/invoke/DontInline"}},
    {8, {SOURCE_PREFIX, HOOK_CLASS_PREFIX}},
    {9, {"ijen/standin/Unsafe", "jdk/internal/misc/Unsafe"}},
    {8, {"ijen/standin/Unsafe", "sun/misc/Unsafe"}},
    {9, {"ijen/standin/Inline", "jdk/internal/vm/annotation/ForceInline"}},
    {8, {"ijen/standin/Inline", "java/lang/invoke/ForceInline"}},
    {9, {"ijen/standin/NoInline", "jdk/internal/vm/annotation/DontInline"}},
    {8, {"ijen/standin/NoInline", "java/lang/invoke/DontInline"}},
    {13, {"ijen/standin/Hidden", "jdk/internal/vm/annotation/Hidden"}},
    {8, {"ijen/standin/Hidden", "java/lang/invoke/LambdaForm$Hidden"}},
    {8, {"ijen/standin/Threads", "java/lang/Thread"}},
    {12, {"getReference", "getReference"}},
    {8, {"getReference", "getObject"}},
    {19, {"currentCarrierThread", "currentCarrierThread"}},
    {8, {"currentCarrierThread", "currentThread"}},
};

static struct {
    struct bytes simple_name;
    struct bytes bytes;
    jclass class;
} defined[MAX_CLASSES];

static bool adapt(const struct class_file *file, bool is_inlined, struct buffer *out) {
    jint version = 0;
    (*vm_jvmti())->GetVersionNumber(vm_jvmti(), &version);
    /* JVMTI has had the JDK's version since 9, and was 1.2 before. */
    int jdk = (int)max_u64((version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR, 8);
    struct renaming renamings[COUNT_OF(STAND_INS) + 1] = {
        {WHILE_OPEN,
         jdk > 8 ? "jdk/internal/vm/annotation/ForceInline" : "java/lang/invoke/ForceInline"}};
    size_t count = is_inlined;
    for (size_t i = 0; i < COUNT_OF(STAND_INS); i++) {
        if (jdk >= STAND_INS[i].since)
            renamings[count++] = STAND_INS[i].names;
    }
    return rewrite_names(file, renamings, count, out);
}

static jclass define(JNIEnv *jni, const struct class_file *file) {
    struct buffer bytes = {0};
    jclass local =
        adapt(file, false, &bytes)
            ? (*jni)->DefineClass(jni, NULL, NULL, (jbyte *)bytes.data, (jsize)bytes.size)
            : NULL;
    (*jni)->ExceptionClear(jni);
    buffer_free(&bytes);
    jclass global = local ? (*jni)->NewGlobalRef(jni, local) : NULL;
    (*jni)->DeleteLocalRef(jni, local);
    return global;
}

/* Returns whether it defined any. One whose superclass comes later succeeds in a later round. */
static bool define_missing(JNIEnv *jni) {
    struct bytes rest = {HOOK_CLASSES, (size_t)(HOOK_CLASSES_END - HOOK_CLASSES)};
    struct class_file file;
    struct error at_end;
    bool progressed = false;
    for (size_t i = 0; i < MAX_CLASSES && class_file_parse(rest, &file, &at_end); i++) {
        if (!defined[i].class) {
            size_t prefix = strlen(SOURCE_PREFIX);
            defined[i].simple_name =
                (struct bytes){file.name.data + prefix, file.name.size - prefix};
            defined[i].bytes = file.bytes;
            defined[i].class = define(jni, &file);
            progressed |= defined[i].class != NULL;
        }
        rest = (struct bytes){rest.data + file.bytes.size, rest.size - file.bytes.size};
        class_file_free(&file);
    }
    return progressed;
}

jclass hook_class_find(const char *simple_name, struct error *err) {
    while (define_missing(vm_jni()))
        continue;
    for (size_t i = 0; i < MAX_CLASSES; i++) {
        if (defined[i].class && bytes_are(defined[i].simple_name, simple_name))
            return defined[i].class;
    }
    error_set(err, ERR_SYSTEM, "the JVM refused the profiler's class %s", simple_name);
    return NULL;
}

void hook_classes_set_inlined(jvmtiEnv *jvmti, bool is_inlined) {
    static bool was_inlined;
    for (size_t i = 0; i < MAX_CLASSES && is_inlined != was_inlined; i++) {
        struct bytes original = defined[i].bytes;
        struct class_file file;
        struct error ignored;
        if (!defined[i].class ||
            !memmem(original.data, original.size, WHILE_OPEN, strlen(WHILE_OPEN)) ||
            !class_file_parse(original, &file, &ignored))
            continue;
        struct buffer bytes = {0};
        if (adapt(&file, is_inlined, &bytes))
            (*jvmti)->RedefineClasses(
                jvmti, 1, &(jvmtiClassDefinition){defined[i].class, (jint)bytes.size, bytes.data});
        buffer_free(&bytes);
        class_file_free(&file);
    }
    was_inlined = is_inlined;
}
