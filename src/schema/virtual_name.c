#include "schema/virtual_name.h"

#include <inttypes.h>

void virtual_name_append(struct buffer *out, const char *name, int64_t java_id) {
    if (name[0])
        buffer_printf(out, "%s", name);
    else if (java_id > 0)
        buffer_printf(out, "VirtualThread#%" PRId64, java_id);
    else
        buffer_printf(out, "VirtualThread#*");
}

void virtual_name_to_family(char *name) {
    for (const char *from = name; *from; name++) {
        size_t digits = strspn(from, "0123456789");
        *name = *from;
        if (digits > 0)
            *name = '*';
        from += digits > 0 ? digits : 1;
    }
    *name = 0;
}
