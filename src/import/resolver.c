#include "import/resolver.h"

#include "import/method_key.h"
#include "jfr/read/varint.h"
#include "schema/virtual_name.h"

/* Local method numbers: these two, then one for each constant of the Method pool. */
enum {
    LOCAL_UNKNOWN,
    LOCAL_TRUNCATED,
    LOCAL_FIRST_CONSTANT,
    SMALL_KEYS = 128,
    MAX_RECENT_BITS = 15
};

struct local_method {
    size_t key_at; /* In resolver.keys. */
    size_t key_size;
};

/* Spares decoding a method's key and looking it up: the key's bytes, as stored, lead here. */
struct recent_method {
    uint64_t stored;
    uint32_t local; /* 0 in a free slot. */
};

struct resolver {
    struct jfr_chunk *chunk;
    struct frame_detail detail;
    const struct jfr_type *trace_type;
    const struct jfr_field *frames, *truncated;
    const struct jfr_field *method, *line, *kind;
    bool has_usual_layout;
    uint8_t kind_by_key[SMALL_KEYS];
    struct method_namer namer;
    struct buffer keys;
    struct local_method *methods;
    struct recent_method *recent; /* Made when first needed. */
    int recent_bits;
    uint32_t *adopted; /* By local number; 0 until adopted. */
    const struct jfr_type *thread_type;
    uint32_t *threads; /* By constant. */
    struct buffer text;
};

static enum frame_kind kind_described(struct resolver *resolver, struct jfr_value frame_type) {
    resolver->text.size = 0;
    jfr_text(frame_type, &resolver->text);
    for (enum frame_kind kind = 0; kind < FRAME_KIND_COUNT; kind++) {
        if (strcmp(frame_kind_description(kind), buffer_text(&resolver->text)) == 0)
            return kind;
    }
    return FRAME_COMPILED;
}

static void add_marker(struct resolver *resolver, uint32_t local, const char *name) {
    size_t at = resolver->keys.size;
    buffer_printf(&resolver->keys, "%c%c%s", METHOD_NATIVE, 0, name);
    resolver->methods[local] = (struct local_method){at, resolver->keys.size - at};
}

static void learn_frame_layout(struct resolver *resolver) {
    const struct jfr_type *frame = resolver->frames->type;
    resolver->line = jfr_field_named(frame, "lineNumber");
    resolver->kind = jfr_field_named(frame, "type");
    resolver->has_usual_layout =
        frame->field_count == 4 && frame->varints == 4 && !resolver->frames->is_pooled &&
        resolver->method == &frame->fields[0] && resolver->line == &frame->fields[1] &&
        resolver->kind == &frame->fields[3] && resolver->kind->is_pooled;
    if (!resolver->has_usual_layout)
        return;
    const struct jfr_type *kinds = resolver->kind->type;
    memset(resolver->kind_by_key, FRAME_COMPILED, sizeof resolver->kind_by_key);
    for (uint32_t i = 0; i < kinds->constants.count; i++) {
        uint64_t key = kinds->constants.items[i].key;
        if (key < SMALL_KEYS)
            resolver->kind_by_key[key] =
                (uint8_t)kind_described(resolver, jfr_constant(resolver->chunk, kinds, i + 1));
        else
            resolver->has_usual_layout = false;
    }
}

struct resolver *resolver_create(struct jfr_chunk *chunk, struct frame_detail detail) {
    struct resolver *resolver = memory_zeroed(1, sizeof *resolver);
    resolver->chunk = chunk;
    resolver->detail = detail;
    resolver->thread_type = jfr_type_named(&chunk->types, "java.lang.Thread");
    if (resolver->thread_type)
        resolver->threads =
            memory_zeroed(resolver->thread_type->constants.count + 1, sizeof(uint32_t));

    const struct jfr_type *trace = jfr_type_named(&chunk->types, "jdk.types.StackTrace");
    resolver->frames = jfr_field_named(trace, "frames");
    resolver->truncated = jfr_field_named(trace, "truncated");
    if (resolver->frames && resolver->frames->is_array)
        resolver->method = jfr_field_named(resolver->frames->type, "method");
    if (!resolver->method || !resolver->method->is_pooled)
        return resolver;
    resolver->trace_type = trace;
    size_t count = resolver->method->type->constants.count + LOCAL_FIRST_CONSTANT;
    resolver->methods = memory_zeroed(count, sizeof *resolver->methods);
    resolver->adopted = memory_zeroed(count, sizeof *resolver->adopted);
    resolver->namer = method_namer_of(resolver->method->type, detail.signatures);
    add_marker(resolver, LOCAL_UNKNOWN, "[unknown]");
    add_marker(resolver, LOCAL_TRUNCATED, "[truncated]");
    learn_frame_layout(resolver);
    return resolver;
}

