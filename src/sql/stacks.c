/* Stacks as SQL values, and the functions that look into them. */
#include "query/filter.h"
#include "sql/session.h"

static const struct sql_stack NO_STACK = {"stk"};

struct sql_stack sql_stack_of(struct sql_session *session, struct stack stack) {
    /* Stacks that read the same must group together, however their frames were compiled. */
    ARRAY_EXTEND(session->frames, stack.depth);
    for (uint32_t i = 0; i < stack.depth; i++)
        session->frames.items[i] = (struct frame){stack.frames[i].method, stack.frames[i].line};
    struct sql_stack value = NO_STACK;
    if (stack.depth > 0)
        value.node = stack_table_intern(&session->stacks,
                                        (struct stack){session->frames.items, stack.depth}, NULL);
    return value;
}

uint32_t sql_stack_node(const struct sql_session *session, sqlite3_value *value) {
    struct sql_stack stack;
    if (sqlite3_value_type(value) != SQLITE_BLOB || sqlite3_value_bytes(value) != sizeof stack)
        return 0;
    memcpy(&stack, sqlite3_value_blob(value), sizeof stack);
    bool is_stack = memcmp(stack.tag, NO_STACK.tag, sizeof stack.tag) == 0 &&
                    stack.node < session->stacks.nodes.count;
    return is_stack ? stack.node : 0;
}

static const struct stack_node *node_at(const struct sql_session *session, uint32_t node) {
    return &session->stacks.nodes.items[node];
}

static const struct method *method_at(const struct sql_session *session, uint32_t node) {
    return model_method(&session->query->model, node_at(session, node)->frame.method);
}

static void append_frame(const struct sql_session *session, uint32_t node, struct buffer *out) {
    const char *label = method_at(session, node)->label;
    buffer_append(out, label, strlen(label));
    if (node_at(session, node)->frame.line)
        buffer_printf(out, ":%d", (int)node_at(session, node)->frame.line);
}

void sql_stack_text(struct sql_session *session, uint32_t node, const char *separator,
                    struct buffer *out) {
    for (; node != 0; node = node_at(session, node)->parent) {
        append_frame(session, node, out);
        if (node_at(session, node)->parent != 0)
            buffer_append(out, separator, strlen(separator));
    }
}

struct call {
    struct sql_session *session;
    sqlite3_context *context;
    uint32_t node;           /* Not 0. */
    sqlite3_value *argument; /* The second, or NULL. */
};

static void give_text(const struct call *call, struct buffer *text) {
    memory_require(!text->failed);
    sqlite3_result_text(call->context, buffer_text(text), -1, SQLITE_TRANSIENT);
    buffer_free(text);
}

static void give_frame(const struct call *call, uint32_t node) {
    struct buffer text = {0};
    if (node == 0)
        return;
    append_frame(call->session, node, &text);
    give_text(call, &text);
}

static void stack_frame(const struct call *call) {
    uint32_t node = call->node;
    int64_t place = call->argument ? sqlite3_value_int64(call->argument) : 0;
    for (; place > 0 && node != 0; place--)
        node = node_at(call->session, node)->parent;
    give_frame(call, place == 0 ? node : 0);
}

static uint32_t depth_of(const struct call *call) {
    uint32_t depth = 0;
    for (uint32_t node = call->node; node != 0; node = node_at(call->session, node)->parent)
        depth++;
    return depth;
}

static void stack_depth(const struct call *call) {
    sqlite3_result_int64(call->context, depth_of(call));
}

static void site(const struct call *call) {
    struct sql_session *session = call->session;
    const struct model *model = &session->query->model;
    uint32_t depth = depth_of(call);
    ARRAY_EXTEND(session->frames, depth);
    for (uint32_t node = call->node, i = depth; i > 0; node = node_at(session, node)->parent)
        session->frames.items[--i] = node_at(session, node)->frame;
    uint32_t method = site_of(&session->sites, model, (struct stack){session->frames.items, depth});
    if (method != 0)
        sqlite3_result_text(call->context, model_method(model, method)->label, -1, SQLITE_STATIC);
}

static void stack_text(const struct call *call) {
    const char *separator =
        call->argument ? (const char *)sqlite3_value_text(call->argument) : "\n";
    struct buffer text = {0};
    sql_stack_text(call->session, call->node, separator ? separator : "", &text);
    give_text(call, &text);
}

enum verdict { UNKNOWN, MATCHES, DIFFERS };

/* SQLite keeps these for as long as the pattern stays the same. */
struct verdicts {
    size_t count;
    uint8_t by_method[];
};

static void stack_contains(const struct call *call) {
    const char *pattern = (const char *)sqlite3_value_text(call->argument);
    size_t count = call->session->query->model.methods.count + 1;
    if (!pattern)
        return;
    struct verdicts *kept = sqlite3_get_auxdata(call->context, 1);
    struct verdicts *verdicts =
        kept && kept->count == count ? kept : memory_zeroed(1, sizeof *verdicts + count);
    verdicts->count = count;
    bool found = false;
    for (uint32_t at = call->node; at != 0 && !found; at = node_at(call->session, at)->parent) {
        uint8_t *verdict = &verdicts->by_method[node_at(call->session, at)->frame.method];
        if (*verdict == UNKNOWN)
            *verdict =
                filter_matches_method(pattern, method_at(call->session, at)) ? MATCHES : DIFFERS;
        found = *verdict == MATCHES;
    }
    sqlite3_result_int(call->context, found);
    if (verdicts != kept)
        sqlite3_set_auxdata(call->context, 1, verdicts, free);
}

static const struct function {
    const char *name;
    int arguments;
    void (*run)(const struct call *call);
} FUNCTIONS[] = {
    {"top_frame", 1, stack_frame},
    {"stack_frame", 2, stack_frame},
    {"stack_contains", 2, stack_contains},
    {"stack_depth", 1, stack_depth},
    {"stack_text", 1, stack_text},
    {"stack_text", 2, stack_text},
    {"site", 1, site},
};

struct binding {
    struct sql_session *session;
    const struct function *function;
};

static void dispatch(sqlite3_context *context, int argc, sqlite3_value **argv) {
    const struct binding *binding = sqlite3_user_data(context);
    struct call call = {binding->session, context, sql_stack_node(binding->session, argv[0]),
                        argc > 1 ? argv[1] : NULL};
    if (call.node != 0) {
        binding->function->run(&call);
    } else if (sqlite3_value_type(argv[0]) != SQLITE_NULL) {
        struct error err;
        error_set(&err, ERR_USAGE, "%s takes a stack, such as the column stackTrace",
                  binding->function->name);
        sqlite3_result_error(context, err.message, -1);
    }
}

int sql_offer_stack_functions(struct sql_session *session) {
    int result = SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS) && result == SQLITE_OK; i++) {
        struct binding *binding = ARENA_NEW(&session->arena, struct binding, 1);
        *binding = (struct binding){session, &FUNCTIONS[i]};
        result = sqlite3_create_function(session->database, FUNCTIONS[i].name,
                                         FUNCTIONS[i].arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                         binding, dispatch, NULL, NULL);
    }
    return result;
}
