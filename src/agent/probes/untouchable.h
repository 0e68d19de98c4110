/* What no probe is put into. */
#ifndef IJEN_AGENT_PROBES_UNTOUCHABLE_H
#define IJEN_AGENT_PROBES_UNTOUCHABLE_H

#include "classfile/class_file.h"

/* Our own classes, and those that the JDK makes for lambdas and method handles. Nobody is told of
 * them. */
bool untouchable_is_generated(const char *class_name);

/* NULL when the method may be changed. */
const char *untouchable_why(const struct class_file *file, const struct class_method *method);

#endif
