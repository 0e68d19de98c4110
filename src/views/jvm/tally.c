#include "views/jvm/tally.h"

static const char **split(struct arena *arena, const char *text, const char *separators) {
    const char **parts = ARENA_NEW(arena, const char *, (text ? strlen(text) : 0) + 1);
    for (size_t count = 0; text && *text; text += *text != 0) {
        size_t size = strcspn(text, separators);
        parts[count++] = arena_text(arena, (struct bytes){(const uint8_t *)text, size});
        text += size;
    }
    return parts;
}

static struct expression parse(struct arena *arena, const char *text, const char *signs) {
    return (struct expression){split(arena, text, signs), text ? text[strcspn(text, signs)] : 0};
}

/* A type of format 0.9 that has no name today keeps its path, and ours their names. */
static const char *const *types_in(struct arena *arena, const char *list) {
    const char **types = split(arena, list, " ");
    for (const char **type = types; *type; type++)
        *type = strpbrk(*type, "/.") || strcmp(*type, "*") == 0
                    ? *type
                    : arena_printf(arena, "jdk.%s", *type);
    return types;
}

static bool is_any(const struct jfr_type *type, const char *const *patterns) {
    while (*patterns && !jfr_type_matches(type, *patterns))
        patterns++;
    return *patterns != NULL;
}

static bool begin_chunk(void *context, const struct jfr_chunk *chunk, struct error *err) {
    (void)err;
    struct tally *tally = context;
    tally->first_type = jfr_type_named(&chunk->types, tally->types[0]);
    tally->jvm = origins_add(&tally->origins, chunk, tally->first_type != NULL);
    ARRAY_EXTEND(tally->measured, (size_t)tally->jvm + 1);
    tally->measures_of_type.count = 0;
    ARRAY_EXTEND(tally->measures_of_type, chunk->types.count);
    for (size_t t = 0; t < chunk->types.count; t++) {
        const struct jfr_type *type = &chunk->types.items[t];
        for (size_t m = 0; type->event_count > 0 && m < tally->view->measures.count; m++)
            tally->measures_of_type.items[t] |= (uint32_t)is_any(type, tally->measures[m].types)
                                                << m;
    }
    return true;
}

static struct cell read_field(struct event *event, const char *path, enum column_type type) {
    struct cell cell = event_cell(event, path);
    if (type == COLUMN_TEXT || cell.kind == CELL_NULL)
        return cell;
    /* A time whose unit the file does not give cannot be turned into nanoseconds. */
    bool lacks_unit = (type == COLUMN_DURATION || type == COLUMN_TIME) &&
                      cell.type != COLUMN_DURATION && cell.type != COLUMN_TIME;
    bool is_misfit = (cell.kind == CELL_TEXT) != (type == COLUMN_NAME);
    return lacks_unit || is_misfit || cell_as_number(cell) < 0 ? cell_null() : cell;
}

static struct cell read_measure(struct tally *tally, size_t index, struct event *event) {
    const struct measure *measure = &tally->view->measures.items[index];
    struct expression field = tally->measures[index].field;
    if (measure->read)
        return measure->read(event, &tally->query->model.names);
    if (!field.terms[0])
        return cell_integer(1);
    struct cell cell = read_field(event, field.terms[0], measure->type);
    for (const char *const *term = field.terms + 1; *term; term++)
        cell = cell_combine(cell, field.sign, read_field(event, *term, measure->type));
    return cell;
}

static bool holds(struct expression when, struct event *event) {
    if (!when.terms[0])
        return true;
    const char *text = event_text(event, when.terms[0]);
    int64_t truth;
    if (!text && jfr_integer(jfr_get(event->value, when.terms[0]), &truth))
        text = truth ? "true" : "false";
    return text && strcmp(text, when.terms[1]) == 0;
}

