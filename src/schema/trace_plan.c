#include "schema/trace_plan.h"

#include "base/units.h"

static bool refuse(const char *text, const char *why, struct error *err) {
    return error_set(err, ERR_USAGE,
                     "the pattern '%.200s' %s; write it like com.shop.Cart.total, 'Cart.*' or "
                     "'com.shop.*'",
                     text, why);
}

static bool read_threshold(struct trace_pattern *pattern, const char *text, const char *time,
                           struct error *err) {
    if (time[0] == ':')
        return refuse(text, "has :: where a dot belongs", err);
    if (pattern->kind != TRACE_TIME)
        return error_set(err, ERR_USAGE, "only --trace takes a threshold, as '%.200s' has", text);
    return units_parse_duration(time, 1, &pattern->threshold_ns, err) ||
           error_prefix(err, "the threshold in '%.200s'", text);
}

bool trace_plan_add(struct trace_plan *plan, enum trace_kind kind, const char *text,
                    struct error *err) {
    struct trace_pattern pattern = {kind, TRACE_NO_THRESHOLD};
    const char *start = text + strspn(text, " \t");
    size_t size = strcspn(start, ":");
    if (start[size] == ':' && !read_threshold(&pattern, text, start + size + 1, err))
        return false;
    while (size > 0 && strchr(" \t\r\n", start[size - 1]))
        size--;
    if (size >= sizeof pattern.text)
        return refuse(text, "is too long", err);
    for (size_t i = 0; i < size; i++) /* `Cart#total` is how IDEs copy a reference. */
        pattern.text[i] = (char)(start[i] == '/' || start[i] == '#' ? '.' : start[i]);
    if (strchr(pattern.text, '('))
        return refuse(text, "has parameters, but a name stands for all its overloads", err);
    if (pattern.text[strcspn(pattern.text, ",;")])
        return error_set(err, ERR_USAGE,
                         "'%.200s' is several patterns; give the option once for each", text);
    if (size == 0 || pattern.text[0] == '.' || pattern.text[size - 1] == '.' ||
        strstr(pattern.text, "..") || pattern.text[strcspn(pattern.text, "[ \t")])
        return refuse(text, "can name no method", err);
    if (plan->count == TRACE_MAX_PATTERNS)
        return error_set(err, ERR_USAGE, "more than %d patterns; cover several with *",
                         TRACE_MAX_PATTERNS);
    plan->patterns[plan->count++] = pattern;
    return true;
}

bool trace_plan_has(const struct trace_plan *plan, enum trace_kind kind) {
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->patterns[i].kind == kind)
            return true;
    }
    return false;
}

const struct trace_pattern *trace_plan_auto(const struct trace_plan *plan) {
    for (size_t i = 0; i < plan->count; i++) {
        if (trace_pattern_is_auto(&plan->patterns[i]))
            return &plan->patterns[i];
    }
    return NULL;
}
