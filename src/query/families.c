#include "query/families.h"

#include "schema/virtual_name.h"

static uint32_t choose(struct families *families, struct model *model, uint32_t thread) {
    struct buffer name = {0};
    buffer_printf(&name, "%s", model_thread(model, thread)->name);
    memory_require(!name.failed);
    char *text = (char *)buffer_text(&name);
    virtual_name_to_family(text);
    uint32_t family = model_intern_thread(model, (struct thread){text, .is_virtual = true});
    buffer_free(&name);
    ARRAY_EXTEND(families->members, (size_t)family + 1);
    return families->members.items[family]++ < VIRTUAL_FEW ? thread : family;
}

uint32_t families_fold(struct families *families, struct model *model, uint32_t thread) {
    if (thread == 0 || !model_thread(model, thread)->is_virtual ||
        model_thread(model, thread)->java_id == 0)
        return thread;
    ARRAY_EXTEND(families->shown, (size_t)thread + 1);
    if (families->shown.items[thread] == 0)
        families->shown.items[thread] = choose(families, model, thread);
    return families->shown.items[thread];
}

void families_free(struct families *families) {
    free(families->shown.items);
    free(families->members.items);
}
