/* What one timer sample of another recorder stands for, learnt from the settings in the file.
 *
 * async-profiler writes its settings in the first chunk only, so they carry over to its later ones.
 */
#ifndef IJEN_IMPORT_TIMERS_H
#define IJEN_IMPORT_TIMERS_H

#include "import/feed.h"
#include "import/scan.h"

struct timers {
    bool is_known;    /* Some setting was seen. */
    char event[64];   /* async-profiler's `-e`; "" for the JDK. */
    bool is_async;    /* The recorder is not the JDK, so async-profiler or one derived from it. */
    bool has_wall;    /* async-profiler's `--wall`. */
    int64_t interval; /* 0 for the recorder's default. */
    int64_t wall_interval_ns;
};

/* Leaves is_known false when the chunk says nothing of timers, or is damaged. */
struct timers timers_read(struct scan_job *job);

struct timer_meaning {
    const char *profile;
    double weight;       /* Of one sample. */
    const char *counter; /* The key, in the profile `counter`; borrowed from the timers. */
};

/* The thread state by which async-profiler marks a CPU sample among wall samples. */
#define TIMER_CPU_STATE "STATE_DEFAULT"

struct timer_meaning timers_explain(const struct timers *timers, enum feed_timer timer,
                                    bool is_cpu_state);

#endif
