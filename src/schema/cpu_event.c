#include "schema/cpu_event.h"

#include <linux/perf_event.h>

/* Delivering a signal costs tens of microseconds in a virtual machine, so a shorter interval
 * would leave a thread no time for its own work. */
#define CLOCK(engine, config)                                                                      \
    engine, PERF_TYPE_SOFTWARE, config, UNIT_NANOSECONDS, 10 * NS_PER_MS, 100 * NS_PER_US
#define SOFTWARE(config, interval)                                                                 \
    CPU_ENGINE_PERF, PERF_TYPE_SOFTWARE, config, UNIT_NONE, interval, 1
#define HARDWARE(config, interval)                                                                 \
    CPU_ENGINE_PERF, PERF_TYPE_HARDWARE, config, UNIT_NONE, interval, (interval) / 100
#define LOAD_MISSES(cache, interval)                                                               \
    CPU_ENGINE_PERF, PERF_TYPE_HW_CACHE,                                                           \
        (cache) | PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16,        \
        UNIT_NONE, interval, (interval) / 100

const struct cpu_event CPU_EVENTS[] = {
    {"cpu", CLOCK(CPU_ENGINE_BEST, PERF_COUNT_SW_TASK_CLOCK)},
    {"cpu-clock", CLOCK(CPU_ENGINE_PERF, PERF_COUNT_SW_TASK_CLOCK)},
    {"ctimer", CLOCK(CPU_ENGINE_TIMER, 0)},
    /* setitimer is unfair between threads; the per-thread timer needs no more permission. */
    {"itimer", CLOCK(CPU_ENGINE_TIMER, 0)},
    {"safepoint", CLOCK(CPU_ENGINE_JVMTI, 0)},
    {"page-faults", SOFTWARE(PERF_COUNT_SW_PAGE_FAULTS, 1)},
    {"context-switches", SOFTWARE(PERF_COUNT_SW_CONTEXT_SWITCHES, 2)},
    {"cycles", HARDWARE(PERF_COUNT_HW_CPU_CYCLES, 10000000)},
    {"instructions", HARDWARE(PERF_COUNT_HW_INSTRUCTIONS, 10000000)},
    {"cache-references", HARDWARE(PERF_COUNT_HW_CACHE_REFERENCES, 1000000)},
    {"cache-misses", HARDWARE(PERF_COUNT_HW_CACHE_MISSES, 100000)},
    {"branch-instructions", HARDWARE(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 10000000)},
    {"branches", HARDWARE(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 10000000)},
    {"branch-misses", HARDWARE(PERF_COUNT_HW_BRANCH_MISSES, 100000)},
    {"bus-cycles", HARDWARE(PERF_COUNT_HW_BUS_CYCLES, 1000000)},
    {"ref-cycles", HARDWARE(PERF_COUNT_HW_REF_CPU_CYCLES, 10000000)},
    {"L1-dcache-load-misses", LOAD_MISSES(PERF_COUNT_HW_CACHE_L1D, 1000000)},
    {"LLC-load-misses", LOAD_MISSES(PERF_COUNT_HW_CACHE_LL, 100000)},
    {"dTLB-load-misses", LOAD_MISSES(PERF_COUNT_HW_CACHE_DTLB, 100000)},
};

const struct cpu_event CPU_FUNCTION_CALLS = {
    "calls of a function", CPU_ENGINE_PERF, PERF_TYPE_BREAKPOINT, 0, UNIT_NONE, 1, 1};

const size_t CPU_EVENT_COUNT = COUNT_OF(CPU_EVENTS);

const struct cpu_event *cpu_event_find(const char *name) {
    for (size_t i = 0; i < CPU_EVENT_COUNT; i++) {
        if (strcmp(CPU_EVENTS[i].name, name) == 0)
            return &CPU_EVENTS[i];
    }
    return NULL;
}
