/* Makes the instructions that call the hooks. None of them jumps, so they need no frames. */
#include "classfile/body.h"

/* Where a call is put. */
enum moment { AT_START, AFTER_SUPER, AT_RETURN, AT_THROW };

static const char OBJECT[] = "Ljava/lang/Object;";
static const char THROWABLE[] = "Ljava/lang/Throwable;";

static struct bytes result_type(struct bytes descriptor) {
    struct cursor in = cursor_at(descriptor, 1);
    while (descriptor_take_type(&in).size > 0)
        continue;
    if (cursor_u8(&in) != ')')
        cursor_fail(&in);
    return descriptor_take_type(&in);
}

/* Where the JVM passes `this` or an argument. False when there is no such thing. */
static bool find_parameter(const struct body *body, uint8_t value, struct variable *out) {
    bool is_static = body->method->access & ACCESS_STATIC;
    *out = (struct variable){bytes_of(""), value, 0};
    if (value == HOOK_THIS)
        return !is_static;
    struct cursor in = cursor_at(body->method->descriptor, 1);
    uint32_t slot = !is_static;
    for (unsigned number = HOOK_ARGUMENT; number <= value; number++) {
        *out = (struct variable){descriptor_take_type(&in), value, slot};
        slot += slots_of(out->type);
    }
    return out->type.size > 0 && slot <= body->max_locals;
}

static const struct variable *find_variable(const struct body *body, uint8_t value) {
    for (size_t i = 0; i < body->variable_count; i++) {
        if (body->variables[i].value == value)
            return &body->variables[i];
    }
    return NULL;
}

static void add_variable(struct body *body, struct bytes type, uint8_t value) {
    body->variables[body->variable_count++] = (struct variable){type, value, body->new_max_locals};
    body->new_max_locals += slots_of(type);
}

static void move(struct buffer *out, bool store, struct bytes type, uint32_t slot) {
    enum kind kind = kind_of(type);
    if (slot < 4) {
        buffer_append_byte(out, (store ? OP_STORE_0 : OP_LOAD_0) + 4 * kind + slot);
        return;
    }
    if (slot > UINT8_MAX)
        buffer_append_byte(out, OP_WIDE);
    buffer_append_byte(out, (store ? OP_STORE : OP_LOAD) + kind);
    buffer_put(out, slot, slot > UINT8_MAX ? 2 : 1);
}

static void push_zero(struct buffer *out, struct bytes type) {
    static const uint8_t ZEROS[] = {OP_ICONST_0, OP_LCONST_0, OP_FCONST_0, OP_DCONST_0,
                                    OP_ACONST_NULL};
    buffer_append_byte(out, ZEROS[kind_of(type)]);
}

static void push_id(const struct body *body, struct buffer *out) {
    int32_t id = body->hooks->id;
    buffer_append_byte(out, id == (int16_t)id ? OP_SIPUSH : OP_LDC_W);
    buffer_put(out, id == (int16_t)id ? (uint16_t)id : additions_integer(body->pool, id), 2);
}

/* Nothing here makes the verifier load a class. */
static bool accepts(const struct body *body, struct bytes parameter, struct bytes type) {
    if (kind_of(type) == KIND_REFERENCE && bytes_are(parameter, OBJECT))
        return true;
    if (type.size == 0)
        return parameter.data[0] == 'L' &&
               bytes_equal((struct bytes){parameter.data + 1, parameter.size - 2},
                           body->file->name);
    return bytes_equal(parameter, type) || (kind_of(type) == KIND_INT && bytes_are(parameter, "I"));
}

/* What is returned or thrown: it waits in a slot that no frame knows of. */
static struct variable outcome(const struct body *body, enum moment moment) {
    const struct variable *last = body->variables + body->variable_count;
    uint32_t slot =
        body->variable_count ? last[-1].slot + slots_of(last[-1].type) : body->max_locals;
    struct bytes type = result_type(body->method->descriptor);
    if (moment == AT_THROW)
        return (struct variable){bytes_of(THROWABLE), HOOK_THROWN, slot};
    return (struct variable){type, moment == AT_RETURN && !bytes_are(type, "V") ? HOOK_RESULT : 0,
                             slot};
}

static bool push_value(const struct body *body, enum moment moment, uint8_t value,
                       struct bytes parameter, struct buffer *out) {
    if (value == HOOK_ID) {
        push_id(body, out);
        return bytes_are(parameter, "I");
    }
    struct variable source = outcome(body, moment);
    const struct variable *kept = moment == AT_START ? NULL : find_variable(body, value);
    bool exists = source.value == value;
    if (kept) {
        source = *kept;
        exists = true;
    } else if (value >= HOOK_ARGUMENT) {
        if (!(exists = find_parameter(body, value, &source)))
            return false;
    } else if (value == HOOK_THIS) {
        exists = find_parameter(body, value, &source) && !body_is_constructor(body);
    }
    if (exists)
        move(out, false, source.type, source.slot);
    else
        push_zero(out, parameter);
    return value != 0 && (!exists || accepts(body, parameter, source.type));
}

