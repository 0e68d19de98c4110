#include "agent/session/identity.h"

#include "agent/vm/vm.h"

#include <unistd.h>

const struct event_type IDENTITY_EVENT = {
    .name = "jdk.JVMInformation",
    .label = "JVM Information",
    .category = "Java Virtual Machine",
    .fields = LIST(
        const struct event_field,
        EVENT_FIELD(struct identity, jvm_name, .name = "jvmName", .label = "JVM Name"),
        EVENT_FIELD(struct identity, jvm_version, .name = "jvmVersion", .label = "JVM Version"),
        EVENT_FIELD(struct identity, main_class, .name = "javaArguments",
                    .label = "Main Class or Jar"),
        EVENT_FIELD(struct identity, pid, .name = "pid", .label = "Process Identifier")),
};

static char *property(const char *name) {
    char *value = NULL;
    return (*vm_jvmti())->GetSystemProperty(vm_jvmti(), name, &value) == JVMTI_ERROR_NONE ? value
                                                                                          : NULL;
}

void identity_read(struct identity *identity) {
    /* The program's arguments may hold secrets, and are left out. */
    char *command = property("sun.java.command");
    if (command)
        command[strcspn(command, " ")] = 0;
    *identity =
        (struct identity){property("java.vm.name"), property("java.vm.version"), command, getpid()};
}

void identity_free(struct identity *identity) {
    const char *texts[] = {identity->jvm_name, identity->jvm_version, identity->main_class};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        (*vm_jvmti())->Deallocate(vm_jvmti(), (unsigned char *)texts[i]);
    *identity = (struct identity){0};
}
