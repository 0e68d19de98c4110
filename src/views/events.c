/* The view `events`: how many events of each type, under the names that the file gives them. */
#include "query/events.h"
#include "views/core.h"

struct tally {
    const char *profile;
    struct names types;
    ARRAY(int64_t) counts; /* By name. */
};

static void add(struct tally *tally, const struct jfr_type *type, uint64_t count) {
    if (!event_type_feeds(type, tally->profile))
        return;
    uint32_t name = names_intern(&tally->types, bytes_of(type->file_name));
    ARRAY_EXTEND(tally->counts, (size_t)name + 1);
    tally->counts.items[name] += (int64_t)count;
}

static bool take_event(void *context, struct event *event, struct error *err) {
    (void)err;
    add(context, event->value.type, 1);
    return true;
}

static bool take_chunk(void *context, const struct jfr_chunk *chunk, struct error *err) {
    (void)err;
    for (size_t i = 0; i < chunk->types.count; i++) {
        if (chunk->types.items[i].event_count > 0)
            add(context, &chunk->types.items[i], chunk->types.items[i].event_count);
    }
    return true;
}

static bool build(const struct view_request *request, struct table *table, struct error *err) {
    struct tally tally = {request->query->selection.profile};
    struct event_request events = {.context = &tally};
    if (query_filters_events(request->query) || request->query->selection.event)
        events.take = take_event;
    else
        events.begin_chunk = take_chunk;
    bool ok = query_events(request->query, &events, err);

    table->title = "Events";
    table->empty_reason = "No events.";
    TABLE_COLUMNS(table, {"type", COLUMN_NAME}, {"count", COLUMN_COUNT});
    for (uint32_t name = 1; name < tally.counts.count; name++)
        TABLE_ROW(table, cell_text(arena_text(&table->arena, tally.types.texts.items[name - 1])),
                  cell_integer(tally.counts.items[name]));
    table_sort(table, "count", SORT_DESCENDING);
    names_free(&tally.types);
    free(tally.counts.items);
    return ok;
}

const struct view view_events = {"events", "how many events of each type", build};