static bool call(struct body *body, const struct hook_call *hook, enum moment moment,
                 struct buffer *out) {
    struct cursor parameters = cursor_at(bytes_of(hook->descriptor), 1);
    /* Below the values lies the exception, or whatever the method has left there. */
    uint32_t stack = moment == AT_START ? 0 : moment == AT_THROW ? 1 : body->max_stack;
    for (size_t i = 0;; i++) {
        struct bytes parameter = descriptor_take_type(&parameters);
        if (parameter.size == 0)
            break;
        if (i == HOOK_MAX_VALUES || !push_value(body, moment, hook->values[i], parameter, out))
            return error_set(body->err, ERR_UNSUPPORTED,
                             "it has nothing that fits parameter %zu of the hook %s%s", i + 1,
                             hook->name, hook->descriptor);
        stack += slots_of(parameter);
    }
    body->new_max_stack = (uint32_t)max_u64(body->new_max_stack, stack);
    buffer_append_byte(out, OP_INVOKESTATIC);
    buffer_put(out, additions_method(body->pool, body->hooks->owner, hook->name, hook->descriptor),
               2);
    return true;
}

static bool passes(const struct hook_call *hook, uint8_t value) {
    return hook->name && value && memchr(hook->values, value, sizeof hook->values);
}

static bool call_exit(struct body *body, enum moment moment, struct buffer *out) {
    struct variable held = outcome(body, moment);
    bool is_passed = passes(&body->hooks->exit, held.value);
    if (is_passed) {
        move(out, true, held.type, held.slot);
        body->new_max_locals =
            (uint32_t)max_u64(body->new_max_locals, held.slot + slots_of(held.type));
    }
    if (!call(body, &body->hooks->exit, moment, out))
        return false;
    if (is_passed)
        move(out, false, held.type, held.slot);
    if (moment == AT_THROW)
        buffer_append_byte(out, OP_ATHROW);
    return true;
}

/* A value of this type passes over the stack. */
static void need_stack(struct body *body, enum moment moment, struct bytes type) {
    body->new_max_stack = (uint32_t)max_u64(
        body->new_max_stack, (moment == AT_START ? 0 : body->max_stack) + slots_of(type));
}

/* The method may overwrite its parameters, and its frames may forget them: so they are copied. */
static void keep_parameters(struct body *body, const struct hook_call *hook) {
    for (size_t i = 0; hook->name && i < HOOK_MAX_VALUES; i++) {
        uint8_t value = hook->values[i];
        struct variable parameter;
        if ((value != HOOK_THIS && value < HOOK_ARGUMENT) || find_variable(body, value) ||
            !find_parameter(body, value, &parameter))
            continue;
        uint32_t slot = body->new_max_locals;
        add_variable(body, parameter.type, value);
        struct buffer *out = &body->prologue;
        if (value == HOOK_THIS && body->enters_after_super) {
            push_zero(out, parameter.type);
            move(out, true, parameter.type, slot);
            out = &body->after_super;
        }
        move(out, false, parameter.type, parameter.slot);
        move(out, true, parameter.type, slot);
        need_stack(body, out == &body->prologue ? AT_START : AFTER_SUPER, parameter.type);
    }
}

static bool call_entry(struct body *body) {
    enum moment moment = body->enters_after_super ? AFTER_SUPER : AT_START;
    struct buffer *out = moment == AT_START ? &body->prologue : &body->after_super;
    struct bytes token = result_type(bytes_of(body->hooks->entry.descriptor));
    if (!call(body, &body->hooks->entry, moment, out))
        return false;
    if (bytes_are(token, "V"))
        return true;
    uint32_t slot = body->new_max_locals;
    add_variable(body, token, HOOK_TOKEN);
    move(out, true, token, slot);
    need_stack(body, moment, token);
    if (moment == AFTER_SUPER) {
        push_zero(&body->prologue, token);
        move(&body->prologue, true, token, slot);
    }
    return true;
}

bool body_make_calls(struct body *body) {
    const struct method_hooks *hooks = body->hooks;
    body->new_max_stack = body->max_stack;
    body->new_max_locals = body->max_locals;
    if (result_type(body->method->descriptor).size == 0)
        return body_damaged(body, "descriptor");
    if (hooks->exit.name &&
        (hooks->before_super || !bytes_are(result_type(bytes_of(hooks->exit.descriptor)), "V")))
        return error_set(body->err, ERR_USAGE, "the hook %s cannot be an exit", hooks->exit.name);
    keep_parameters(body, &hooks->exit);
    if (body->enters_after_super)
        keep_parameters(body, &hooks->entry);
    if (hooks->entry.name && !call_entry(body))
        return false;
    return !hooks->exit.name ||
           (call_exit(body, AT_RETURN, &body->before_return) &&
            (hooks->returns_only || call_exit(body, AT_THROW, &body->handler)));
}
