#include "query/shaper.h"

#include "base/buffer.h"
#include "query/filter.h"
#include "query/states.h"

#include <inttypes.h>

struct stack shaper_focus(const struct shaper *shaper, struct stack stack) {
    struct query *query = shaper->query;
    while (query->selection.callers && stack.depth > 0 &&
           !filter_is_focus(query, stack.frames[stack.depth - 1].method))
        stack.depth--;
    while (query->selection.callees && stack.depth > 0 &&
           !filter_is_focus(query, stack.frames[0].method))
        stack = (struct stack){stack.frames + 1, stack.depth - 1};
    return stack;
}

static struct frame synthetic_frame(uint32_t method) {
    return (struct frame){method, 0, FRAME_NATIVE};
}

static struct frame root_of(struct shaper *shaper, uint32_t id) {
    struct model *model = &shaper->query->model;
    uint32_t method = map_get(&shaper->root_by_thread, id);
    if (method == 0) {
        struct thread thread = id ? *model_thread(model, id) : (struct thread){"no thread"};
        struct buffer label = {0};
        if (text_starts_with(thread.name, "[tid=")) /* async-profiler's name for a nameless one. */
            buffer_printf(&label, "%s", thread.name);
        else if (thread.os_id != 0)
            buffer_printf(&label, "[%s tid=%" PRId64 "]", thread.name, thread.os_id);
        else
            buffer_printf(&label, "[%s]", thread.name);
        method = model_intern_method(model, METHOD_SYNTHETIC, "", buffer_text(&label));
        memory_require(map_put(&shaper->root_by_thread, id, method));
        buffer_free(&label);
    }
    return synthetic_frame(method);
}

static struct frame leaf_of(struct shaper *shaper, uint32_t key) {
    struct model *model = &shaper->query->model;
    uint32_t method = map_get(&shaper->leaf_by_key, key);
    if (method == 0) {
        method =
            key ? model_intern_method(model, METHOD_SYNTHETIC, names_text(&model->names, key), "")
                : model_intern_method(model, METHOD_SYNTHETIC, "", "[no stack]");
        memory_require(map_put(&shaper->leaf_by_key, key, method));
    }
    return synthetic_frame(method);
}

/* Without it, a wait for a monitor or a processor would look like the method's own work. */
static struct frame state_leaf(struct shaper *shaper, enum thread_state state) {
    uint32_t *method = &shaper->leaf_by_state[state];
    if (*method == 0) {
        struct buffer label = {0};
        buffer_printf(&label, "[%s]", STATE_WORDS[state]);
        *method =
            model_intern_method(&shaper->query->model, METHOD_SYNTHETIC, "", buffer_text(&label));
        buffer_free(&label);
    }
    return synthetic_frame(*method);
}

struct stack shaper_shape(struct shaper *shaper, const struct sample *sample,
                          const struct profile *profile) {
    const struct selection *selection = &shaper->query->selection;
    const struct model *model = &shaper->query->model;
    struct stack stack = sample->stack;
    enum thread_state state =
        profile->has_states ? states_of(shaper->query, sample->state) : THREAD_RUNNING;
    bool waits = state != THREAD_RUNNING && state != THREAD_STATE_COUNT;
    bool has_leaf =
        (waits || (profile->key_is_leaf && sample->keys[profile->leaf_key])) && !selection->callers;
    bool is_reversed = selection->reverse != (selection->callers != NULL);
    if (stack.depth > 0 && !has_leaf && !is_reversed && !selection->by_thread)
        return stack;

    ARRAY_RESERVE(shaper->frames, (size_t)stack.depth + 3);
    struct frame *frames = shaper->frames.items;
    uint32_t depth = 0;
    if (selection->by_thread)
        frames[depth++] = root_of(shaper, sample->thread);
    uint32_t first = depth;
    /* Collapsed stacks may have the thread as their root already. */
    if (selection->by_thread && stack.depth > 1 &&
        strcmp(model_method(model, stack.frames[0].method)->label,
               model_method(model, frames[0].method)->label) == 0)
        stack = (struct stack){stack.frames + 1, stack.depth - 1};
    if (stack.depth == 0)
        frames[depth++] = leaf_of(shaper, 0);
    for (uint32_t i = 0; i < stack.depth; i++)
        frames[depth++] = stack.frames[i];
    if (has_leaf)
        frames[depth++] =
            waits ? state_leaf(shaper, state) : leaf_of(shaper, sample->keys[profile->leaf_key]);
    for (uint32_t last = depth - 1; is_reversed && first < last; first++, last--) {
        struct frame swapped = frames[first];
        frames[first] = frames[last];
        frames[last] = swapped;
    }
    return (struct stack){frames, depth};
}

void shaper_free(struct shaper *shaper) {
    free(shaper->frames.items);
    map_free(&shaper->root_by_thread);
    map_free(&shaper->leaf_by_key);
}
