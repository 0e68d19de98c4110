/* The native half of java/ijen/hooks/Member.java. */
#ifndef IJEN_AGENT_SOURCES_HTTP_MEMBERS_H
#define IJEN_AGENT_SOURCES_HTTP_MEMBERS_H

#include "agent/probes/probes.h"

/* It has no rows. */
extern const struct probe_set MEMBERS;

#endif
