#include "attach/perfdata.h"

/* In the machine's byte order, but for the magic. */
struct prologue {
    uint8_t magic[4];
    uint8_t byte_order, major_version, minor_version, accessible;
    uint32_t used;
    uint32_t overflow;
    uint64_t modified;
    uint32_t first_entry_offset;
    uint32_t entry_count;
};

struct entry {
    uint32_t size;
    uint32_t name_offset;
    uint32_t vector_length;
    uint8_t type, flags, units, variability;
    uint32_t data_offset;
};

static const char *text_within(struct bytes bytes) {
    return bytes.size > 0 && memchr(bytes.data, 0, bytes.size) ? (const char *)bytes.data : NULL;
}

static struct bytes find(struct bytes file, const char *name, uint8_t type) {
    struct prologue prologue;
    struct entry entry;
    if (file.size < sizeof prologue || memcmp(file.data, "\xca\xfe\xc0\xc0", 4) != 0)
        return (struct bytes){0};
    memcpy(&prologue, file.data, sizeof prologue);
    for (size_t at = prologue.first_entry_offset; at + sizeof entry <= file.size;
         at += entry.size) {
        const uint8_t *start = file.data + at;
        memcpy(&entry, start, sizeof entry);
        if (entry.size < sizeof entry || entry.size > file.size - at ||
            entry.name_offset >= entry.size || entry.data_offset > entry.size)
            break;
        const char *found =
            text_within((struct bytes){start + entry.name_offset, entry.size - entry.name_offset});
        if (found && entry.type == type && strcmp(found, name) == 0)
            return (struct bytes){start + entry.data_offset, entry.size - entry.data_offset};
    }
    return (struct bytes){0};
}

const char *perfdata_text(struct bytes file, const char *name) {
    return text_within(find(file, name, 'B'));
}

int64_t perfdata_number(struct bytes file, const char *name) {
    int64_t number = 0;
    struct bytes data = find(file, name, 'J');
    if (data.size >= sizeof number)
        memcpy(&number, data.data, sizeof number);
    return number;
}
