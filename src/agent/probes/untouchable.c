#include "agent/probes/untouchable.h"

#include "agent/probes/hook_classes.h"
#include "base/pattern.h"

#include <stdio.h>

/* Compilers replace the method by code of their own, so its hooks would run only at times. */
static const char INTRINSIC[] = "it is an intrinsic of the JVM";
static const char NEEDED[] = "the probes themselves need it";
static const char FRAGILE[] = "it runs while the JVM switches threads";

static const struct {
    const char *annotation, *why;
} BY_ANNOTATION[] = {
    {"Ljdk/internal/vm/annotation/IntrinsicCandidate;", INTRINSIC},
    {"Ljdk/internal/HotSpotIntrinsicCandidate;", INTRINSIC},
    {"Ljdk/internal/vm/annotation/ChangesCurrentThread;", FRAGILE},
    {"Ljdk/internal/vm/annotation/JvmtiMountTransition;", FRAGILE},
    {"Ljdk/internal/vm/annotation/JvmtiHideEvents;", FRAGILE},
};

/* `methods` are patterns, each followed by a space. JDK 8 does not mark its intrinsics, so for its
 * class version they are listed (vmSymbols.hpp). */
static const struct {
    const char *class_name, *methods, *why;
    bool jdk8_only;
} BY_NAME[] = {
    {"java/lang/Object", "<init> ", INTRINSIC},
    {"java/lang/ref/Reference", "get refersTo* reachabilityFence ", INTRINSIC},
    {"jdk/internal/misc/Unsafe", "* ", NEEDED},
    {"sun/misc/Unsafe", "* ", NEEDED, true},
    {"jdk/internal/vm/Continuation*", "* ", FRAGILE},
    {"jdk/internal/vm/StackChunk", "* ", FRAGILE},
    {"java/lang/*Math",
     "abs sin cos tan atan2 sqrt log log10 pow exp min max addExact subtractExact multiplyExact "
     "incrementExact decrementExact negateExact ",
     INTRINSIC, true},
    {"java/lang/String", "compareTo indexOf equals <init> ", INTRINSIC, true},
    {"java/lang/StringBu*er", "<init> append toString ", INTRINSIC, true},
    {"java/lang/Integer", "numberOf* bitCount reverseBytes valueOf intValue toString ", INTRINSIC,
     true},
    {"java/lang/Long", "numberOf* bitCount reverseBytes valueOf longValue ", INTRINSIC, true},
    {"java/lang/Short", "reverseBytes valueOf shortValue ", INTRINSIC, true},
    {"java/lang/Character", "reverseBytes valueOf charValue ", INTRINSIC, true},
    {"java/lang/Byte", "valueOf byteValue ", INTRINSIC, true},
    {"java/lang/Boolean", "valueOf booleanValue ", INTRINSIC, true},
    {"java/lang/Float", "floatToIntBits valueOf floatValue ", INTRINSIC, true},
    {"java/lang/Double", "doubleToLongBits valueOf doubleValue ", INTRINSIC, true},
    {"java/lang/Class", "cast ", INTRINSIC, true},
    {"java/lang/reflect/Method", "invoke ", INTRINSIC, true},
    {"java/util/Arrays", "copyOf copyOfRange equals ", INTRINSIC, true},
    {"java/nio/Buffer", "checkIndex ", INTRINSIC, true},
    {"java/math/BigInteger", "multiplyToLen impl* ", INTRINSIC, true},
    {"sun/nio/cs/ISO_8859_1$Encoder", "*ncodeISOArray ", INTRINSIC, true},
    {"sun/security/provider/*", "implCompress* ", INTRINSIC, true},
    {"com/sun/crypto/provider/*", "implEncrypt* implDecrypt* processBlocks ", INTRINSIC, true},
};

enum { JDK8_CLASS_VERSION = 52 };

bool untouchable_is_generated(const char *class_name) {
    return text_starts_with(class_name, HOOK_CLASS_PREFIX) ||
           text_starts_with(class_name, "ijen/agent/") || strstr(class_name, "$$Lambda") ||
           text_starts_with(class_name, "java/lang/invoke/LambdaForm$");
}

static bool is_listed(const char *patterns, struct bytes method) {
    char name[64];
    char pattern[32];
    snprintf(name, sizeof name, "%.*s", (int)method.size, (const char *)method.data);
    for (; *patterns; patterns = strchr(patterns, ' ') + 1) {
        snprintf(pattern, sizeof pattern, "%.*s", (int)strcspn(patterns, " "), patterns);
        if (pattern_matches(pattern, name))
            return true;
    }
    return false;
}

const char *untouchable_why(const struct class_file *file, const struct class_method *method) {
    if (bytes_are(method->name, "finalize") && class_method_bytecode(method).size == 1)
        return "the JVM would finalise every object of its class if it were not empty";
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)file->name.size, (const char *)file->name.data);
    if (!text_starts_with(name, "java/") && !text_starts_with(name, "jdk/") &&
        !text_starts_with(name, "sun/") && !text_starts_with(name, "com/sun/crypto/"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(BY_ANNOTATION); i++) {
        if (class_method_has_annotation(file, method, BY_ANNOTATION[i].annotation))
            return BY_ANNOTATION[i].why;
    }
    for (size_t i = 0; i < COUNT_OF(BY_NAME); i++) {
        if ((!BY_NAME[i].jdk8_only || file->major_version <= JDK8_CLASS_VERSION) &&
            pattern_matches(BY_NAME[i].class_name, name) &&
            is_listed(BY_NAME[i].methods, method->name))
            return BY_NAME[i].why;
    }
    return NULL;
}
