#include "jfr/copy/metadata.h"

#include "jfr/read/element.h"
#include "jfr/read/varint.h"
#include "jfr/write/encode.h"

#include <ctype.h>
#include <inttypes.h>

/* Above the JDK's ids and the agent's, which then seldom have to move. */
enum { FIRST_FREE_ID = 10000 };

static bool is(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static uint64_t id_for(struct jfr_numbering *numbering, uint64_t meaning, uint64_t original) {
    uint64_t id = map_get(&numbering->id_by_meaning, meaning);
    if (id)
        return id;
    id = original;
    while (id <= JFR_CHECKPOINT_ID || id > INT32_MAX || map_get(&numbering->is_taken, id))
        id = FIRST_FREE_ID + numbering->next_free++;
    memory_require(map_put(&numbering->is_taken, id, 1) &&
                   map_put(&numbering->id_by_meaning, meaning, (uint32_t)id));
    return id;
}

/* Some recorders do not mark their event types. */
static bool is_event(const struct jfr_type *type) {
    return type->is_event || type->event_count > 0;
}

/* Classes from different loaders can declare events of one name. */
void jfr_numbering_of_events(struct jfr_numbering *numbering, const struct jfr_chunk *chunk,
                             uint64_t *ids) {
    struct map namesakes = {0};
    for (size_t i = 0; i < chunk->types.count; i++) {
        const struct jfr_type *type = &chunk->types.items[i];
        if (!is_event(type))
            continue;
        uint64_t name = hash_bytes(0, type->file_name, strlen(type->file_name));
        uint32_t rank = map_get(&namesakes, name) + 1;
        memory_require(map_put(&namesakes, name, rank));
        ids[i] = id_for(numbering, hash_mix(name, rank), type->id);
    }
    map_free(&namesakes);
}

/* Just after the type id. */
static struct cursor body_of(const struct jfr_chunk *chunk) {
    struct cursor in = cursor_at(chunk->metadata, 0);
    jfr_skip_varints(&in, 2);
    return in;
}

void jfr_numbering_of_others(struct jfr_numbering *numbering, const struct jfr_chunk *chunk,
                             uint64_t position, uint64_t *ids) {
    struct cursor in = body_of(chunk);
    jfr_skip_varints(&in, 3); /* Time, duration and id. */
    uint64_t family = hash_bytes(position % 2, in.at, cursor_left(&in));
    for (size_t i = 0; i < chunk->types.count; i++) {
        if (!is_event(&chunk->types.items[i]))
            ids[i] = id_for(numbering, hash_mix(family, i), chunk->types.items[i].id);
    }
}

void jfr_numbering_free(struct jfr_numbering *numbering) {
    map_free(&numbering->id_by_meaning);
    map_free(&numbering->is_taken);
}

struct document {
    const struct jfr_chunk *chunk;
    const uint64_t *ids;
    ARRAY(const char *) words;
    struct map word_by_hash; /* The index in `words`, plus 1. */
    struct buffer tree;
    struct arena arena;
};

static void put_word(struct document *doc, const char *word) {
    uint64_t hash = hash_bytes(0, word, strlen(word));
    uint32_t found;
    while ((found = map_get(&doc->word_by_hash, hash)) && !is(doc->words.items[found - 1], word))
        hash++;
    if (!found) {
        ARRAY_PUSH(doc->words, word);
        found = (uint32_t)doc->words.count;
        memory_require(map_put(&doc->word_by_hash, hash, found));
    }
    jfr_put_number(&doc->tree, found - 1);
}

static const struct jfr_type *type_of(const struct document *doc, const char *id) {
    return jfr_type_by_id(&doc->chunk->types, strtoull(id, NULL, 10));
}

static const char *id_text(struct document *doc, const struct jfr_type *type) {
    return arena_printf(&doc->arena, "%" PRIu64, doc->ids[type->index]);
}

static bool fits_java_name(char c) {
    return (uint8_t)c >= 0x80 || isalnum((uint8_t)c) || c == '_' || c == '$' || c == '.';
}

/* The readers of JDK 8 and 11 refuse a file that has any other. */
static const char *java_name_of(struct document *doc, const struct jfr_type *type) {
    const char *at = type->file_name;
    while (fits_java_name(*at))
        at++;
    if (!*at)
        return type->file_name;
    char *name = arena_text(&doc->arena, bytes_of(type->name));
    for (char *c = name; *c; c++)
        *c = (char)(fits_java_name(*c) ? *c : *c == '/' ? '.' : '_');
    return name;
}

static void put_element(struct document *doc, const struct jfr_element *element) {
    const struct jfr_type *declared =
        is(element->name, "class") ? type_of(doc, jfr_element_attribute(element, "id")) : NULL;
    const char *name = declared ? java_name_of(doc, declared) : NULL;
    put_word(doc, element->name);
    jfr_put_number(&doc->tree, element->attribute_count);
    for (uint32_t i = 0; i < element->attribute_count; i++) {
        struct jfr_attribute attribute = element->attributes[i];
        const struct jfr_type *type = is(attribute.name, "class") ? type_of(doc, attribute.value)
                                      : is(attribute.name, "id")  ? declared
                                                                  : NULL;
        bool is_name = name && is(attribute.name, "name");
        put_word(doc, attribute.name);
        put_word(doc, type ? id_text(doc, type) : is_name ? name : attribute.value);
    }

    /* ijen's own reader must still know the type by the name that it had. */
    const struct jfr_type *alias = declared && name != declared->file_name
                                       ? jfr_type_named(&doc->chunk->types, "ijen.CurrentName")
                                       : NULL;
    bool needs_alias = alias && declared->name == declared->file_name;
    jfr_put_number(&doc->tree, element->child_count + needs_alias);
    for (uint32_t i = 0; i < element->child_count; i++)
        put_element(doc, &element->children[i]);
    if (needs_alias) {
        struct jfr_attribute attributes[] = {
            {"class", arena_printf(&doc->arena, "%" PRIu64, alias->id)}, {"value", declared->name}};
        put_element(doc, &(struct jfr_element){"annotation", attributes,
                                               .attribute_count = COUNT_OF(attributes)});
    }
}

static void put_event(struct document *doc, int64_t ticks, struct buffer *out) {
    struct buffer words = {0};
    jfr_put_number(&words, doc->words.count);
    for (size_t i = 0; i < doc->words.count; i++)
        jfr_put_text(&words, doc->words.items[i]);
    memory_require(!words.failed && !doc->tree.failed);
    uint64_t id = hash_bytes(hash_bytes(0, words.data, words.size), doc->tree.data, doc->tree.size);

    size_t start = jfr_event_begin(out, JFR_METADATA_ID);
    jfr_put_number(out, (uint64_t)ticks);
    jfr_put_number(out, 0); /* Its duration. */
    jfr_put_number(out, id >> 8);
    buffer_append(out, words.data, words.size);
    buffer_append(out, doc->tree.data, doc->tree.size);
    jfr_event_end(out, start);
    buffer_free(&words);
}

bool jfr_metadata_copy(const struct jfr_chunk *chunk, const uint64_t *ids, int64_t ticks,
                       struct buffer *out, struct error *err) {
    struct document doc = {chunk, ids};
    struct jfr_element root;
    bool ok = jfr_element_parse(body_of(chunk), &doc.arena, &root, err);
    if (ok) {
        put_element(&doc, &root);
        put_event(&doc, ticks, out);
    }
    free((void *)doc.words.items);
    map_free(&doc.word_by_hash);
    buffer_free(&doc.tree);
    arena_free(&doc.arena);
    return ok;
}
