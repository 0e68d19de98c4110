#include "hook_all.h"

#include <stdio.h>
#include <stdlib.h>

#define OBJECT "Ljava/lang/Object;"

static const char *widened(struct bytes type) {
    static const char *const TYPES[] = {"J", "F", "D", OBJECT, OBJECT, "I"};
    static const char LETTERS[] = "JFDL[";
    return TYPES[strcspn(LETTERS, (char[]){type.size ? (char)type.data[0] : 'I', 0})];
}

void hook_all(const struct class_file *file, const char *owner, struct buffer *out,
              struct buffer *refusals) {
    struct rewrite *rewrite = rewrite_begin(file);
    for (size_t i = 0; i < file->method_count; i++) {
        const struct class_method *method = &file->methods[i];
        struct cursor types = cursor_at(method->descriptor, 1);
        struct bytes first = descriptor_take_type(&types);
        while (descriptor_take_type(&types).size > 0)
            continue;
        cursor_u8(&types);
        char values[64];
        snprintf(values, sizeof values, "(%s%s)V", widened(first),
                 widened(descriptor_take_type(&types)));
        struct method_hooks layers[] = {
            {owner, .exit = {"values", values, {first.size ? HOOK_ARGUMENT : HOOK_ID, HOOK_RESULT}},
             .returns_only = true},
            {owner,
             {"enter", "(I" OBJECT ")J", {HOOK_ID, HOOK_THIS}},
             {"exit", "(J" OBJECT "Ljava/lang/Throwable;)V", {HOOK_TOKEN, HOOK_THIS, HOOK_THROWN}},
             .id = (int32_t)i * 10000},
            {owner, {"count", "()V"}, .before_super = true},
        };
        struct error err;
        for (size_t layer = 0; method->code.size > 0 && layer < COUNT_OF(layers); layer++) {
            if (rewrite_method(rewrite, i, &layers[layer], &err))
                continue;
            buffer_printf(refusals, "%.*s.%.*s: %s\n", (int)file->name.size, file->name.data,
                          (int)method->name.size, method->name.data, err.message);
            break;
        }
    }
    if (!rewrite_write(rewrite, out))
        abort();
    rewrite_free(rewrite);
}
