#include "views/diff.h"

#include "base/buffer.h"
#include "views/amount.h"
#include "views/core.h"

#include <math.h>

static const char *const VERDICT_WORDS[] = {
    [VERDICT_NEW] = "new",       [VERDICT_GREW] = "grew", [VERDICT_SAME] = "noise",
    [VERDICT_SHRANK] = "shrank", [VERDICT_GONE] = "gone",
};

/* Best first. A method's own cost points at the cause, and its callers' totals only lead to it. */
enum evidence { IN_SELF, IN_TOTAL, IN_NEITHER };

struct ranked {
    const struct compared_method *method;
    const char *label;
    struct change self, total;
    enum evidence evidence;
    double size;
};

/* So that no change shows as 1e-17, and equal changes rank as equal. */
static double rounded(double share) {
    return round(share * 1e9) / 1e9;
}

static double growth(struct change change) {
    return change.after - change.before;
}

static bool is_beyond_noise(struct change change) {
    return change_verdict(change) != VERDICT_SAME;
}

static int compare_ranked(const void *left, const void *right) {
    const struct ranked *a = left;
    const struct ranked *b = right;
    if (a->evidence != b->evidence)
        return a->evidence < b->evidence ? -1 : 1;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    int by_name = strcmp(a->label, b->label);
    return by_name ? by_name : (int)a->method->frame.line - (int)b->method->frame.line;
}

/* The caller frees the result. */
static struct ranked *rank(const struct comparison *comparison) {
    struct ranked *all = memory_zeroed(comparison->methods.count + 1, sizeof *all);
    for (size_t i = 0; i < comparison->methods.count; i++) {
        const struct compared_method *method = &comparison->methods.items[i];
        struct change self = comparison_self_change(comparison, method);
        struct change total = comparison_total_change(comparison, method);
        enum evidence evidence = is_beyond_noise(self)    ? IN_SELF
                                 : is_beyond_noise(total) ? IN_TOTAL
                                                          : IN_NEITHER;
        all[i] = (struct ranked){
            method,   model_method(&comparison->model, method->frame.method)->label, self, total,
            evidence, rounded(fabs(growth(evidence == IN_TOTAL ? total : self)))};
    }
    qsort(all, comparison->methods.count, sizeof *all, compare_ranked);
    return all;
}

/* A method is new or gone only when it is so with its callees too. */
static enum verdict verdict_of(const struct ranked *ranked) {
    struct change total = ranked->total;
    if (ranked->evidence != IN_SELF)
        return change_verdict(total);
    if (growth(ranked->self) > 0)
        return total.before > 0 ? VERDICT_GREW : VERDICT_NEW;
    return total.after > 0 ? VERDICT_SHRANK : VERDICT_GONE;
}

static void add_cost_columns(struct table *table, const struct comparison *comparison,
                             const char *cost) {
    struct arena *arena = &table->arena;
    enum column_type before = column_type_of(comparison->profiles[SIDE_BEFORE].unit);
    enum column_type after = column_type_of(comparison->profiles[SIDE_AFTER].unit);
    TABLE_COLUMNS(table, {arena_printf(arena, "%s_before", cost), before, FOR_SCRIPTS},
                  {arena_printf(arena, "%s_after", cost), after, FOR_SCRIPTS},
                  {arena_printf(arena, "%s_share_before", cost), COLUMN_RATIO, FOR_SCRIPTS},
                  {arena_printf(arena, "%s_share_after", cost), COLUMN_RATIO, FOR_SCRIPTS},
                  {arena_printf(arena, "%s_change", cost), COLUMN_RATIO, FOR_SCRIPTS},
                  {arena_printf(arena, "%s_noise", cost), COLUMN_RATIO, FOR_SCRIPTS},
                  {cost, COLUMN_RATIO, FOR_PEOPLE}, {"change", COLUMN_RATIO, FOR_PEOPLE});
}

static struct cell *fill_cost_cells(struct cell *cell, struct arena *arena,
                                    const struct estimate *sides, struct change change) {
    *cell++ = cell_number(sides[SIDE_BEFORE].weight);
    *cell++ = cell_number(sides[SIDE_AFTER].weight);
    *cell++ = cell_number(rounded(change.before));
    *cell++ = cell_number(rounded(change.after));
    *cell++ = cell_number(rounded(growth(change)));
    *cell++ = cell_number(rounded(change.noise));
    *cell++ = cell_text(
        arena_printf(arena, "%.1f%% -> %4.1f%%", 100 * change.before, 100 * change.after));
    double points = round(1000 * growth(change)) / 10;
    char mark = is_beyond_noise(change) ? '*' : ' ';
    *cell++ = cell_text(points == 0 ? arena_printf(arena, "0.0%c", mark)
                                    : arena_printf(arena, "%+.1f%c", points, mark));
    return cell;
}

