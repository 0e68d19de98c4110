/* Waits during which a virtual thread keeps its carrier, so that no other can run there. */
#ifndef IJEN_AGENT_SOURCES_LOCK_PINNING_H
#define IJEN_AGENT_SOURCES_LOCK_PINNING_H

#include "agent/sources/source.h"

/* From the source's begin. */
void pinning_begin(const struct source_run *run);

/* These are for a thread on which a virtual one is mounted, from outside the gate. */

/* Why it could not leave its carrier, asked from within Unsafe.park. */
const char *pinning_reason(JNIEnv *jni);

/* Records that it was pinned until now. The texts are literals. */
void pinning_report(const char *reason, const char *operation, int64_t since_ns);

#endif
