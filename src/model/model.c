#include "model/model.h"

#include "base/buffer.h"

uint32_t model_intern_method_key(struct model *model, struct bytes key) {
    uint32_t id = names_intern(&model->method_keys, key);
    if (id <= model->methods.count)
        return id;
    const char *kept = names_text(&model->method_keys, id);
    struct method method = {.origin = (enum method_origin)kept[0], .class_name = kept + 1};
    method.label = method.name = method.class_name + strlen(method.class_name) + 1;
    if (method.name[0] == 0)
        method.label = method.class_name[0] ? method.class_name : "[unknown]";
    else if (method.origin == METHOD_JAVA && method.class_name[0])
        method.label = arena_printf(&model->arena, "%s.%s", method.class_name, method.name);
    ARRAY_PUSH(model->methods, method);
    return id;
}

uint32_t model_intern_method(struct model *model, enum method_origin origin, const char *class_name,
                             const char *name) {
    struct buffer key = {0};
    buffer_append_byte(&key, (uint8_t)origin);
    buffer_append(&key, class_name, strlen(class_name) + 1);
    buffer_append(&key, name, strlen(name));
    memory_require(!key.failed);
    uint32_t id = model_intern_method_key(model, buffer_bytes(&key));
    buffer_free(&key);
    return id;
}

uint32_t model_intern_thread(struct model *model, struct thread thread) {
    int64_t ids[] = {thread.os_id, thread.java_id, thread.is_virtual};
    struct buffer key = {0};
    buffer_append(&key, ids, sizeof ids);
    buffer_append(&key, thread.name, strlen(thread.name));
    memory_require(!key.failed);
    uint32_t id = names_intern(&model->thread_keys, buffer_bytes(&key));
    buffer_free(&key);
    if (id > model->threads.count) {
        thread.name = names_text(&model->thread_keys, id) + sizeof ids;
        ARRAY_PUSH(model->threads, thread);
    }
    return id;
}

void model_free(struct model *model) {
    names_free(&model->names);
    names_free(&model->method_keys);
    names_free(&model->thread_keys);
    free(model->methods.items);
    free(model->threads.items);
    arena_free(&model->arena);
    *model = (struct model){0};
}
