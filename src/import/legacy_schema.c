#include "import/legacy_schema.h"

#include "base/utf8.h"
#include "jfr/read/chunk.h"

/* The least bytes that each takes. */
enum { PRODUCER_BYTES = 26, STRUCTURE_BYTES = 4, FIELD_BYTES = 20, TYPE_BYTES = 13 };

/* The JVM writes this event without declaring it. */
enum { DATA_LOSS_ID = 2, CONTENT_BYTES = 1, MAX_NESTED = 1024 };

#define FIRST_STRUCTURE_ID (UINT64_C(1) << 33)

static const char *read_text(struct cursor *in, struct arena *arena) {
    struct buffer text = {0};
    utf8_append(&text, cursor_take(in, cursor_be(in, 2)));
    const char *kept = arena_text(arena, buffer_bytes(&text));
    buffer_free(&text);
    return kept;
}

static void skip_texts(struct cursor *in, uint32_t count) {
    while (count-- > 0 && !in->overrun)
        cursor_take(in, cursor_be(in, 2));
}

static uint32_t read_count(struct cursor *in, size_t least_bytes_each) {
    uint32_t count = (uint32_t)cursor_be(in, 4);
    if (count <= cursor_left(in) / least_bytes_each)
        return count;
    cursor_fail(in);
    return 0;
}

struct producer {
    struct legacy_schema *schema;
    struct cursor *in;
    struct legacy_structure *structures;
    uint32_t structure_count;
};

static struct legacy_structure *structure_at(const struct producer *producer, uint64_t index) {
    if (index < producer->structure_count)
        return &producer->structures[index];
    cursor_fail(producer->in);
    return NULL;
}

static void read_field(const struct producer *producer, struct legacy_field *field) {
    struct legacy_schema *schema = producer->schema;
    struct cursor *in = producer->in;
    field->name = read_text(in, &schema->arena);
    skip_texts(in, 2); /* Label and description. */
    cursor_u8(in);     /* Transition. */
    uint64_t data = cursor_u8(in);
    field->content = (uint32_t)cursor_be(in, 4);
    uint64_t inner = cursor_be(in, 4);
    cursor_be(in, 4);
    field->is_array = data == LEGACY_ARRAY || data == LEGACY_STRUCT_ARRAY;
    if (data == LEGACY_STRUCT || data == LEGACY_STRUCT_ARRAY) {
        struct legacy_structure *nested = structure_at(producer, inner);
        field->data = LEGACY_STRUCT;
        field->inner = nested;
        if (nested && nested->id == 0) {
            nested->id = FIRST_STRUCTURE_ID + schema->nested.count;
            ARRAY_PUSH(schema->nested, nested);
        }
    } else if ((field->is_array ? inner : data) < LEGACY_ARRAY) {
        field->data = (enum legacy_data)(field->is_array ? inner : data);
    } else {
        cursor_fail(in);
    }
}

static void add_type(struct legacy_schema *schema, struct legacy_type type) {
    ARRAY_PUSH(schema->types, type);
    memory_require(map_put(type.is_event ? &schema->events : &schema->pools, type.id,
                           (uint32_t)schema->types.count));
}

static void read_event_type(const struct producer *producer) {
    struct cursor *in = producer->in;
    struct legacy_type type = {(uint32_t)cursor_be(in, 4), .is_event = true};
    skip_texts(in, 2);
    type.name = read_text(in, &producer->schema->arena);
    type.has_duration = cursor_u8(in);
    type.has_thread = cursor_u8(in);
    type.has_stack = cursor_u8(in);
    cursor_u8(in); /* Whether it is periodic. */
    type.structure = structure_at(producer, cursor_be(in, 4));
    cursor_be(in, 4);
    if (type.id <= JFR_CHECKPOINT_ID || type.id >= BUILT_BOOLEAN)
        cursor_fail(in);
    add_type(producer->schema, type);
}