size_t diff_build_table(const struct comparison *comparison, struct table *table) {
    bool has_lines = comparison->queries[SIDE_BEFORE]->selection.lines;
    table->title = arena_printf(&table->arena, "%s: %s before, %s after",
                                comparison->profiles[SIDE_BEFORE].title,
                                diff_describe_side(comparison, SIDE_BEFORE, &table->arena),
                                diff_describe_side(comparison, SIDE_AFTER, &table->arena));
    table->empty_reason = "The samples have no stacks.";
    TABLE_COLUMNS(table, {"class", COLUMN_NAME, FOR_SCRIPTS}, {"method", COLUMN_NAME, FOR_SCRIPTS});
    if (has_lines)
        TABLE_COLUMNS(table, {"line", COLUMN_ID, FOR_SCRIPTS});
    TABLE_COLUMNS(table, {"verdict", COLUMN_TEXT}, {"significant", COLUMN_BOOLEAN, FOR_SCRIPTS});
    add_cost_columns(table, comparison, "self");
    add_cost_columns(table, comparison, "total");
    TABLE_COLUMNS(table, {has_lines ? "line" : "method", COLUMN_NAME, FOR_PEOPLE});

    struct ranked *all = rank(comparison);
    size_t beyond_noise = 0;
    for (const struct ranked *ranked = all; ranked->method; ranked++) {
        struct frame frame = ranked->method->frame;
        const struct method *method = model_method(&comparison->model, frame.method);
        struct cell *cell = table_add_row(table);
        *cell++ = cell_text(method->class_name);
        *cell++ = cell_text(method->name);
        if (has_lines)
            *cell++ = view_line_cell(frame);
        *cell++ = cell_text(VERDICT_WORDS[verdict_of(ranked)]);
        *cell++ = cell_integer(ranked->evidence != IN_NEITHER);
        cell = fill_cost_cells(cell, &table->arena, ranked->method->self, ranked->self);
        cell = fill_cost_cells(cell, &table->arena, ranked->method->total, ranked->total);
        *cell = view_frame_cell(table, &comparison->model, frame);
        beyond_noise += ranked->evidence != IN_NEITHER;
    }
    free(all);
    return beyond_noise;
}

const char *diff_describe_side(const struct comparison *comparison, enum side side,
                               struct arena *arena) {
    const struct profile *profile = &comparison->profiles[side];
    struct estimate total = comparison->totals[side];
    struct units_text weight = amount_format(profile->unit, total.weight);
    if (profile->unit == UNIT_NONE)
        return arena_text(arena, bytes_of(weight.text));
    return arena_printf(arena, "%s in %s %s", weight.text,
                        amount_format(UNIT_NONE, round(total.count)).text, amount_counted(profile));
}

static double warmup_percent(const struct comparison *comparison, enum side side,
                             enum warmup warmup) {
    double whole = comparison->totals[side].weight;
    for (int any = 0; any < WARMUP_COUNT; any++)
        whole += comparison->warmup_weights[side][any];
    return 100 * comparison->warmup_weights[side][warmup] / whole;
}

void diff_add_notes(const struct comparison *comparison, struct names *notes) {
    static const char *const SCALES[] = {
        [NORMALISE_TIME] = "Figures are costs per second, where the first recording's is 100%.",
        [NORMALISE_NONE] = "Figures are whole costs, where the first recording's is 100%.",
    };
    if (SCALES[comparison->normalisation])
        names_intern(notes, bytes_of(SCALES[comparison->normalisation]));

    static const char *const WARMUPS[] = {
        [WARMUP_JIT] = "the JIT compiler", [WARMUP_PAGE_FAULT] = "page faults"};
    struct buffer note = {0};
    for (enum warmup warmup = WARMUP_JIT; warmup < WARMUP_COUNT; warmup++) {
        double before = warmup_percent(comparison, SIDE_BEFORE, warmup);
        double after = warmup_percent(comparison, SIDE_AFTER, warmup);
        if (before + after > 0)
            buffer_printf(&note, "%s %s (%.1f%% before, %.1f%% after)",
                          note.size > 0 ? " and" : "Left out, unless --with-warmup:",
                          WARMUPS[warmup], before, after);
    }
    if (note.size > 0) {
        buffer_append_byte(&note, '.');
        names_intern(notes, buffer_bytes(&note));
    }
    buffer_free(&note);
}

void diff_add_regressions(const struct comparison *comparison, double limit,
                          struct names *regressions) {
    struct ranked *all = rank(comparison);
    struct table scratch = {0};
    for (const struct ranked *ranked = all; ranked->method; ranked++) {
        struct change self = ranked->self;
        bool is_own = is_beyond_noise(self) && growth(self) > limit + 1e-9;
        struct change change = is_own ? self : ranked->total;
        if (!is_beyond_noise(change) || growth(change) <= limit + 1e-9)
            continue;
        const char *sentence = arena_printf(
            &scratch.arena, "%s grew from %.1f%% to %.1f%%%s",
            view_frame_cell(&scratch, &comparison->model, ranked->method->frame).text,
            100 * change.before, 100 * change.after, is_own ? "" : " with its callees");
        names_intern(regressions, bytes_of(sentence));
    }
    table_free(&scratch);
    free(all);
}
