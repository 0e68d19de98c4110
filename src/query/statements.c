#include "query/statements.h"

#include "model/site.h"
#include "query/events.h"

#include <math.h>
#include <strings.h>

struct group_key {
    uint32_t is_connection, text, endpoint, site;
};

struct loading {
    struct query *query;
    struct site_finder sites;
    struct names keys; /* A key's number is its index in `groups`, plus 1. */
    ARRAY(struct statement_record) groups;
    bool is_present;
    bool lacks_threads;
};

static enum statement_kind kind_of(const char *text) {
    static const struct {
        const char *text;
        enum statement_kind kind;
    } SPECIAL[] = {
        {SQL_COMMIT, STATEMENT_TRANSACTION},  {SQL_ROLLBACK, STATEMENT_TRANSACTION},
        {SQL_OTHER, STATEMENT_VARIOUS},       {SQL_UNKNOWN, STATEMENT_VARIOUS},
        {SQL_MIXED_BATCH, STATEMENT_VARIOUS},
    };
    for (size_t i = 0; i < COUNT_OF(SPECIAL); i++) {
        if (strcmp(text, SPECIAL[i].text) == 0)
            return SPECIAL[i].kind;
    }
    return STATEMENT_SQL;
}

/* A file may hold any numbers. These cannot overflow. */
static void add_fields(struct sql_sums *to, const struct event_type *type, struct event *event) {
    struct sql_payload so_far = {.sums = *to};
    struct sql_payload more = {0};
    for (size_t i = 0; i < type->fields.count; i++) {
        const struct event_field *field = &type->fields.items[i];
        if (field->type != EVENT_FIELD_LONG)
            continue;
        int64_t number = jfr_integer_or(jfr_get(event->value, field->name), 0);
        if (number > 0 && number <= INT64_MAX - event_value_get(field, &so_far).number)
            event_value_set(field, &more, (union event_value){.number = number});
    }
    sql_sums_add(to, &more.sums);
}

static bool take(void *context, struct event *event, struct error *err) {
    (void)err;
    struct loading *loading = context;
    struct query *query = loading->query;
    loading->is_present = true;
    loading->lacks_threads |= !event->thread;
    if (!event_is_selected(event))
        return true;
    bool is_connection = strcmp(event->value.type->name, CONNECTION_WAITS.name) == 0;
    const struct event_type *type = is_connection ? &CONNECTION_WAITS : &SQL_CALLS;
    const struct endpoint_record *endpoint = requests_endpoint_of(query, event->context);
    struct group_key key = {
        is_connection,
        event_name(event, type->fields.items[0].name),
        endpoint ? (uint32_t)(endpoint - query->requests->endpoints.items) + 1 : 0,
        site_of(&loading->sites, &query->model, event_stack(event)),
    };
    uint32_t number =
        names_intern(&loading->keys, (struct bytes){(const uint8_t *)&key, sizeof key});
    if (number > loading->groups.count) {
        const char *text = key.text ? names_text(&query->model.names, key.text) : SQL_UNKNOWN;
        ARRAY_PUSH(loading->groups, (struct statement_record){
                                        text, is_connection ? STATEMENT_CONNECTION : kind_of(text),
                                        endpoint, key.site});
    }
    add_fields(&loading->groups.items[number - 1].sums, type, event);
    return true;
}

