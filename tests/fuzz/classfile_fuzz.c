/* The class-file rewriter. What it writes must be a class again, with the same methods. */
#include "../rewriter/hook_all.h"
#include "classfile/bytecode.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_whole(struct bytes code) {
    struct bytecode one;
    uint32_t at = 0;
    while (bytecode_read(code, at, &one))
        at += one.size;
    if (at != code.size)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct class_file file;
    struct class_file again;
    struct error err;
    if (!class_file_parse((struct bytes){data, size}, &file, &err))
        return 0;
    struct buffer out = {0};
    struct buffer refusals = {0};
    hook_all(&file, "Hooks", &out, &refusals);
    if (!class_file_parse(buffer_bytes(&out), &again, &err) ||
        again.method_count != file.method_count)
        abort();
    for (size_t i = 0; i < file.method_count; i++) {
        struct bytes code = class_method_bytecode(&again.methods[i]);
        if (code.size != class_method_bytecode(&file.methods[i]).size)
            require_whole(code);
        bytecode_is_brief(code);
        class_method_has_annotation(&file, &file.methods[i], "La;");
    }
    class_file_free(&again);
    out.size = 0;
    if (rewrite_names(&file, &(struct renaming){"java", "j"}, 1, &out) &&
        !class_file_parse(buffer_bytes(&out), &again, &err))
        abort();
    class_file_free(&again);
    class_file_free(&file);
    buffer_free(&out);
    buffer_free(&refusals);
    return 0;
}
