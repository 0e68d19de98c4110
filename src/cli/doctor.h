/* What `ijen doctor` finds out, and the half of it that concerns the kernel. */
#ifndef IJEN_CLI_DOCTOR_H
#define IJEN_CLI_DOCTOR_H

#include "attach/jvm.h"

enum verdict {
    VERDICT_OK,
    VERDICT_LIMITED, /* A profile can be made, with something left out. */
    VERDICT_BLOCKED,
};

/* Prints one finding: the fact and, unless all is well, the cure. */
PRINTF_LIKE(3, 4) void doctor_say(enum verdict verdict, const char *topic, const char *format, ...);

/* Tries the kernel's means of sampling, and judges them for `subject`, which may be us. */
void doctor_check_kernel(const struct process *subject);

/* Says whether the JDK's own events and the throttling of the JVM's cgroup can be had. */
void doctor_check_recorder(const struct jvm *jvm);

#endif
