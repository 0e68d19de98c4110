#include "views/core.h"

#include <math.h>

static struct units_text format(enum unit unit, double value) {
    return units_format(unit, fabs(value) < 0x1p63 ? llround(value) : INT64_MAX);
}

const char *view_title(struct table *table, const struct sample_totals *totals, const char *by) {
    const struct profile *profile = &totals->profile;
    if (profile->unit == UNIT_NONE && totals->weight == totals->count)
        return arena_printf(&table->arena, "%s by %s: %s", profile->title, by,
                            format(UNIT_NONE, totals->count).text);
    if (totals->idle_weight > 0)
        return arena_printf(&table->arena, "%s by %s: %s, and %s idle that --idle shows",
                            profile->title, by, format(profile->unit, totals->weight).text,
                            format(profile->unit, totals->idle_weight).text);
    return arena_printf(
        &table->arena, "%s by %s: %s in %s %s%s", profile->title, by,
        format(profile->unit, totals->weight).text, format(UNIT_NONE, totals->count).text,
        profile->unit == UNIT_NANOSECONDS && !profile->is_sampled ? "event" : "sample",
        totals->count == 1 ? "" : "s");
}

struct cell view_frame_cell(struct table *table, const struct model *model, struct frame frame) {
    const char *label = model_method(model, frame.method)->label;
    return cell_text(frame.line ? arena_printf(&table->arena, "%s:%d", label, (int)frame.line)
                                : label);
}
