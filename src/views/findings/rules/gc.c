/* Pauses of the collector: those that the program asks for, and those that it makes necessary. */
#include "query/events.h"
#include "views/findings/rule.h"

struct pauses {
    double count, total_ns, longest_ns, share;
    double heap_bytes; /* After the last collection; 0 when unknown. */
    const char *view;
};

static bool matters(const struct pauses *pauses) {
    return (pauses->share >= 0.1 && pauses->count >= 5 && pauses->total_ns >= 200 * NS_PER_MS) ||
           pauses->longest_ns >= NS_PER_S;
}

static enum severity severity_of(const struct pauses *pauses) {
    return pauses->share >= 0.25 || pauses->longest_ns >= 5 * NS_PER_S ? SEVERITY_HIGH
                                                                       : SEVERITY_MEDIUM;
}

/* Of the JVM that is paused most. The counters serve where the JDK's recorder did not run, and
 * where it left collections out. */
static bool read_pauses(struct inquiry *inquiry, struct pauses *pauses, struct error *err) {
    struct table events = {0};
    struct table counters = {0};
    bool ok = inquiry_view(inquiry, "gc", &events, err) &&
              inquiry_view(inquiry, "resource-totals", &counters, err);
    for (size_t row = 0; ok && row < table_row_count(&events); row++) {
        if (inquiry_number(&events, row, "paused") >= pauses->share)
            *pauses = (struct pauses){inquiry_number(&events, row, "collections"),
                                      inquiry_number(&events, row, "pause_ns"),
                                      inquiry_number(&events, row, "max_pause_ns"),
                                      inquiry_number(&events, row, "paused"),
                                      inquiry_number(&events, row, "heap_after_last_bytes"),
                                      "gc"};
    }
    for (size_t row = 0; ok && row < table_row_count(&counters); row++) {
        if (inquiry_number(&counters, row, "in_gc") > 1.25 * pauses->share)
            *pauses = (struct pauses){inquiry_number(&counters, row, "gc_pauses"),
                                      inquiry_number(&counters, row, "gc_pause_ns"),
                                      0,
                                      inquiry_number(&counters, row, "in_gc"),
                                      pauses->heap_bytes,
                                      "resources"};
    }
    table_free(&events);
    table_free(&counters);
    return ok;
}

struct callers {
    struct inquiry *inquiry;
    struct piles sites;
};

static bool take_call(void *context, struct event *event, struct error *err) {
    (void)err;
    struct callers *callers = context;
    struct pile_key key = pile_key_of(callers->inquiry, event_stack(event), 0);
    piles_add(&callers->sites, (struct pile_key){key.place}, &(struct pile){key, 1});
    return true;
}

/* From JDK 17 the call has an event, with its stack but not its request. */
static bool find_caller(struct inquiry *inquiry, struct place *place, struct error *err) {
    static const char *const TYPES[] = {"jdk.SystemGC", NULL};
    struct callers callers = {inquiry};
    bool ok =
        query_events(inquiry->query, &(struct event_request){TYPES, take_call, &callers}, err);
    const struct pile *most = piles_heaviest(&callers.sites);
    *place = most ? most->key.place : (struct place){0};
    piles_free(&callers.sites);
    return ok;
}

static bool judge_explicit(struct inquiry *inquiry, struct error *err) {
    struct table causes = {0};
    bool ok = inquiry_view(inquiry, "gc-causes", &causes, err);
    double count = 0;
    double pause_ns = 0;
    for (size_t row = 0; ok && row < table_row_count(&causes); row++) {
        if (strcmp(inquiry_text(&causes, row, "cause"), "System.gc()") == 0) {
            count = fmax(count, inquiry_number(&causes, row, "collections"));
            pause_ns += inquiry_number(&causes, row, "pause_ns");
        }
    }
    table_free(&causes);
    struct place place = {0};
    if (!ok || count < 5 || inquiry_share(inquiry, place, pause_ns) < 0.03)
        return ok;
    ok = find_caller(inquiry, &place, err);
    struct finding *finding = inquiry_add(inquiry, place, pause_ns);
    finding->severity =
        severity_of(&(struct pauses){.share = inquiry_share(inquiry, place, pause_ns)});
    finding->summary = inquiry_say(inquiry, "%s GC pauses, for %s calls of System.gc()%s%s.",
                                   inquiry_lead(inquiry, finding), inquiry_count(inquiry, count),
                                   place.site ? " such as from " : "",
                                   place.site ? inquiry_site(inquiry, place.site) : "");
    return ok;
}

/* The finding that makes half of all garbage, or that asks for half of the pauses. */
static struct finding *cause_of(struct inquiry *inquiry, const struct pauses *pauses,
                                const struct piles *allocations) {
    double allocated = 0;
    for (size_t i = 0; i < allocations->all.count; i++)
        allocated += allocations->all.items[i].weight;
    for (size_t i = 0; i < inquiry->findings.count; i++) {
        struct finding *found = &inquiry->findings.items[i];
        bool allocates = found->rule == &rule_large_allocation ||
                         found->rule == &rule_heavy_allocation || found->rule == &rule_heap_leak;
        if ((allocates && found->total_bytes >= allocated / 2 && found->leader == i) ||
            (found->rule == &rule_explicit_gc && found->time_ns >= pauses->total_ns / 2))
            return found;
    }
    return NULL;
}

static bool judge_pressure(struct inquiry *inquiry, struct error *err) {
    struct pauses pauses = {0};
    const struct piles *allocations = piles_of(inquiry, "alloc", err);
    if (!allocations || !read_pauses(inquiry, &pauses, err))
        return false;
    if (!matters(&pauses))
        return true;
    const char *evidence = inquiry_say(inquiry, "%s GC pauses stop the JVM for %.1f%% of the time",
                                       inquiry_count(inquiry, pauses.count), 100 * pauses.share);
    if (pauses.longest_ns > 0)
        evidence = inquiry_say(inquiry, "%s, the longest for %s", evidence,
                               inquiry_time(inquiry, pauses.longest_ns));
    if (pauses.heap_bytes > 0)
        evidence = inquiry_say(inquiry, "%s, and the last left %s in the heap", evidence,
                               inquiry_size(inquiry, pauses.heap_bytes));
    struct finding *cause = cause_of(inquiry, &pauses, allocations);
    if (cause && cause->rule != &rule_explicit_gc) {
        inquiry_append(
            inquiry, cause,
            inquiry_say(inquiry, "It is most of the pressure on the heap: %s.", evidence),
            severity_of(&pauses));
    }
    if (cause)
        return true;
    struct finding *finding = inquiry_add(inquiry, (struct place){0}, pauses.total_ns);
    finding->severity = severity_of(&pauses);
    finding->view = pauses.view;
    finding->summary = inquiry_say(inquiry, "%s.", evidence);
    return true;
}

const struct rule rule_explicit_gc = {
    "explicit-gc",
    judge_explicit,
    "Remove the call, or run with -XX:+ExplicitGCInvokesConcurrent.",
    "gc-causes",
    .least_ns = 100 * NS_PER_MS,
};

const struct rule rule_gc_pressure = {
    "gc-pressure",
    judge_pressure,
    "If collections leave the heap nearly full, raise -Xmx or keep less. Otherwise allocate less: "
    "`ijen view alloc` shows who does. ZGC and Shenandoah pause only briefly.",
};
