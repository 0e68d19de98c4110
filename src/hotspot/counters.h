/* HotSpot's performance counters, the ones that jstat shows, read where the JVM keeps them. */
#ifndef IJEN_HOTSPOT_COUNTERS_H
#define IJEN_HOTSPOT_COUNTERS_H

#include "hotspot/vmstructs.h"

/* The address of a 64-bit counter. 0 when there is none, as with -XX:-UsePerfData. */
uintptr_t hotspot_counter(struct vmstructs vm, const char *name);

#endif
