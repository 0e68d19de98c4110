/* What rules share: grading, looking at earlier findings and at other views, and words. */
#include "base/utf8.h"
#include "views/amount.h"
#include "views/findings/rule.h"

#include <stdarg.h>
#include <stdio.h>

enum { BRIEF_BYTES = 120 };

double inquiry_share(const struct inquiry *inquiry, struct place place, double time_ns) {
    double whole_ns =
        place.endpoint ? inquiry->traffic.items[place.endpoint].total_ns : inquiry->duration_ns;
    return whole_ns > 0 ? time_ns / whole_ns : 0;
}

double inquiry_rate(const struct inquiry *inquiry, struct place place, double amount) {
    double whole =
        place.endpoint ? inquiry_requests(inquiry, place) : inquiry->duration_ns / NS_PER_S;
    return whole > 0 ? amount / whole : 0;
}

uint32_t inquiry_endpoint(const struct inquiry *inquiry, const struct endpoint_record *endpoint) {
    uint32_t number =
        endpoint ? (uint32_t)(endpoint - inquiry->query->requests->endpoints.items) + 1 : 0;
    return inquiry->traffic.items[number].requests > 0 ? number : 0;
}

enum code_owner inquiry_owner(const struct inquiry *inquiry, uint32_t site) {
    const struct method *method = site ? model_method(&inquiry->query->model, site) : NULL;
    return method && method->origin == METHOD_JAVA && *method->class_name
               ? code_owner_of(method->class_name)
               : CODE_OF_JDK;
}

enum severity inquiry_grade(const struct inquiry *inquiry, struct place place, double time_ns) {
    double share = inquiry_share(inquiry, place, time_ns);
    if (!place.endpoint)
        return share >= 1 ? SEVERITY_HIGH : share >= 0.25 ? SEVERITY_MEDIUM : SEVERITY_LOW;
    double each_ns = inquiry_rate(inquiry, place, time_ns);
    if (share >= 0.5 && each_ns >= 10 * NS_PER_MS)
        return SEVERITY_HIGH;
    return share >= 0.25 || each_ns >= 5 * NS_PER_MS ? SEVERITY_MEDIUM : SEVERITY_LOW;
}

struct finding *inquiry_add(struct inquiry *inquiry, struct place place, double time_ns) {
    const struct rule *rule = inquiry->rule;
    ARRAY_PUSH(inquiry->findings, (struct finding){rule, inquiry_grade(inquiry, place, time_ns),
                                                   place, place.site, time_ns, .summary = "",
                                                   .advice = rule->advice, .view = rule->view});
    return &inquiry->findings.items[inquiry->findings.count - 1];
}

struct finding *inquiry_found(struct inquiry *inquiry, const struct rule *rule,
                              struct place place) {
    for (size_t i = 0; i < inquiry->findings.count; i++) {
        struct finding *finding = &inquiry->findings.items[i];
        if (finding->rule == inquiry->rule)
            break;
        if ((!rule || finding->rule == rule) && finding->place.endpoint == place.endpoint &&
            finding->place.site == place.site)
            return finding;
    }
    return NULL;
}

void inquiry_append(struct inquiry *inquiry, const struct finding *finding, const char *sentence,
                    enum severity severity) {
    struct finding *leader = &inquiry->findings.items[finding->leader];
    leader->summary = inquiry_say(inquiry, "%s %s", leader->summary, sentence);
    leader->severity = severity > leader->severity ? severity : leader->severity;
}

bool inquiry_view(struct inquiry *inquiry, const char *name, struct table *table,
                  struct error *err) {
    const struct view *view = view_named(name, err);
    return view && view_build(view, inquiry->query, 0, table, err);
}

static struct cell cell_at(const struct table *table, size_t row, const char *column) {
    int index = table_column_named(table, column);
    return index >= 0 ? table_row(table, row)[index] : cell_null();
}

double inquiry_number(const struct table *table, size_t row, const char *column) {
    return cell_as_number(cell_at(table, row, column));
}

const char *inquiry_text(const struct table *table, size_t row, const char *column) {
    struct cell cell = cell_at(table, row, column);
    return cell.kind == CELL_TEXT ? cell.text : "";
}

const char *inquiry_say(struct inquiry *inquiry, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    memory_require(length >= 0);
    char *text = arena_alloc(inquiry->arena, (size_t)length + 1, 1);
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    /* A name with a line break could pass for the command that follows a finding. */
    for (char *at = text; (at = strchr(at, '\n')) != NULL;)
        *at = ' ';
    return text;
}

const char *inquiry_time(struct inquiry *inquiry, double ns) {
    return inquiry_say(inquiry, "%s", amount_format(UNIT_NANOSECONDS, ns).text);
}

const char *inquiry_size(struct inquiry *inquiry, double bytes) {
    return inquiry_say(inquiry, "%s", amount_format(UNIT_BYTES, bytes).text);
}

const char *inquiry_count(struct inquiry *inquiry, double count) {
    double shown = count < 10 ? round(count * 10) / 10 : round(count);
    return inquiry_say(inquiry, "%s", amount_format(UNIT_NONE, shown).text);
}

const char *inquiry_site(const struct inquiry *inquiry, uint32_t site) {
    return site ? model_method(&inquiry->query->model, site)->label : "code without a stack";
}

const char *inquiry_name(const struct inquiry *inquiry, uint32_t name) {
    return name ? names_text(&inquiry->query->model.names, name) : "(unknown)";
}

const char *inquiry_brief(struct inquiry *inquiry, const char *text) {
    struct bytes rest = bytes_of(text);
    if (rest.size <= BRIEF_BYTES)
        return text;
    while (rest.size > 0 && (const char *)rest.data - text < BRIEF_BYTES - 3)
        utf8_take(&rest);
    return inquiry_say(inquiry, "%.*s...", (int)((const char *)rest.data - text), text);
}

const char *inquiry_subject(const struct inquiry *inquiry, struct place place) {
    return place.endpoint ? inquiry_record(inquiry, place.endpoint)->name : "The JVM";
}

const char *inquiry_lead(struct inquiry *inquiry, const struct finding *finding) {
    struct place place = finding->place;
    bool is_within = inquiry_share(inquiry, place, finding->time_ns) <= 1;
    if (!place.endpoint)
        return inquiry_say(
            inquiry, "Of %s %s, %s%s is", inquiry_time(inquiry, inquiry->duration_ns),
            query_duration_ns(inquiry->query) > 0 ? "recorded" : "sampled",
            inquiry_time(inquiry, finding->time_ns), is_within ? "" : " over all threads");
    double total_ns = inquiry->traffic.items[place.endpoint].total_ns;
    return inquiry_say(inquiry, "%s takes %s; %s %s is", inquiry_subject(inquiry, place),
                       inquiry_time(inquiry, inquiry_rate(inquiry, place, total_ns)),
                       inquiry_time(inquiry, inquiry_rate(inquiry, place, finding->time_ns)),
                       is_within ? "of it" : "a request");
}
