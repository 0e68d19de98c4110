/* A container's CPU quota that holds the JVM back. */
#include "views/findings/rule.h"

/* ijen's own readings, and else the JDK's. */
static const struct {
    const char *view, *elapsed, *shown;
} SOURCES[] = {
    {"resource-totals", "elapsed_ns", "resources"},
    {"container-usage", "period_ns", "container-usage"},
};

static void judge_row(struct inquiry *inquiry, const struct table *table, size_t row,
                      size_t source) {
    double elapsed_ns = inquiry_number(table, row, SOURCES[source].elapsed);
    double throttled_ns = inquiry_number(table, row, "throttled_ns");
    double cpu_ns = inquiry_number(table, row, "cpu_ns");
    /* The quota is the whole container's, and a JVM with nothing to do loses nothing. */
    if (elapsed_ns <= 0 || throttled_ns < 0.05 * elapsed_ns || cpu_ns < 0.05 * elapsed_ns)
        return;
    struct finding *finding = inquiry_add(inquiry, (struct place){0}, throttled_ns);
    finding->severity = throttled_ns >= 0.25 * elapsed_ns ? SEVERITY_HIGH : SEVERITY_MEDIUM;
    finding->view = SOURCES[source].shown;
    finding->summary = inquiry_say(
        inquiry,
        "In %s the container's CPU quota throttled it for %s, summed over processors. The "
        "JVM got %.2f of a processor.",
        inquiry_time(inquiry, elapsed_ns), inquiry_time(inquiry, throttled_ns),
        cpu_ns / elapsed_ns);
}

static bool judge(struct inquiry *inquiry, struct error *err) {
    bool ok = true;
    size_t rows = 0;
    for (size_t source = 0; ok && rows == 0 && source < COUNT_OF(SOURCES); source++) {
        struct table table = {0};
        ok = inquiry_view(inquiry, SOURCES[source].view, &table, err);
        rows = ok ? table_row_count(&table) : 0;
        for (size_t row = 0; row < rows; row++)
            judge_row(inquiry, &table, row, source);
        table_free(&table);
    }
    return ok;
}

const struct rule rule_cpu_throttling = {
    "cpu-throttling",
    judge,
    "Raise the CPU limit, or use less. Many threads spend a quota in a burst and then all stall: "
    "size the pools and -XX:ActiveProcessorCount to the limit.",
    .least_ns = 100 * NS_PER_MS,
};
