/* Finds where a constructor calls super(...) or this(...). There can be several such calls, on
 * different paths, and other objects can be made for their arguments. So it follows each path from
 * the start and counts the objects that are new but not initialised: a call of <init> when there is
 * none is for `this`. frames.c checks the result against the class's own frames. */
#include "classfile/body.h"

#include <stdlib.h>

enum { MAX_HANDLER_CHECKS = 1 << 22 };

struct search {
    struct body *body;
    uint16_t *pending; /* By offset: the objects that await their constructors. */
    uint16_t *queue;
    size_t queued;
    size_t handler_checks;
    bool lost;
};

static void reach(struct search *search, int64_t at, uint16_t pending) {
    if (!body_is_start(search->body, at)) {
        search->lost = true;
    } else if (search->body->places[at].is_early) {
        search->lost |= search->pending[at] != pending;
    } else {
        search->body->places[at].is_early = true;
        search->pending[at] = pending;
        search->queue[search->queued++] = (uint16_t)at;
    }
}

static void reach_handlers(struct search *search, uint32_t at) {
    struct bytes rows = search->body->handlers;
    search->handler_checks += rows.size / HANDLER_ROW_BYTES;
    search->lost |= search->handler_checks > MAX_HANDLER_CHECKS;
    for (struct cursor in = cursor_at(rows, 0); cursor_left(&in) > 0; cursor_u16(&in)) {
        uint32_t start = cursor_u16(&in);
        uint32_t end = cursor_u16(&in);
        uint32_t handler = cursor_u16(&in);
        if (at >= start && at < end && (at == start || !search->body->places[handler].is_early))
            reach(search, handler, search->pending[at]);
    }
}

static bool overwrites_this(const struct bytecode *one) {
    bool wide = one->opcode == OP_WIDE;
    uint8_t opcode = one->data[wide];
    if (opcode >= OP_STORE && opcode <= OP_ASTORE)
        return one->data[one->size - 1] == 0 && (!wide || one->data[2] == 0);
    return opcode >= OP_STORE_0 && opcode <= OP_ASTORE_0 && (opcode - OP_STORE_0) % 4 == 0;
}

static void follow(struct search *search, const struct bytecode *one) {
    const struct class_file *file = search->body->file;
    uint16_t pending = search->pending[one->at] + (one->opcode == OP_NEW);
    reach_handlers(search, one->at);
    search->lost |= opcode_returns(one->opcode) || overwrites_this(one);
    if (one->opcode == OP_INVOKESPECIAL) {
        struct class_member callee = class_pool_method(&file->pool, bytecode_operand(one));
        if (bytes_are(callee.name, "<init>") && pending-- == 0) {
            search->body->places[one->at].is_super_call = true;
            search->lost |= !bytes_equal(callee.owner, file->name) &&
                            !bytes_equal(callee.owner, file->super_name);
            return;
        }
    }
    for (uint32_t i = 0; i < one->target_count; i++)
        reach(search, bytecode_target(one, i), pending);
    if (bytecode_falls_through(one))
        reach(search, one->at + one->size, pending);
}

bool body_find_super_calls(struct body *body) {
    uint16_t *memory = calloc(2 * body->code.size, sizeof *memory);
    if (!memory)
        return error_set(body->err, ERR_LIMIT, "memory ran out");
    struct search search = {body, memory, memory + body->code.size};
    reach(&search, 0, 0);
    struct bytecode one;
    while (search.queued > 0 && !search.lost &&
           bytecode_read(body->code, search.queue[--search.queued], &one))
        follow(&search, &one);
    free(memory);
    return !search.lost ||
           error_set(body->err, ERR_UNSUPPORTED, "its call of super(...) cannot be found");
}
