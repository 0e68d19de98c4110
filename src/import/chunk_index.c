/* input_add_chunks: finds the chunks of a JFR file by their headers, and finds its way again after
 * damage. */
#include "import/input.h"
#include "import/mapping.h"

enum { SEARCH_STEP_BYTES = 4 * 1024 * 1024, MAX_DAMAGED_START_BYTES = 128 * 1024 * 1024 };

/* The offset of the next chunk's valid header at or after `from`, or the size of the file. The last
 * copy of a header on the way is left in *flushed, unless that is NULL. */
static size_t find_header(struct bytes file, size_t from, struct jfr_header *flushed) {
    while (from < file.size) {
        struct bytes window = {file.data + from,
                               min_u64(file.size - from, SEARCH_STEP_BYTES + JFR_MAGIC_BYTES)};
        const uint8_t *found = memmem(window.data, window.size, JFR_MAGIC, JFR_MAGIC_BYTES);
        if (!found) {
            mapping_drop_pages(window);
            from += SEARCH_STEP_BYTES;
            continue;
        }
        struct jfr_header header;
        struct error ignored;
        from = (size_t)(found - file.data);
        bool is_valid = jfr_header_parse(file, from, &header, &ignored);
        if (is_valid && !jfr_header_is_copy(file, from))
            return from;
        if (is_valid && flushed)
            *flushed = header;
        from++;
    }
    return file.size;
}

/* A chunk that was cut off ends where the file does, or where another was appended to it. It then
 * lasts only until its last flush. */
static size_t find_end(struct bytes file, size_t at, struct jfr_header *header) {
    if (header->size <= file.size - at) {
        size_t claimed = at + header->size;
        if (claimed == file.size || jfr_has_magic(file, claimed))
            return claimed;
        file.size = claimed;
    }
    struct jfr_header flushed = *header;
    size_t end = find_header(file, at + JFR_HEADER_BYTES, &flushed);
    if (end - at < header->size && flushed.start_ns == header->start_ns)
        header->duration_ns = flushed.duration_ns;
    return end;
}

void input_add_chunks(struct recording *recording, const char *path, struct bytes file) {
    recording->files++;
    for (size_t previous = 0, at = 0, end; at < file.size; previous = at, at = end) {
        struct recording_chunk chunk = {.path = path, .file_offset = at, .file = recording->files};
        struct error cause;
        if (jfr_header_parse(file, at, &chunk.header, &cause)) {
            end = find_end(file, at, &chunk.header);
            chunk.bytes = (struct bytes){file.data + at, end - at};
            chunk.fingerprint = jfr_fingerprint(&chunk.header, chunk.bytes);
            ARRAY_PUSH(recording->chunks, chunk);
        } else {
            end = find_header(file, at + 1, NULL);
            if (at > 0 && end == file.size && !jfr_has_magic(file, at))
                error_at(&cause, ERR_TRUNCATED, at,
                         "the end is still being written, or was cut off or damaged");
            recording_lose(recording, path, end - at, &cause);
        }
        /* A page fault also maps the pages around it, in the chunk before. */
        mapping_drop_pages((struct bytes){file.data + previous, end - previous});
    }
}

bool input_has_later_chunk(struct bytes file) {
    file.size = min_u64(file.size, MAX_DAMAGED_START_BYTES);
    return find_header(file, 0, NULL) < file.size;
}