void resolver_destroy(struct resolver *resolver) {
    if (!resolver)
        return;
    method_namer_free(&resolver->namer);
    buffer_free(&resolver->keys);
    buffer_free(&resolver->text);
    free(resolver->methods);
    free(resolver->recent);
    free(resolver->adopted);
    free(resolver->threads);
    free(resolver);
}

static uint32_t local_of(struct resolver *resolver, uint32_t constant) {
    uint32_t local = constant ? constant - 1 + LOCAL_FIRST_CONSTANT : LOCAL_UNKNOWN;
    if (resolver->methods[local].key_size == 0) {
        size_t at = resolver->keys.size;
        method_key_append(&resolver->namer,
                          jfr_constant(resolver->chunk, resolver->method->type, constant),
                          &resolver->keys);
        resolver->methods[local] = (struct local_method){at, resolver->keys.size - at};
    }
    return local;
}

static uint32_t line_or_zero(int64_t line, uint32_t greatest) {
    return (uint64_t)line <= greatest ? (uint32_t)line : 0;
}

static uint32_t greatest_line(const struct resolver *resolver) {
    return resolver->detail.lines ? FRAME_MAX_LINE : 0;
}

static NOINLINE struct frame decode_frame(struct resolver *resolver, struct cursor *in) {
    uint32_t constant = map_get(&resolver->method->type->constant_by_key, jfr_varint(in));
    int32_t line = (int32_t)jfr_varint(in);
    jfr_varint(in);
    uint64_t kind = jfr_varint(in);
    return (struct frame){local_of(resolver, constant), line_or_zero(line, greatest_line(resolver)),
                          kind < SMALL_KEYS ? resolver->kind_by_key[kind] : FRAME_COMPILED};
}

static void make_recents(struct resolver *resolver) {
    size_t methods = resolver->method->type->constants.count;
    resolver->recent_bits = 1;
    while (resolver->recent_bits < MAX_RECENT_BITS && methods * 4 >> resolver->recent_bits > 0)
        resolver->recent_bits++;
    resolver->recent = memory_zeroed((size_t)1 << resolver->recent_bits, sizeof *resolver->recent);
}

/* Nearly all of a recording's bytes pass through this loop. It takes a frame as two words: the
 * method; then the line, the bytecode index and a kind of one byte. What does not fit that, or has
 * a method not seen of late, goes the plain way. Frames are stored leaf first. */
static void decode_usual(struct resolver *resolver, struct cursor *in, struct frame *frames,
                         size_t depth) {
    if (!resolver->recent)
        make_recents(resolver);
    const int shift = 64 - resolver->recent_bits;
    struct recent_method *recents = resolver->recent;
    const uint32_t greatest = greatest_line(resolver);
    const uint8_t *at = in->at;
    const uint8_t *end = in->end;
    for (; depth > 0 && end - at >= 2 * JFR_MAX_VARINT_BYTES; depth--) {
        uint64_t method = jfr_load_word(at);
        uint64_t method_end = ~method & JFR_HIGH_BITS;
        const uint8_t *rest_at = at + __builtin_ctzll(method_end | UINT64_C(1) << 63) / 8 + 1;
        uint64_t rest = jfr_load_word(rest_at);
        uint64_t line_end = ~rest & JFR_HIGH_BITS;
        uint64_t index_end = line_end & (line_end - 1);
        const uint8_t *kind_at = rest_at + __builtin_ctzll(index_end | UINT64_C(1) << 63) / 8 + 1;
        method &= method_end ^ (method_end - 1);
        struct recent_method *recent = &recents[method * UINT64_C(0x9e3779b97f4a7c15) >> shift];
        if (LIKELY(recent->stored == method && recent->local && index_end &&
                   *kind_at < SMALL_KEYS)) {
            int32_t line = (int32_t)jfr_squeeze(rest & (line_end ^ (line_end - 1)));
            frames[depth - 1] = (struct frame){recent->local, line_or_zero(line, greatest),
                                               resolver->kind_by_key[*kind_at]};
            at = kind_at + 1;
        } else {
            in->at = at;
            frames[depth - 1] = decode_frame(resolver, in);
            *recent = (struct recent_method){method, method_end ? frames[depth - 1].method : 0};
            at = in->at;
        }
    }
    for (in->at = at; depth > 0; depth--)
        frames[depth - 1] = decode_frame(resolver, in);
}

