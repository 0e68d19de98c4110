/* Writes the Chrome trace event format as a stream: one process, whose threads are lanes.
 *
 * A recorded thread has several lanes, which sort next to each other. Times are nanoseconds since
 * 1970; the file has them as microseconds since `origin_ns`, and nothing before that. */
#ifndef IJEN_EXPORT_TRACE_FILE_H
#define IJEN_EXPORT_TRACE_FILE_H

#include "model/model.h"

#include <jansson.h>
#include <stdio.h>

enum trace_slot {
    TRACE_SLOT_CPU,
    TRACE_SLOT_WALL,
    TRACE_SLOT_EVENTS, /* And the following ones, for events that overlap. */
    TRACE_SLOT_COUNT = 100,
};

struct trace_file {
    /* The caller fills these and zeroes the rest. */
    FILE *out;
    const struct model *model;
    int64_t origin_ns;

    uint64_t records; /* Other than names. */

    /* Private. */
    struct map named_lanes;
};

void trace_file_begin(struct trace_file *file, const char *title);

/* Ends the text, and frees what is private. */
void trace_file_end(struct trace_file *file);

/* The lane's number, named in the file the first time. Thread 0 is the JVM as a whole. */
uint64_t trace_file_lane(struct trace_file *file, uint32_t thread, unsigned slot);

struct trace_record {
    char
        phase; /* 'B' begins a slice and 'E' ends it; 'X' is a slice, 'i' an instant, 'C' values. */
    uint64_t lane;
    int64_t time_ns;
    int64_t duration_ns; /* Of an 'X'. */
    const char *members; /* The rest of the object, as JSON: at least "name". */
};

void trace_file_put(struct trace_file *file, struct trace_record record);

/* An object's members as `members` wants them, on the heap. Takes the object. */
char *trace_members_of(json_t *object);

/* With its frame's line, where that is known: `java.util.HashMap.get:563`. */
json_t *trace_frame_name(const struct model *model, struct frame frame);

#endif
