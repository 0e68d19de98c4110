#include "agent/vm/arguments.h"

#include "agent/vm/vm.h"
#include "hotspot/counters.h"
#include "os/file.h"
#include "os/peek.h"

enum { MAX_LIST_BYTES = 4 << 20 };

void arguments_of_jvm(struct buffer *words) {
    struct vmstructs_field array;
    struct vmstructs_field count;
    if (!vmstructs_field(vm_structs(), "Arguments::_jvm_args_array", &array) ||
        !vmstructs_field(vm_structs(), "Arguments::_num_jvm_args", &count))
        return;
    const char *const *options = (const char *const *)peek_word(array.place);
    for (size_t i = 0; i < peek_u32(count.place); i++)
        buffer_append(words, options[i], strlen(options[i]) + 1);
}

bool arguments_mention(const char *text) {
    struct buffer words = {0};
    bool found = false;
    arguments_of_jvm(&words);
    const char *start = (const char *)words.data;
    for (size_t at = 0; at < words.size; at += strlen(start + at) + 1)
        found |= strstr(start + at, text) != NULL;
    buffer_free(&words);
    return found;
}

bool arguments_are_applied(void) {
    uintptr_t end_time = hotspot_counter(vm_structs(), "sun.rt.createVmEndTime");
    return end_time ? peek_word(end_time) != 0 : !vm_is_starting();
}

void arguments_learn_secrets(struct secrets *secrets) {
    static const char *const LISTS[] = {"/proc/self/environ", "/proc/self/cmdline"};
    struct buffer words = {0};
    arguments_of_jvm(&words);
    secrets_learn(secrets, buffer_bytes(&words));
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        words.size = 0;
        if (file_read(LISTS[i], MAX_LIST_BYTES, &words))
            secrets_learn(secrets, buffer_bytes(&words));
    }
    buffer_free(&words);
}