static void read_pool_type(const struct producer *producer) {
    struct cursor *in = producer->in;
    struct legacy_type type = {(uint32_t)cursor_be(in, 4)};
    type.name = read_text(in, &producer->schema->arena);
    skip_texts(in, 1);
    type.key = cursor_u8(in);
    type.structure = structure_at(producer, cursor_be(in, 4));
    if (type.key < LEGACY_I1 || type.key > LEGACY_U8)
        cursor_fail(in);
    add_type(producer->schema, type);
}

static void read_producer(struct cursor *in, struct legacy_schema *schema) {
    cursor_be(in, 4);
    skip_texts(in, 3);                 /* Name, description and URI. */
    skip_texts(in, read_count(in, 2)); /* Relations. */
    struct producer producer = {schema, in, .structure_count = read_count(in, STRUCTURE_BYTES)};
    producer.structures =
        ARENA_NEW(&schema->arena, struct legacy_structure, producer.structure_count);
    for (uint32_t i = 0; i < producer.structure_count && !in->overrun; i++) {
        struct legacy_structure *structure = &producer.structures[i];
        structure->count = read_count(in, FIELD_BYTES);
        structure->fields = ARENA_NEW(&schema->arena, struct legacy_field, structure->count);
        for (uint32_t field = 0; field < structure->count && !in->overrun; field++)
            read_field(&producer, &structure->fields[field]);
    }
    for (uint32_t count = read_count(in, TYPE_BYTES); count > 0 && !in->overrun; count--)
        read_event_type(&producer);
    for (uint32_t count = read_count(in, TYPE_BYTES); count > 0 && !in->overrun; count--)
        read_pool_type(&producer);
}

static void add_data_loss(struct legacy_schema *schema) {
    struct legacy_structure *structure = ARENA_NEW(&schema->arena, struct legacy_structure, 1);
    structure->fields = ARENA_NEW(&schema->arena, struct legacy_field, structure->count = 1);
    structure->fields[0] = (struct legacy_field){"amount", LEGACY_U4, .content = CONTENT_BYTES};
    add_type(schema, (struct legacy_type){DATA_LOSS_ID, "recordings/buffer_lost", structure,
                                          .is_event = true, .has_thread = true});
}

/* Types share structures, so a small file could declare any number of fields. */
static bool is_of_sane_size(const struct legacy_schema *schema) {
    enum { MAX_FIELDS_IN_ALL = 100000 };
    uint64_t fields = 0;
    for (size_t i = 0; i < schema->types.count; i++)
        fields += schema->types.items[i].structure->count + 1;
    for (size_t i = 0; i < schema->nested.count; i++) {
        if (schema->nested.items[i]->count == 0)
            return false;
    }
    return fields <= MAX_FIELDS_IN_ALL && schema->nested.count <= MAX_NESTED;
}

bool legacy_schema_parse(struct cursor in, struct legacy_schema *schema) {
    for (uint32_t count = read_count(&in, PRODUCER_BYTES); count > 0 && !in.overrun; count--)
        read_producer(&in, schema);
    if (!map_get(&schema->events, DATA_LOSS_ID))
        add_data_loss(schema);
    uint64_t start_ms = cursor_be(&in, 8);
    uint64_t end_ms = cursor_be(&in, 8);
    schema->clock.start_ticks = (int64_t)cursor_be(&in, 8);
    schema->clock.ticks_per_second = (int64_t)cursor_be(&in, 8);
    schema->clock.start_ns = (int64_t)(start_ms * NS_PER_MS);
    schema->clock.duration_ns = (int64_t)((end_ms - start_ms) * NS_PER_MS);
    return !in.overrun && is_of_sane_size(schema);
}

void legacy_schema_free(struct legacy_schema *schema) {
    free(schema->types.items);
    free(schema->nested.items);
    map_free(&schema->events);
    map_free(&schema->pools);
    arena_free(&schema->arena);
}
