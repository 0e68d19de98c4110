/* How much the kernel holds a control group back to keep its CPU quota: cgroup v1 and v2. */
#ifndef IJEN_OS_CGROUP_H
#define IJEN_OS_CGROUP_H

#include "base/buffer.h"

/* Each counts from the group's creation. */
struct cgroup_throttling {
    int64_t periods;
    int64_t throttled_periods;
    int64_t throttled_ns;
};

/* Appends the path of the group's cpu.stat, given the texts of /proc/PID/cgroup and mountinfo.
 * False when its controller is not mounted. */
MUST_CHECK bool cgroup_find_cpu_stat(const char *groups, const char *mounts, struct buffer *path);

/* From the text of cpu.stat. False when the group has no CPU controller. */
MUST_CHECK bool cgroup_parse_throttling(const char *text, struct cgroup_throttling *throttling);

#endif
