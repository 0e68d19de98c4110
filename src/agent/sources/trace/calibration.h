/* Learns what the probes cost on this machine, by tracing an empty method on the session thread.
 * It keeps the lowest figures that it has seen, so what is taken off is too little rather than too
 * much. */
#ifndef IJEN_AGENT_SOURCES_TRACE_CALIBRATION_H
#define IJEN_AGENT_SOURCES_TRACE_CALIBRATION_H

#include <jvmti.h>

/* Sets first figures, without the hooks. The rest needs the Gate to be open. */
void calibration_assume(void);

/* Goes on until the hooks are compiled, a tenth of a second at most. */
void calibration_begin(JNIEnv *jni, jclass hooks);

/* One more round, of some tens of microseconds. */
void calibration_repeat(JNIEnv *jni, jclass hooks);

#endif
