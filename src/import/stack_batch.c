#include "import/stack_batch.h"

/* How many rows ahead to ask for memory that is reached at random. */
enum { PREFETCH_ROWS = 8 };

static void look_up_stacks(struct stack_batch *batch) {
    const struct row *rows = batch->rows->list.items;
    size_t count = batch->rows->list.count;
    ARRAY_RESERVE(batch->unsorted, count);
    for (uint32_t i = 0; i < count; i++) {
        if (batch->trace_type && i + PREFETCH_ROWS < count)
            map_prefetch(&batch->trace_type->constant_by_key, rows[i + PREFETCH_ROWS].key.stack);
        const struct jfr_field *field = batch->feeds[rows[i].key.type]->header.stack;
        bool has_stack = batch->rows->wants_stacks && batch->trace_type && field &&
                         field->type == batch->trace_type;
        uint32_t stack = has_stack ? map_get(&field->type->constant_by_key, rows[i].key.stack) : 0;
        batch->unsorted.items[i] = (struct batch_item){i, stack, rows[i].key.leaf};
    }
}

/* A counting sort. */
static void sort_by_stack(struct stack_batch *batch) {
    size_t count = batch->rows->list.count;
    size_t stacks = batch->trace_type ? batch->trace_type->constants.count : 0;
    batch->starts.count = 0;
    ARRAY_EXTEND(batch->starts, stacks + 2);
    ARRAY_RESERVE(batch->items, count);
    uint32_t *starts = batch->starts.items;
    for (size_t i = 0; i < count; i++)
        starts[batch->unsorted.items[i].stack + 1]++;
    for (size_t stack = 1; stack <= stacks; stack++)
        starts[stack] += starts[stack - 1];
    for (size_t i = 0; i < count; i++)
        batch->items.items[starts[batch->unsorted.items[i].stack]++] = batch->unsorted.items[i];
    batch->items.count = count;
}

void stack_batch_begin(struct stack_batch *batch, const struct rows *rows,
                       struct bound_feed *const *feeds, struct resolver *resolver, bool is_lazy) {
    batch->is_lazy = is_lazy;
    batch->rows = rows;
    batch->feeds = feeds;
    batch->resolver = resolver;
    batch->trace_type = jfr_type_named(&rows->chunk->types, "jdk.types.StackTrace");
    batch->end = 0;
    look_up_stacks(batch);
    sort_by_stack(batch);
}

static bool repeats_stack(const struct stack_batch *batch, size_t at) {
    const struct batch_item *item = &batch->items.items[at];
    return at > batch->first && item->stack == item[-1].stack && item->leaf == item[-1].leaf;
}

static void decode_item(struct stack_batch *batch, struct batch_item *item) {
    const struct jfr_chunk *chunk = batch->rows->chunk;
    struct jfr_value leaf = {0};
    if (item->leaf) {
        uint32_t type = batch->rows->list.items[item->row].key.type;
        leaf = jfr_constant(chunk, batch->feeds[type]->leaf->type, item->leaf);
    }
    size_t before = batch->frames.count;
    resolver_decode(batch->resolver, jfr_constant(chunk, batch->trace_type, item->stack), leaf,
                    &batch->frames);
    item->depth = (uint32_t)(batch->frames.count - before);
}

bool stack_batch_advance(struct stack_batch *batch) {
    batch->frames.count = 0;
    ARRAY_RESERVE(batch->frames, 1);
    batch->first = batch->next = batch->end;
    if (batch->is_lazy)
        batch->end = batch->items.count;
    for (; batch->end < batch->items.count && batch->frames.count < STACK_BATCH_FRAMES;
         batch->end++) {
        if (!repeats_stack(batch, batch->end))
            decode_item(batch, &batch->items.items[batch->end]);
    }
    batch->current = (struct stack){batch->frames.items, 0};
    return batch->end > batch->first;
}

const struct row *stack_batch_next(struct stack_batch *batch) {
    if (batch->next == batch->end)
        return NULL;
    const struct row *rows = batch->rows->list.items;
    const struct batch_item *item = &batch->items.items[batch->next];
    if (batch->next + PREFETCH_ROWS < batch->end) {
        __builtin_prefetch(&rows[item[PREFETCH_ROWS].row]);
        __builtin_prefetch(&rows[item[PREFETCH_ROWS].row].amount);
    }
    if (!repeats_stack(batch, batch->next++)) {
        batch->current = (struct stack){batch->current.frames + batch->current.depth, item->depth};
        batch->has_current = false;
    }
    return &rows[item->row];
}

struct stack stack_batch_stack(struct stack_batch *batch, struct model *model) {
    if (batch->has_current)
        return batch->current;
    if (batch->is_lazy) {
        batch->frames.count = 0;
        decode_item(batch, &batch->items.items[batch->next - 1]);
        batch->current = (struct stack){batch->frames.items, (uint32_t)batch->frames.count};
    }
    struct frame *frames = batch->frames.items + (batch->current.frames - batch->frames.items);
    resolver_adopt(batch->resolver, model, frames, batch->current.depth);
    batch->has_current = true;
    return batch->current;
}

void stack_batch_free(struct stack_batch *batch) {
    free(batch->unsorted.items);
    free(batch->items.items);
    free(batch->starts.items);
    free(batch->frames.items);
}
