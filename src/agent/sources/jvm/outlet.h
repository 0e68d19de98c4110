/* Where the JDK's recorder writes, and handing that to chunks.h. Only for flight.c, which holds the
 * recorder's monitor around every call but the first.
 *
 * To the JDK ours is a recording in memory, whose output is pointed at files in memory. So nothing
 * is left on disk however the JVM ends, no secret gets there, and a full disk, for which the JDK's
 * recorder ends the JVM, does not matter. There is one output for all recordings: while anyone
 * else's runs it is theirs, and their files are read where they lie. */
#ifndef IJEN_AGENT_SOURCES_JVM_OUTLET_H
#define IJEN_AGENT_SOURCES_JVM_OUTLET_H

#include "agent/sources/jvm/flight.h"
#include "agent/sources/jvm/java_calls.h"

#define INTERNAL "jdk/jfr/internal/"
#define STRING "Ljava/lang/String;"

/* `jvm` is a global reference to the class JVM, and `recorder` the PlatformRecorder. */
void outlet_prepare(struct java *java, jclass jvm, jobject recorder);

/* Once our recording has started, and once it has ended. */
void outlet_open(void);
void outlet_close(struct java *java);

/* Calls a method that may end a chunk. */
void outlet_call_to_rotate(struct java *java, jobject object, const char *name,
                           const char *signature, jobject argument);

/* Returns whether the output is in the JDK's repository, and so someone else's. */
bool outlet_follow_repository(struct java *java);

void outlet_collect_foreign(struct java *java, enum flight_need need);
void outlet_collect_own(struct java *java, enum flight_need need);

/* Leaves the events in the JDK's buffers from now on. */
void outlet_give_up(struct java *java);

/* Tells chunks.h how the JDK's clock stands to ours. */
void outlet_note_time(struct java *java);

/* A recording in memory ends without describing the types that came since the last flush. */
void outlet_complete_metadata(struct java *java);

#endif
