/* JNI's RegisterNatives, for a class of the JDK's or of java/ijen/hooks, without the warning that
 * JDK 14 and later would print on the application's standard output. */
#ifndef IJEN_AGENT_VM_NATIVES_H
#define IJEN_AGENT_VM_NATIVES_H

#include "base/base.h"

#include <jni.h>

/* For the session thread. No exception is left pending. */
MUST_CHECK bool natives_bind(jclass class, const JNINativeMethod *methods, size_t count);

#endif
