/* The counters that HotSpot publishes in /tmp/hsperfdata_USER/PID (perfMemory.hpp).
 *
 * The file is the JVM's and untrusted. It is often absent: an empty one has no counters. */
#ifndef IJEN_ATTACH_PERFDATA_H
#define IJEN_ATTACH_PERFDATA_H

#include "base/base.h"

/* The counter's text, which lives as long as the file's bytes, or NULL. */
const char *perfdata_text(struct bytes file, const char *name);

/* 0 when there is no such counter. */
int64_t perfdata_number(struct bytes file, const char *name);

#endif
