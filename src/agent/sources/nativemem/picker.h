/* Chooses the allocations that get a stack and are followed until they are freed.
 *
 * One of n bytes is chosen with a chance of n in the interval, and then stands for the interval.
 * Callers are told apart by their return address, their depth of stack, their innermost Java frames
 * and the size that they ask for. Each has an interval of its own, which doubles while it is chosen
 * too often. So churn costs little, and does not make a slow leak beside it any harder to see. */
#ifndef IJEN_AGENT_SOURCES_NATIVEMEM_PICKER_H
#define IJEN_AGENT_SOURCES_NATIVEMEM_PICKER_H

#include "schema/event.h"
#include "unwind/walk.h"

#include <stdatomic.h>

/* What the recorder is sent, under a type that is in no file. */
struct native_sample {
    int64_t ticket; /* Of blocks.h. */
    int64_t size;
    int64_t weight;
};

extern const struct event_type NATIVE_SAMPLE;

/* 0 while nothing is being recorded. */
extern _Atomic uint64_t picker_interval;

void picker_start(const struct walk_world *world, int64_t interval);

/* From any hook, outside the gate. They leave errno alone. */
SIGNAL_SAFE void picker_note_block(uintptr_t caller, uintptr_t address, size_t size);
SIGNAL_SAFE void picker_note_mapping(uintptr_t caller, uintptr_t start, size_t size);

/* At each flush: shortens the intervals that have grown. */
void picker_cool(void);

#endif
