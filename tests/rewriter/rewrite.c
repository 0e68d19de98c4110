/* rewrite HOOK_CLASS < classes > rewritten
 *
 * Reads class files that follow each other, and writes each after its size in four bytes. The
 * methods that were refused are listed on standard error. */
#include "hook_all.h"

#include <stdio.h>

int main(int argc, char **argv) {
    struct buffer input = {0};
    while (buffer_reserve(&input, MIB) && !feof(stdin))
        input.size += fread(input.data + input.size, 1, MIB, stdin);
    struct buffer out = {0};
    struct buffer refusals = {0};
    struct error err = {0};
    struct class_file file;
    for (size_t at = 0; argc == 2 && at < input.size; class_file_free(&file)) {
        if (!class_file_parse((struct bytes){input.data + at, input.size - at}, &file, &err))
            break;
        at += file.bytes.size;
        out.size = 0;
        hook_all(&file, argv[1], &out, &refusals);
        uint32_t size = (uint32_t)out.size;
        fwrite(&size, sizeof size, 1, stdout);
        fwrite(out.data, 1, out.size, stdout);
    }
    fprintf(stderr, "%s%s", buffer_text(&refusals), err.message);
    buffer_free(&input);
    buffer_free(&out);
    buffer_free(&refusals);
    return argc != 2 || err.kind != ERR_NONE;
}
