/* Probes that only virtual threads need. Changing a class can cost a warm JVM all its compiled
 * code, so one that has no virtual threads gets them only when it makes its first. */
#ifndef IJEN_AGENT_SOURCES_VIRTUAL_LATE_PROBES_H
#define IJEN_AGENT_SOURCES_VIRTUAL_LATE_PROBES_H

#include "agent/probes/probes.h"
#include "agent/sources/source.h"

struct late_probes {
    const struct source_run *run;
    const struct probe_set *set;
    const char *source;  /* Its name. */
    const char *subject; /* What is missing without them. */
    bool is_added;
    bool is_settled; /* They were added, or the recording says why not. */
};

/* For a source's is_wanted. */
bool late_probes_may_be_needed(const struct source_run *run);

/* From a source's begin, and then from its tick. The session applies them afterwards. */
void late_probes_offer(struct late_probes *probes);

#endif
