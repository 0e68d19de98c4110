#include "query/states.h"

#include "base/buffer.h"
#include "base/pattern.h"

const char *const STATE_WORDS[THREAD_STATE_COUNT] = {"running", "ready", "lock",
                                                     "io",      "sleep", "idle"};

static bool refuse(const char *word, struct error *err) {
    struct suggestion suggestion = {.word = word};
    error_set(err, ERR_USAGE, "unknown state '%s'; choose from", word);
    for (size_t state = 0; state < THREAD_STATE_COUNT; state++) {
        suggestion_offer(&suggestion, STATE_WORDS[state]);
        error_append(err, "%s %s", state ? "," : "", STATE_WORDS[state]);
    }
    return suggestion.best && error_append(err, "; did you mean '%s'?", suggestion.best);
}

bool states_parse(const char *list, unsigned *states, struct error *err) {
    struct buffer word = {0};
    unsigned found = 0;
    bool ok = true;
    for (const char *at = list + strspn(list, ", "); ok && (*at || !found);
         at += strspn(at, ", ")) {
        word.size = 0;
        for (; *at && !strchr(", ", *at); at++)
            buffer_append_byte(&word, *at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : (uint8_t)*at);
        size_t state = 0;
        while (state < THREAD_STATE_COUNT && strcmp(buffer_text(&word), STATE_WORDS[state]) != 0)
            state++;
        ok = state < THREAD_STATE_COUNT || refuse(buffer_text(&word), err);
        found |= 1U << state;
    }
    buffer_free(&word);
    if (ok)
        *states = found;
    return ok;
}

static enum thread_state state_spelt(const char *text) {
    /* async-profiler's, for a sample of CPU time. */
    if (strcmp(text, "STATE_DEFAULT") == 0)
        return THREAD_RUNNING;
    enum thread_state state = 0;
    while (state < THREAD_STATE_COUNT && strcmp(text, thread_state_name(state)) != 0)
        state++;
    return state;
}

enum thread_state states_of(struct query *query, uint32_t name) {
    if (name == 0)
        return THREAD_STATE_COUNT;
    ARRAY_EXTEND(query->state_marks, (size_t)name + 1);
    uint8_t *mark = &query->state_marks.items[name];
    if (*mark == 0)
        *mark = (uint8_t)(state_spelt(names_text(&query->model.names, name)) + 1);
    return (enum thread_state)(*mark - 1);
}
