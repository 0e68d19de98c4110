#include "export/print.h"

#include "export/event_json.h"
#include "export/event_text.h"
#include "query/events.h"

struct held_event {
    int64_t time_ns;
    const struct jfr_type *type;
    const uint8_t *fields;
};

struct printing {
    FILE *out;
    const struct print_options *options;
    const char *profile;
    ARRAY(struct held_event) held; /* Of one chunk. */
    size_t printed;
};

static bool hold(void *context, struct event *event, struct error *err) {
    (void)err;
    struct printing *printing = context;
    if (event_type_feeds(event->value.type, printing->profile))
        ARRAY_PUSH(printing->held,
                   (struct held_event){event->time_ns, event->value.type, event->value.at});
    return true;
}

static int compare_events(const void *left, const void *right) {
    const struct held_event *a = left;
    const struct held_event *b = right;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? -1 : 1;
    return (a->fields > b->fields) - (a->fields < b->fields);
}

static bool write_json(const struct printing *printing, struct jfr_value event, struct error *err) {
    json_t *values = event_json(event, printing->options->frames, err);
    if (!values)
        return false;
    json_t *row = json_pack("{ss so}", "type", event.type->file_name, "values", values);
    char *text = json_dumps(row, 0);
    memory_require(text != NULL);
    fprintf(printing->out, "%s\n  %s", printing->printed > 0 ? "," : "{\"rows\": [", text);
    free(text);
    json_decref(row);
    return true;
}

static bool write_held(void *context, const struct jfr_chunk *chunk, struct error *err) {
    struct printing *printing = context;
    const struct print_options *options = printing->options;
    struct terminal terminal = terminal_open(printing->out, options->has_colour);
    bool goes_on = true;
    if (printing->held.count > 0)
        qsort(printing->held.items, printing->held.count, sizeof(struct held_event),
              compare_events);
    for (size_t i = 0; goes_on && i < printing->held.count; i++) {
        const struct held_event *held = &printing->held.items[i];
        struct jfr_value event = {.chunk = chunk, .type = held->type, .at = held->fields};
        goes_on = options->is_json ? write_json(printing, event, err)
                                   : event_text_write(&terminal, event, options->frames, err);
        goes_on = goes_on && ++printing->printed != options->limit && !ferror(printing->out);
    }
    printing->held.count = 0;
    terminal_close(&terminal);
    return goes_on;
}

bool print_events(FILE *out, struct query *query, const struct print_options *options,
                  struct error *err) {
    struct printing printing = {out, options, query->selection.profile};
    struct event_request request = {NULL, hold, &printing, .end_chunk = write_held};
    bool ok = query_events(query, &request, err);
    if (ok && options->is_json)
        fputs(printing.printed > 0 ? "\n]}\n" : "{\"rows\": []}\n", out);
    if (ok && printing.printed == 0)
        recording_warn(query->recording,
                       "no event matches the selection; `ijen view events` lists the types");
    free(printing.held.items);
    return ok;
}