/* A request's own sums are complete even where the file had no room for its single calls. */
static void add_remainder(struct loading *loading, const struct endpoint_record *endpoint,
                          enum request_sum time) {
    bool is_connection = time == SUM_CONNECTION_NS;
    double calls = 0;
    double time_ns = 0;
    for (size_t i = 0; i < endpoint->request_count; i++) {
        const struct request_record *request =
            requests_selected(loading->query->requests, endpoint->first_request + i);
        time_ns += (double)request->sums[time];
        calls += (double)request->sums[time + 1];
    }
    for (size_t i = 0; i < loading->groups.count; i++) {
        const struct statement_record *group = &loading->groups.items[i];
        if (group->endpoint == endpoint && (group->kind == STATEMENT_CONNECTION) == is_connection) {
            calls -= (double)group->sums.calls;
            time_ns -= (double)group->sums.time_ns;
        }
    }
    if (calls >= 1 && calls < 0x1p62 && time_ns >= 0 && time_ns < 0x1p62)
        ARRAY_PUSH(loading->groups,
                   (struct statement_record){
                       SQL_NOT_KEPT, is_connection ? STATEMENT_CONNECTION : STATEMENT_VARIOUS,
                       endpoint, .sums = {.calls = (int64_t)calls, .time_ns = (int64_t)time_ns},
                       .is_remainder = true});
}

static void add_remainders(struct loading *loading) {
    const struct query *query = loading->query;
    const struct selection *selection = &query->selection;
    if ((!selection->request && !selection->slower_than) || selection->from || selection->to ||
        selection->during || selection->threads.count || selection->include.count ||
        selection->exclude.count)
        return;
    for (size_t i = 0; i < query->requests->endpoints.count; i++) {
        add_remainder(loading, &query->requests->endpoints.items[i], SUM_SQL_NS);
        add_remainder(loading, &query->requests->endpoints.items[i], SUM_CONNECTION_NS);
    }
}

static int by_time(const void *left, const void *right) {
    const struct statement_record *a = left;
    const struct statement_record *b = right;
    if (a->sums.time_ns != b->sums.time_ns)
        return a->sums.time_ns > b->sums.time_ns ? -1 : 1;
    return strcmp(a->text, b->text);
}

static void hand_over(struct loading *loading, struct statements *out) {
    if (loading->groups.count > 0)
        qsort(loading->groups.items, loading->groups.count, sizeof *loading->groups.items, by_time);
    for (size_t i = 0; i < loading->groups.count; i++) {
        struct statement_record group = loading->groups.items[i];
        double requests = group.endpoint ? requests_behind(loading->query, group.endpoint) : 0;
        group.calls_per_request = requests > 0 ? (double)group.sums.calls / requests : NAN;
        if (group.kind == STATEMENT_CONNECTION)
            ARRAY_PUSH(out->connections, group);
        else
            ARRAY_PUSH(out->statements, group);
    }
    out->is_present = loading->is_present;
}

bool statements_load(struct query *query, struct statements *out, struct error *err) {
    const char *const types[] = {SQL_CALLS.name, CONNECTION_WAITS.name, NULL};
    struct loading loading = {query};
    struct event_request request = {types, take, &loading, .ignores_selection = true};
    bool ok = requests_load(query, err) && query_events(query, &request, err);
    if (ok) {
        add_remainders(&loading);
        hand_over(&loading, out);
    }
    if (ok && loading.lacks_threads && query->selection.threads.count > 0)
        recording_warn(query->recording,
                       "--thread leaves out the statements that were summed over threads");
    site_finder_free(&loading.sites);
    names_free(&loading.keys);
    free(loading.groups.items);
    return ok;
}

void statements_free(struct statements *statements) {
    free(statements->statements.items);
    free(statements->connections.items);
    *statements = (struct statements){0};
}

const char *statement_in_brief(struct arena *arena, const char *text) {
    enum { MAX_COLUMNS_BYTES = 40, SELECT_BYTES = sizeof "select" };
    if (strncasecmp(text, "select ", SELECT_BYTES) != 0)
        return text;
    int64_t depth = 0;
    const char *at = text;
    for (; *at && (depth != 0 || strncasecmp(at, " from ", strlen(" from ")) != 0); at++)
        depth += (*at == '(') - (*at == ')');
    if (!*at || at - text <= SELECT_BYTES + MAX_COLUMNS_BYTES)
        return text;
    return arena_printf(arena, "%.*s[...]%s", SELECT_BYTES, text, at);
}