/* Texts are interned, so a cell's bits tell it from any other. */
static size_t row_for(struct tally *tally, const struct cell *values) {
    const struct jvm_view *view = tally->view;
    size_t row = tally->rows.count;
    if (view->grouping != EACH_EVENT) {
        tally->key.size = 0;
        buffer_append(&tally->key, &tally->jvm, sizeof tally->jvm);
        for (size_t m = 0; m < view->measures.count; m++) {
            if (view->measures.items[m].reduction != KEY)
                continue;
            int64_t bits =
                values[m].kind == CELL_TEXT ? (int64_t)(intptr_t)values[m].text : values[m].integer;
            buffer_append_byte(&tally->key, (uint8_t)values[m].kind);
            buffer_append(&tally->key, &bits, values[m].kind == CELL_NULL ? 0 : sizeof bits);
        }
        memory_require(!tally->key.failed);
        row = names_intern(&tally->keys, buffer_bytes(&tally->key)) - 1;
    }
    if (row == tally->rows.count) {
        ARRAY_PUSH(tally->rows, (struct tally_row){tally->jvm});
        ARRAY_EXTEND(tally->reducers, tally->rows.count * view->measures.count);
    }
    return row;
}

static bool take(void *context, struct event *event, struct error *err) {
    (void)err;
    struct tally *tally = context;
    const struct jvm_view *view = tally->view;
    bool is_selected = view->grouping == FACTS || event_is_selected(event);
    bool counts = is_selected || view->grouping == JOINED;
    uint32_t *measured = &tally->measured.items[tally->jvm];
    /* An event that is left out still shows that its type was recorded: none is then 0. */
    uint32_t wanted = tally->measures_of_type.items[event->value.type->index] &
                      (counts ? UINT32_MAX : ~*measured);
    struct cell values[JVM_MAX_MEASURES];
    for (size_t m = 0; m < view->measures.count; m++) {
        values[m] = wanted >> m & 1 ? read_measure(tally, m, event) : cell_null();
        *measured |= (uint32_t)(values[m].kind != CELL_NULL) << m;
    }
    tally->unselected += !is_selected;
    if (!counts)
        return true;

    size_t row = row_for(tally, values);
    tally->rows.items[row].is_selected |=
        is_selected && (view->grouping != JOINED || event->value.type == tally->first_type);
    for (size_t m = 0; m < view->measures.count; m++) {
        if (values[m].kind != CELL_NULL && holds(tally->measures[m].when, event))
            reducer_add(&tally->reducers.items[row * view->measures.count + m],
                        view->measures.items[m].reduction, values[m], event->time_ns);
    }
    return true;
}

bool tally_run(struct tally *tally, struct error *err) {
    struct arena *arena = &tally->arena;
    const struct jvm_view *view = tally->view;
    if (view->measures.count > JVM_MAX_MEASURES)
        return error_set(err, ERR_LIMIT, "the view %s has too many columns", view->view.name);
    tally->types = types_in(arena, view->events);
    const char **first = ARENA_NEW(arena, const char *, 2);
    first[0] = tally->types[0];
    for (size_t m = 0; m < view->measures.count; m++) {
        const struct measure *measure = &view->measures.items[m];
        const char *events = measure->reduction == KEY       ? "*"
                             : measure->reduction == FORMULA ? ""
                                                             : measure->events;
        tally->measures[m] = (struct tally_measure){parse(arena, measure->field, "+-/|"),
                                                    parse(arena, measure->when, "="),
                                                    events ? types_in(arena, events) : first};
    }
    struct event_request request = {tally->types, take, tally, .begin_chunk = begin_chunk,
                                    .ignores_selection = true};
    return query_events(tally->query, &request, err);
}

void tally_free(struct tally *tally) {
    free(tally->rows.items);
    free(tally->reducers.items);
    free(tally->measured.items);
    free(tally->measures_of_type.items);
    origins_free(&tally->origins);
    names_free(&tally->keys);
    buffer_free(&tally->key);
    arena_free(&tally->arena);
}
