#include "export/flame_boxes.h"

/* A node of the flame's stacks, with the weight of all below it. */
struct branch {
    uint32_t first_child;
    uint32_t next_sibling;
    struct estimate sides[SIDE_COUNT];
};

struct member {
    uint64_t key; /* Equal for the nodes of one box. */
    uint32_t node;
};

/* A box, and the range of `members` that are its nodes. */
struct group {
    struct flame_box box;
    size_t from, to;
};

struct builder {
    const struct stack_node *nodes;
    struct branch *branches;
    double scale[SIDE_COUNT]; /* From a weight to a width. */
    const struct noise_model *noise;
    ARRAY(struct member) members;
    ARRAY(struct group) groups;
};

static void add_sides(struct estimate *sums, const struct estimate *more) {
    for (int side = 0; side < SIDE_COUNT; side++)
        estimate_add(&sums[side], more[side]);
}

static struct branch *branches_of(const struct flame *flame) {
    size_t count = max_u64(flame->stacks.nodes.count, 1);
    struct branch *branches = memory_zeroed(count, sizeof *branches);
    for (size_t i = 0; i < flame->entries.count; i++)
        add_sides(branches[flame->entries.items[i].node].sides, flame->entries.items[i].sides);
    for (uint32_t node = (uint32_t)count - 1; node > 0; node--) {
        struct branch *parent = &branches[flame->stacks.nodes.items[node].parent];
        add_sides(parent->sides, branches[node].sides);
        branches[node].next_sibling = parent->first_child;
        parent->first_child = node;
    }
    return branches;
}

static double width_of(const struct builder *builder, const struct estimate *sides) {
    return sides[0].weight * builder->scale[0] + sides[1].weight * builder->scale[1];
}

static int by_key(const void *left, const void *right) {
    const struct member *a = left;
    const struct member *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->node > b->node) - (a->node < b->node);
}

static int widest_first(const void *left, const void *right) {
    const struct group *a = left;
    const struct group *b = right;
    if (a->box.width != b->box.width)
        return a->box.width > b->box.width ? -1 : 1;
    return (a->from > b->from) - (a->from < b->from);
}

/* Takes the members from `from` on that have its key. */
static struct group group_at(const struct builder *builder, size_t from) {
    const struct member *members = builder->members.items;
    struct group group = {
        .box.frame = builder->nodes[members[from].node].frame, .from = from, .to = from};
    double by_kind[FRAME_KIND_COUNT] = {0};
    for (; group.to < builder->members.count && members[group.to].key == members[from].key;
         group.to++) {
        uint32_t node = members[group.to].node;
        struct frame frame = builder->nodes[node].frame;
        add_sides(group.box.sides, builder->branches[node].sides);
        by_kind[frame.kind] += width_of(builder, builder->branches[node].sides);
        if (by_kind[frame.kind] > by_kind[group.box.frame.kind])
            group.box.frame = frame;
    }
    group.box.width = width_of(builder, group.box.sides);
    for (enum frame_kind kind = 0; kind < FRAME_KIND_COUNT; kind++)
        by_kind[kind] /= group.box.width;
    group.box.drift = builder->noise ? noise_drift_of(builder->noise, by_kind) : 0;
    return group;
}

/* Appends the parent's children to the groups. False when it left some out. */
static bool unfold(struct builder *builder, struct group parent, double least_width) {
    size_t first_member = builder->members.count;
    for (size_t i = parent.from; i < parent.to; i++) {
        uint32_t child = builder->branches[builder->members.items[i].node].first_child;
        for (; child != 0; child = builder->branches[child].next_sibling) {
            struct frame frame = builder->nodes[child].frame;
            frame.kind = 0;
            ARRAY_PUSH(builder->members, (struct member){frame_key(frame), child});
        }
    }
    qsort(builder->members.items + first_member, builder->members.count - first_member,
          sizeof(struct member), by_key);

    bool is_whole = true;
    size_t first_group = builder->groups.count;
    for (size_t from = first_member; from < builder->members.count;) {
        struct group group = group_at(builder, from);
        if (group.box.width >= least_width)
            ARRAY_PUSH(builder->groups, group);
        else
            is_whole = false;
        from = group.to;
    }
    qsort(builder->groups.items + first_group, builder->groups.count - first_group,
          sizeof(struct group), widest_first);

    double left = parent.box.left;
    for (size_t i = first_group; i < builder->groups.count; i++) {
        struct flame_box *box = &builder->groups.items[i].box;
        box->depth = parent.box.depth + 1;
        box->left = left;
        left += box->width;
    }
    return is_whole;
}

struct flame_boxes flame_boxes_of(const struct flame_graph *graph, double least_width) {
    struct flame_boxes boxes = {0};
    if (graph->flame.entries.count == 0)
        return boxes;
    struct builder builder = {
        graph->flame.stacks.nodes.items, branches_of(&graph->flame), {1, 0}, graph->noise};
    if (graph->noise)
        memcpy(builder.scale, graph->noise->scale, sizeof builder.scale);
    struct group root = {.box.width = 1, .from = 0, .to = 1};
    add_sides(root.box.sides, builder.branches[0].sides);
    double whole = width_of(&builder, root.box.sides);
    for (int side = 0; side < SIDE_COUNT; side++)
        builder.scale[side] /= whole;
    root.box.drift = graph->noise ? graph->noise->drifts[FRAME_COMPILED] : 0;

    ARRAY_PUSH(builder.members, (struct member){0});
    ARRAY_PUSH(builder.groups, root);
    for (size_t i = 0; i < builder.groups.count; i++) {
        struct group group = builder.groups.items[i];
        ARRAY_PUSH(boxes.all, group.box);
        boxes.rows = group.box.depth + 1;
        boxes.is_partial |= !unfold(&builder, group, least_width);
    }
    free(builder.groups.items);
    free(builder.members.items);
    free(builder.branches);
    return boxes;
}
