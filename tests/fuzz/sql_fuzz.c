/* The normal form of a statement. It must be valid UTF-8, and have no quote left open. */
#include "agent/sources/sql/normal.h"
#include "base/utf8.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The upper half of the bytes stands for the rest of UTF-16, its surrogates too. */
static void read_units(const struct sql_input *input, size_t from, size_t count, uint16_t *to) {
    const uint8_t *data = input->context;
    for (size_t i = 0; i < count; i++)
        to[i] = data[from + i] < 0xb0 ? data[from + i] : (uint16_t)(data[from + i] * 257);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (unsigned dialects = 0; dialects < 4; dialects += 3) {
        struct normal_form form;
        struct buffer valid = {0};
        normal_form_of(&(struct sql_input){read_units, data, size, dialects}, &form);
        utf8_append(&valid, bytes_of(form.text));
        if (form.size != strlen(form.text) || strchr(form.text, '\'') ||
            !bytes_equal(buffer_bytes(&valid), bytes_of(form.text)))
            abort();
        buffer_free(&valid);
    }
    return 0;
}
