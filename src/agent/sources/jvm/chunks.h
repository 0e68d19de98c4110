/* The files that the JDK's recorder writes, on their way from the threads that steer it to the
 * recorder's thread, which reads them. Each holds one chunk. Only the newest can still grow. */
#ifndef IJEN_AGENT_SOURCES_JVM_CHUNKS_H
#define IJEN_AGENT_SOURCES_JVM_CHUNKS_H

#include "jfr/join/join.h"

/* Takes the descriptor; -1 only says that the newest is finished. False when too many wait. */
bool chunks_add(int fd);

/* The JDK has finished the newest, or there is none. */
bool chunks_newest_is_finished(void);
uint64_t chunks_newest_size(void);

/* Makes this the finished newest's metadata: what follows the id in a metadata event. */
void chunks_replace_metadata(struct bytes description);

/* A moment on the JDK's clock and on ours. */
void chunks_note_time(int64_t ticks, int64_t ns);

struct chunk_part {
    struct jfr_header header;
    struct bytes bytes; /* The whole chunk so far, mapped. */
    size_t read_bytes;  /* The events before this offset were in an earlier part. */
    struct jfr_clock clock;
};

/* For the recorder's thread. Visits what is new, and closes the files that are done with. */
void chunks_read(void (*visit)(void *context, const struct chunk_part *part), void *context);

/* Closes all. */
void chunks_clear(void);

#endif
