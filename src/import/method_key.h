/* Names a Method constant the way ijen shows it, as a key for model_intern_method_key. */
#ifndef IJEN_IMPORT_METHOD_KEY_H
#define IJEN_IMPORT_METHOD_KEY_H

#include "jfr/read/value.h"

struct method_namer {
    const struct jfr_field *holder, *name, *descriptor;
    bool signatures;
    struct buffer scratch;
};

struct method_namer method_namer_of(const struct jfr_type *method_type, bool signatures);
void method_namer_free(struct method_namer *namer);

void method_key_append(struct method_namer *namer, struct jfr_value method, struct buffer *key);

#endif