static void decode_any(struct resolver *resolver, struct jfr_members *members, struct frame *frames,
                       size_t depth) {
    while (depth-- > 0) {
        struct jfr_value frame = {0};
        if (!jfr_members_next(members, &frame))
            frame.at = NULL;
        int64_t line = jfr_integer_or(jfr_get_field(frame, resolver->line), 0);
        frames[depth] =
            (struct frame){local_of(resolver, jfr_get_field(frame, resolver->method).constant),
                           line_or_zero(line, greatest_line(resolver)),
                           kind_described(resolver, jfr_get_field(frame, resolver->kind))};
    }
}

/* Our agent says itself why a stack is cut, in a root frame with a name in brackets. */
static bool is_marker(const struct resolver *resolver, struct frame frame) {
    const struct local_method *method = &resolver->methods[frame.method];
    const uint8_t *key = resolver->keys.data + method->key_at;
    return method->key_size > 2 && key[1] == 0 && key[2] == '[';
}

void resolver_decode(struct resolver *resolver, struct jfr_value trace, struct jfr_value leaf,
                     struct frame_list *frames) {
    if (!resolver->trace_type)
        return;
    if (trace.type != resolver->trace_type)
        trace.at = NULL;
    struct jfr_members members = jfr_members_of(jfr_get_field(trace, resolver->frames));
    size_t depth = min_u64(members.count, RESOLVER_MAX_DEPTH);
    ARRAY_RESERVE(*frames, frames->count + depth + 2);
    struct frame *added = frames->items + frames->count;
    if (resolver->has_usual_layout && depth > 0)
        decode_usual(resolver, &members.in, added, depth);
    else
        decode_any(resolver, &members, added, depth);

    if (depth > 0) {
        jfr_chunk_note_read(resolver->chunk, (size_t)(members.in.at - members.parent.at));
        bool is_cut =
            depth < members.count || jfr_integer_or(jfr_get_field(trace, resolver->truncated), 0);
        if (is_cut && !is_marker(resolver, added[0])) {
            memmove(added + 1, added, depth++ * sizeof *added);
            added[0] = (struct frame){LOCAL_TRUNCATED, 0, FRAME_NATIVE};
        }
    }
    if (leaf.constant && leaf.type == resolver->method->type)
        added[depth++] = (struct frame){local_of(resolver, leaf.constant), 0, FRAME_COMPILED};
    frames->count += depth;
}

void resolver_adopt(struct resolver *resolver, struct model *model, struct frame *frames,
                    size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t *adopted = &resolver->adopted[frames[i].method];
        if (UNLIKELY(*adopted == 0)) {
            const struct local_method *local = &resolver->methods[frames[i].method];
            *adopted = model_intern_method_key(
                model, (struct bytes){resolver->keys.data + local->key_at, local->key_size});
        }
        frames[i].method = *adopted;
    }
}

uint32_t resolver_thread(struct resolver *resolver, struct model *model, struct jfr_value thread) {
    if (thread.constant == 0 || thread.type != resolver->thread_type)
        return 0;
    uint32_t *known = &resolver->threads[thread.constant];
    if (*known == 0) {
        resolver->text.size = 0;
        jfr_text(thread, &resolver->text);
        struct thread found = {buffer_text(&resolver->text),
                               jfr_integer_or(jfr_get(thread, "osThreadId"), 0),
                               jfr_integer_or(jfr_get(thread, "javaThreadId"), 0)};
        found.java_id = found.java_id > 0 ? found.java_id : 0;
        found.is_virtual = jfr_integer_or(jfr_get(thread, "virtual"), 0) != 0;
        if (found.is_virtual && !found.name[0]) {
            virtual_name_append(&resolver->text, "", found.java_id);
            found.name = buffer_text(&resolver->text);
        }
        *known = model_intern_thread(model, found);
    }
    return *known;
}
