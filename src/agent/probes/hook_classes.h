/* The classes of java/ijen/hooks, which the agent carries within itself.
 *
 * They are defined by the boot loader in the package java.lang, as `java.lang.ijen$Name`. That is
 * the one place which every loader delegates to and every module reads, OSGi's too, and HotSpot
 * honours its own annotations there. */
#ifndef IJEN_AGENT_PROBES_HOOK_CLASSES_H
#define IJEN_AGENT_PROBES_HOOK_CLASSES_H

#include "base/error.h"

#include <jvmti.h>

#define HOOK_CLASS_PREFIX "java/lang/ijen$"

/* For the session thread. The first call defines them all. The reference is global, and the same
 * each time. */
MUST_CHECK jclass hook_class_find(const char *simple_name, struct error *err);

/* Says what NoInlineWhileOpen is to mean from now on. */
void hook_classes_set_inlined(jvmtiEnv *jvmti, bool is_inlined);

#endif
