/* The events of the `cpu` source. */
#ifndef IJEN_SCHEMA_EVENTS_CPU_H
#define IJEN_SCHEMA_EVENTS_CPU_H

#include "schema/catalog.h"

extern const struct event_type CPU_TIME_SAMPLE;
extern const struct event_type CPU_COUNTER_SAMPLE;

struct cpu_sample_payload {
    int64_t weight;
    const char *counter;
};

#endif
