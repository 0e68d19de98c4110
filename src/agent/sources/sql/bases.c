#include "agent/sources/sql/bases.h"

#include "agent/probes/supertypes.h"
#include "agent/vm/vm.h"

#include <stdatomic.h>

enum role { STATEMENT, RESULT, CONNECTION, SOURCE, ROLE_COUNT };
enum { MAX_BASES = 16, LOCAL_REFERENCES = 16 };

static const char *const INTERFACES[ROLE_COUNT] = {
    [STATEMENT] = "java/sql/Statement",
    [RESULT] = "java/sql/ResultSet",
    [CONNECTION] = "java/sql/Connection",
    [SOURCE] = "javax/sql/DataSource",
};

static const struct {
    enum role role;
    const char *name, *descriptor;
} TELLING_METHODS[] = {
    {STATEMENT, "execute", "(Ljava/lang/String;)Z"},
    {STATEMENT, "executeQuery", "()Ljava/sql/ResultSet;"},
    {RESULT, "next", "()Z"},
    {CONNECTION, "prepareStatement", "(Ljava/lang/String;)Ljava/sql/PreparedStatement;"},
    {CONNECTION, "commit", "()V"},
    {SOURCE, "getConnection", "()Ljava/sql/Connection;"},
};

static const char *_Atomic bases[ROLE_COUNT][MAX_BASES] = {
    [STATEMENT] = {"org/sqlite/jdbc3/JDBC3Statement"},
    [RESULT] = {"org/sqlite/jdbc3/JDBC3ResultSet"},
    [SOURCE] = {"org/apache/tomcat/jdbc/pool/DataSourceProxy"},
};

/* Where it is or belongs; MAX_BASES when there is no room. */
static size_t index_of(enum role role, const char *name) {
    size_t at = 0;
    while (at < MAX_BASES && bases[role][at] && strcmp(bases[role][at], name) != 0)
        at++;
    return at;
}

static bool is_base(enum role role, const char *name) {
    for (size_t at = 0; at < MAX_BASES && bases[role][at]; at++) {
        if (strcmp(bases[role][at], name) == 0)
            return true;
    }
    return false;
}

bool bases_of_statement(const char *name) {
    return is_base(STATEMENT, name);
}

bool bases_of_result(const char *name) {
    return is_base(RESULT, name);
}

bool bases_of_connection(const char *name) {
    return is_base(CONNECTION, name);
}

bool bases_of_source(const char *name) {
    return is_base(SOURCE, name);
}

static void release(void *memory) {
    (*vm_jvmti())->Deallocate(vm_jvmti(), memory);
}

static void adopt(enum role role, jclass class, void (*on_new)(const char *name)) {
    char *name = class_name_of(vm_jvmti(), class);
    if (name && !is_base(role, name)) {
        if (index_of(role, name) < MAX_BASES)
            bases[role][index_of(role, name)] = strdup(name);
        if (on_new)
            on_new(name);
    }
    release(name);
}

static void examine(JNIEnv *jni, jclass class, const jclass *interfaces,
                    void (*on_new)(const char *name)) {
    for (size_t i = 0; i < COUNT_OF(TELLING_METHODS); i++) {
        jclass interface = interfaces[TELLING_METHODS[i].role];
        jint status = 0;
        if (interface && (*jni)->IsAssignableFrom(jni, class, interface))
            (*vm_jvmti())->GetClassStatus(vm_jvmti(), class, &status);
        if (!(status & JVMTI_CLASS_STATUS_INITIALIZED)) /* GetMethodID would initialise it. */
            continue;
        jmethodID method =
            (*jni)->GetMethodID(jni, class, TELLING_METHODS[i].name, TELLING_METHODS[i].descriptor);
        (*jni)->ExceptionClear(jni);
        jclass owner = NULL;
        if (method)
            (*vm_jvmti())->GetMethodDeclaringClass(vm_jvmti(), method, &owner);
        if (owner && !(*jni)->IsAssignableFrom(jni, owner, interface))
            adopt(TELLING_METHODS[i].role, owner, on_new);
        (*jni)->DeleteLocalRef(jni, owner);
    }
}

void bases_find(void (*on_new)(const char *name)) {
    JNIEnv *jni = vm_jni();
    if ((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK) {
        (*jni)->ExceptionClear(jni);
        return;
    }
    jint count = 0;
    jclass *classes = NULL;
    jclass interfaces[ROLE_COUNT] = {0};
    (*vm_jvmti())->GetLoadedClasses(vm_jvmti(), &count, &classes);
    (*jni)->EnsureLocalCapacity(jni, count + LOCAL_REFERENCES);
    (*jni)->ExceptionClear(jni);
    for (jint i = 0; i < count; i++) {
        char *name = class_name_of(vm_jvmti(), classes[i]);
        for (enum role role = 0; name && role < ROLE_COUNT; role++)
            interfaces[role] = strcmp(name, INTERFACES[role]) == 0 ? classes[i] : interfaces[role];
        release(name);
    }
    for (jint i = 0; i < count; i++)
        examine(jni, classes[i], interfaces, on_new);
    release(classes);
    (*jni)->PopLocalFrame(jni, NULL);
}
