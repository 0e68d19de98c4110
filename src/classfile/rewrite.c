#include "classfile/rewrite.h"

#include "classfile/body.h"

#include <stdlib.h>

enum { POOL_COUNT_AT = 8 };

struct rewrite {
    const struct class_file *file;
    struct additions pool;
    struct buffer codes[]; /* By method: its new Code attribute, or nothing. */
};

struct rewrite *rewrite_begin(const struct class_file *file) {
    struct rewrite *rewrite =
        calloc(1, sizeof *rewrite + file->method_count * sizeof(struct buffer));
    if (rewrite) {
        rewrite->file = file;
        rewrite->pool.count = file->pool.count;
    }
    return rewrite;
}

bool rewrite_method(struct rewrite *rewrite, size_t method, const struct method_hooks *hooks,
                    struct error *err) {
    struct body body = {rewrite->file, &rewrite->file->methods[method], hooks, &rewrite->pool, err};
    struct buffer *earlier = &rewrite->codes[method];
    if (body.method->code.size == 0)
        return error_set(err, ERR_UNSUPPORTED, "it is %s",
                         body.method->access & ACCESS_NATIVE ? "native" : "abstract");
    struct buffer code = {0};
    if (!body_rewrite(&body, earlier->size ? buffer_bytes(earlier) : body.method->code, &code)) {
        buffer_free(&code);
        return false;
    }
    buffer_free(earlier);
    *earlier = code;
    return true;
}

/* Copies the class from `*done` up to `end`. */
static void copy_until(const uint8_t **done, const uint8_t *end, struct buffer *out) {
    buffer_append(out, *done, (size_t)(end - *done));
    *done = end;
}

bool rewrite_write(const struct rewrite *rewrite, struct buffer *out) {
    const struct class_file *file = rewrite->file;
    const uint8_t *done = file->bytes.data;
    size_t start = out->size;
    copy_until(&done, file->pool.entries.data + file->pool.entries.size, out);
    buffer_patch(out, start + POOL_COUNT_AT, rewrite->pool.count, 2);
    buffer_append(out, rewrite->pool.entries.data, rewrite->pool.entries.size);
    for (size_t i = 0; i < file->method_count; i++) {
        const struct buffer *code = &rewrite->codes[i];
        if (code->size == 0)
            continue;
        struct bytes old = file->methods[i].code;
        copy_until(&done, old.data - 4, out);
        buffer_put(out, code->size, 4);
        buffer_append(out, code->data, code->size);
        done = old.data + old.size;
    }
    copy_until(&done, file->bytes.data + file->bytes.size, out);
    return !out->failed;
}

void rewrite_free(struct rewrite *rewrite) {
    if (!rewrite)
        return;
    for (size_t i = 0; i < rewrite->file->method_count; i++)
        buffer_free(&rewrite->codes[i]);
    additions_free(&rewrite->pool);
    free(rewrite);
}

static void rename_text(struct bytes text, const struct renaming *renamings, size_t count,
                        struct buffer *out) {
    for (size_t at = 0; at < text.size;) {
        const struct renaming *fit = NULL;
        for (size_t i = 0; i < count && !fit; i++) {
            size_t size = strlen(renamings[i].from);
            if (size <= text.size - at && memcmp(text.data + at, renamings[i].from, size) == 0)
                fit = &renamings[i];
        }
        if (fit)
            buffer_append(out, fit->to, strlen(fit->to));
        else
            buffer_append_byte(out, text.data[at]);
        at += fit ? strlen(fit->from) : 1;
    }
}

bool rewrite_names(const struct class_file *file, const struct renaming *renamings, size_t count,
                   struct buffer *out) {
    const uint8_t *done = file->bytes.data;
    for (uint32_t index = 1; index < file->pool.count; index++) {
        struct bytes text = class_pool_text(&file->pool, index);
        if (text.size == 0)
            continue;
        copy_until(&done, text.data, out);
        size_t start = out->size;
        rename_text(text, renamings, count, out);
        if (out->size - start > UINT16_MAX)
            return false;
        buffer_patch(out, start - 2, out->size - start, 2);
        done += text.size;
    }
    copy_until(&done, file->bytes.data + file->bytes.size, out);
    return !out->failed;
}
