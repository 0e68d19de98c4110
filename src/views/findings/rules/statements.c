/* Statements that run too often, list too much, or take too long. Each is at most one of these. */
#include "views/findings/rule.h"
#include "views/findings/starvation.h"

#include <ctype.h>

enum { REPEATS = 10, MANY_REPEATS = 20, RARE_REPEATS = 100, LIST_ITEMS = 200 };

static struct place place_of(const struct inquiry *inquiry, const struct statement_record *record) {
    return (struct place){inquiry_endpoint(inquiry, record->endpoint), record->site};
}

/* A whole word, in any case. */
static bool has_word(const char *text, const char *word) {
    size_t size = strlen(word);
    for (const char *at = text; *at; at++) {
        size_t same = 0;
        while (same < size && toupper((unsigned char)at[same]) == word[same])
            same++;
        if (same == size && (at == text || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[size]))
            return true;
    }
    return false;
}

static bool is_repeated(const struct inquiry *inquiry, const struct statement_record *record) {
    struct place place = place_of(inquiry, record);
    const struct sql_sums *sums = &record->sums;
    if (record->kind != STATEMENT_SQL || !place.endpoint || sums->batched / 2 >= sums->calls)
        return false;
    double each = inquiry_rate(inquiry, place, (double)sums->calls);
    return each >= MANY_REPEATS || ((each >= REPEATS || sums->most_in_request >= RARE_REPEATS) &&
                                    inquiry_share(inquiry, place, (double)sums->time_ns) >= 0.2);
}

/* The rows of an INSERT are a list too, and a long one is a virtue. */
static bool has_huge_list(const struct statement_record *record) {
    return record->kind == STATEMENT_SQL && record->sums.longest_list >= LIST_ITEMS &&
           has_word(record->text, "IN");
}

static struct finding *add(struct inquiry *inquiry, const struct statement_record *record) {
    struct place place = place_of(inquiry, record);
    struct finding *finding = inquiry_add(inquiry, place, (double)record->sums.time_ns);
    finding->covers = place.site;
    /* One helper may run all of an application's statements. */
    finding->fault = hash_bytes(place.site, record->text, strlen(record->text));
    return finding;
}

static bool judge_repeats(struct inquiry *inquiry, struct error *err) {
    (void)err;
    for (size_t i = 0; i < inquiry->statements.statements.count; i++) {
        const struct statement_record *record = &inquiry->statements.statements.items[i];
        if (!is_repeated(inquiry, record))
            continue;
        struct finding *finding = add(inquiry, record);
        /* The loop is the endpoint's, and may have several statements in it. */
        finding->fault = hash_mix(finding->place.endpoint, finding->place.site);
        double each = inquiry_rate(inquiry, finding->place, (double)record->sums.calls);
        bool writes = has_word(record->text, "INSERT") || has_word(record->text, "DELETE") ||
                      !has_word(record->text, "SELECT");
        const char *times =
            each >= REPEATS
                ? inquiry_say(inquiry, "%s times a request", inquiry_count(inquiry, each))
                : inquiry_say(inquiry, "up to %s times in a request",
                              inquiry_count(inquiry, (double)record->sums.most_in_request));
        finding->summary =
            inquiry_say(inquiry, "%s the same %s, run %s from %s: %s",
                        inquiry_lead(inquiry, finding), writes ? "statement" : "SELECT", times,
                        inquiry_site(inquiry, record->site), inquiry_brief(inquiry, record->text));
        if (writes)
            finding->advice = "Send them as one batch, or as one statement.";
        finding_grade_repeats(finding, each);
    }
    return true;
}

static bool judge_lists(struct inquiry *inquiry, struct error *err) {
    (void)err;
    for (size_t i = 0; i < inquiry->statements.statements.count; i++) {
        const struct statement_record *record = &inquiry->statements.statements.items[i];
        if (!has_huge_list(record))
            continue;
        struct finding *finding = add(inquiry, record);
        finding->summary =
            inquiry_say(inquiry, "%s a statement with an IN list of up to %s items, from %s: %s",
                        inquiry_lead(inquiry, finding),
                        inquiry_count(inquiry, (double)record->sums.longest_list),
                        inquiry_site(inquiry, record->site), inquiry_brief(inquiry, record->text));
    }
    return true;
}

static bool is_slow(const struct inquiry *inquiry, const struct statement_record *record) {
    struct place place = place_of(inquiry, record);
    const struct sql_sums *sums = &record->sums;
    double share = inquiry_share(inquiry, place, (double)sums->time_ns);
    double usual_ns = usual_call_ns(sums);
    if (!place.endpoint)
        return usual_ns >= 100 * NS_PER_MS && share >= 0.1;
    double slow_ns = (inquiry->is_starved ? 20 : 10) * NS_PER_MS;
    double own_ns = usual_ns * starvation_spares_jdbc(inquiry->wall, place);
    return share >= 0.3 && ((usual_ns >= slow_ns && own_ns >= 3 * NS_PER_MS) ||
                            usual_ns >= 5 * slow_ns || sums->max_ns >= 2 * NS_PER_S);
}

static bool judge_slow(struct inquiry *inquiry, struct error *err) {
    (void)err;
    for (size_t i = 0; i < inquiry->statements.statements.count; i++) {
        const struct statement_record *record = &inquiry->statements.statements.items[i];
        const struct sql_sums *sums = &record->sums;
        if (record->kind == STATEMENT_VARIOUS || sums->calls == 0 || !is_slow(inquiry, record) ||
            has_huge_list(record) || is_repeated(inquiry, record))
            continue;
        struct finding *finding = add(inquiry, record);
        double rows = (double)sums->rows / (double)sums->calls;
        finding->summary = inquiry_say(
            inquiry, "%s a slow statement from %s, at %s a call and %s at most%s: %s",
            inquiry_lead(inquiry, finding), inquiry_site(inquiry, record->site),
            inquiry_time(inquiry, (double)sums->time_ns / (double)sums->calls),
            inquiry_time(inquiry, (double)sums->max_ns),
            rows >= 2 ? inquiry_say(inquiry, ", for %s rows", inquiry_count(inquiry, rows)) : "",
            inquiry_brief(inquiry, record->text));
        if (record->kind == STATEMENT_TRANSACTION)
            finding->advice = "Look at the disk of the database's log and at its replication, or "
                              "commit less often.";
        else if (rows >= 1000)
            finding->advice = "Fetch fewer rows: filter, sum or page in the database.";
    }
    return true;
}

const struct rule rule_n_plus_one = {
    "n-plus-one", judge_repeats, "Fetch them in one query.", "sql", .least_ns = 10 * NS_PER_MS,
};

const struct rule rule_huge_in_list = {
    "huge-in-list",
    judge_lists,
    "Join with the table that the values came from, or pass them as one array.",
    "sql",
    .least_ns = 10 * NS_PER_MS,
};

const struct rule rule_slow_statement = {
    "slow-statement",
    judge_slow,
    "Read its plan with EXPLAIN: it may lack an index, or wait for rows that others have locked.",
    "sql",
    .least_ns = 100 * NS_PER_MS,
};
