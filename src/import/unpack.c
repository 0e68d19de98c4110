#include "import/unpack.h"

#include "import/mapping.h"

#include <archive.h>
#include <archive_entry.h>
#define ZLIB_CONST
#include <zlib.h>

enum { MAX_DEPTH = 4, MAX_ENTRIES = 20000, BLOCK_BYTES = 64 * 1024, STEP_BYTES = 4 * 1024 * 1024 };

static const struct {
    size_t offset;
    const char *magic;
} KINDS[] = {
    {0, "\x1f\x8b"},         /* gzip */
    {0, "\x28\xb5\x2f\xfd"}, /* zstd */
    {1, "\x2a\x4d\x18"},     /* zstd or lz4, after a frame that is to be skipped */
    {0, "\x04\x22\x4d\x18"}, /* lz4 */
    {0, "\x02\x21\x4c\x18"}, /* lz4's older frame */
    {0, "PK\x03\x04"},       /* zip */
    {0, "PK\x05\x06"},       /* zip, empty */
};

struct unpacker {
    const struct unpack_job *job;
    bool is_outermost;
    uint64_t read, dropped; /* Of job->file. */
    FILE *spool;
};

static bool has_at(struct bytes file, size_t offset, const char *magic, size_t size) {
    return file.size >= offset + size && memcmp(file.data + offset, magic, size) == 0;
}

static bool is_gzip(struct bytes file) {
    return has_at(file, 0, KINDS[0].magic, 2);
}

bool unpack_recognises(struct bytes file) {
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (has_at(file, KINDS[i].offset, KINDS[i].magic, strlen(KINDS[i].magic)))
            return true;
    }
    return has_at(file, 257, "ustar\0", 6) || has_at(file, 257, "ustar  \0", 8);
}

static bool write_block(struct unpacker *unpacker, const void *block, size_t size,
                        struct error *err) {
    const struct unpack_job *job = unpacker->job;
    struct unpack_budget *budget = job->budget;
    unpacker->read = min_u64(unpacker->read, job->file.size);
    if (unpacker->is_outermost)
        budget->packed = max_u64(budget->packed, unpacker->read);
    budget->unpacked += size;
    if (budget->unpacked > UNPACK_FREE_BYTES &&
        budget->unpacked / UNPACK_MAX_RATIO > budget->packed)
        return error_at(err, ERR_LIMIT, unpacker->read,
                        "it unpacks to over %d times its size, as a compression bomb does; if you "
                        "trust it, unpack it first",
                        UNPACK_MAX_RATIO);
    if (unpacker->read > unpacker->dropped + STEP_BYTES) {
        mapping_drop_pages(job->file);
        recording_report(job->recording, "unpacking", unpacker->read, job->file.size);
        unpacker->dropped = unpacker->read;
    }
    return fwrite(block, 1, size, unpacker->spool) == size || mapping_refuse_spool(err);
}

/* Hands on what was written to the spool, and closes it. `damage` is NULL when all of it came. */
static bool finish_entry(struct unpacker *unpacker, const char *name, const char *damage,
                         struct error *err) {
    const struct unpack_job *job = unpacker->job;
    struct bytes content;
    struct error cause;
    if (!mapping_add_spool(job->recording, unpacker->spool, &content, err))
        return false;
    if (!damage)
        return job->take(job, name, content, err);
    error_at(&cause, ERR_TRUNCATED, unpacker->read, "the compressed data is cut off or damaged: %s",
             damage);
    recording_lose(job->recording, job->path, job->file.size - unpacker->read, &cause);
    /* What little came may be of no known kind. The damage is then the better explanation. */
    return content.size == 0 || job->take(job, name, content, err) || err->kind == ERR_FORMAT;
}

/* libarchive's gzip checks no checksum, and drops its last block when the data is cut off. */
static bool unpack_gzip(struct unpacker *unpacker, struct error *err) {
    enum { GZIP_WINDOW = MAX_WBITS + 16 };
    struct bytes file = unpacker->job->file;
    z_stream stream = {.next_in = file.data};
    if (!(unpacker->spool = mapping_spool(err)))
        return false;
    memory_require(inflateInit2(&stream, GZIP_WINDOW) == Z_OK);
    uint8_t *block = memory_zeroed(BLOCK_BYTES, 1);
    int status = Z_OK;
    bool ok = true;
    while (ok && status == Z_OK) {
        stream.avail_in = (uInt)min_u64(file.size - unpacker->read, STEP_BYTES);
        stream.next_out = block;
        stream.avail_out = BLOCK_BYTES;
        status = inflate(&stream, Z_NO_FLUSH);
        unpacker->read = (uint64_t)(stream.next_in - file.data);
        ok = write_block(unpacker, block, BLOCK_BYTES - stream.avail_out, err);
        if (status == Z_STREAM_END &&
            is_gzip((struct bytes){stream.next_in, file.size - unpacker->read}))
            status = inflateReset(&stream);
    }
    const char *damage = status == Z_STREAM_END ? NULL : stream.msg ? stream.msg : "it ends early";
    inflateEnd(&stream);
    free(block);
    if (!ok)
        fclose(unpacker->spool);
    return ok && finish_entry(unpacker, NULL, damage, err);
}

static const char *damage_of(struct archive *archive) {
    const char *text = archive_error_string(archive);
    return text ? text : "it ends early";
}

static bool unpack_entry(struct unpacker *unpacker, struct archive *archive, const char *name,
                         bool *is_damaged, struct error *err) {
    if (!(unpacker->spool = mapping_spool(err)))
        return false;
    uint8_t *block = memory_zeroed(BLOCK_BYTES, 1);
    bool ok = true;
    la_ssize_t size;
    while (ok && (size = archive_read_data(archive, block, BLOCK_BYTES)) > 0) {
        unpacker->read = (uint64_t)archive_filter_bytes(archive, -1);
        ok = write_block(unpacker, block, (size_t)size, err);
    }
    free(block);
    *is_damaged = size < 0;
    if (!ok)
        fclose(unpacker->spool);
    return ok && finish_entry(unpacker, name, *is_damaged ? damage_of(archive) : NULL, err);
}

static bool unpack_entries(struct unpacker *unpacker, struct archive *archive, struct error *err) {
    const struct unpack_job *job = unpacker->job;
    struct archive_entry *entry;
    bool is_damaged = false;
    int status = archive_read_open_memory(archive, job->file.data, job->file.size);
    for (int count = 0; status >= ARCHIVE_WARN; count++) {
        status = archive_read_next_header(archive, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (count == MAX_ENTRIES)
            return error_set(err, ERR_LIMIT, "it holds over %d files; unpack it first",
                             MAX_ENTRIES);
        if (status < ARCHIVE_WARN || archive_entry_filetype(entry) != AE_IFREG)
            continue;
        const char *name = archive_entry_pathname(entry);
        bool is_archive = archive_format(archive) != ARCHIVE_FORMAT_RAW;
        if (!unpack_entry(unpacker, archive, is_archive ? (name ? name : "?") : NULL, &is_damaged,
                          err))
            return false;
    }
    struct error cause;
    error_at(&cause, ERR_TRUNCATED, unpacker->read, "the compressed data is cut off or damaged: %s",
             damage_of(archive));
    if (!is_damaged)
        recording_lose(job->recording, job->path, job->file.size - unpacker->read, &cause);
    return true;
}

static bool unpack_archive(struct unpacker *unpacker, struct error *err) {
    struct archive *archive = archive_read_new();
    memory_require(archive != NULL);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_format_zip(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_raw(archive);
    bool ok = unpack_entries(unpacker, archive, err);
    archive_read_free(archive);
    return ok;
}

bool unpack(const struct unpack_job *job, struct error *err) {
    struct unpacker unpacker = {job, job->budget->depth == 0};
    if (job->budget->depth == MAX_DEPTH)
        return error_set(err, ERR_LIMIT, "it is packed over %d times; unpack it first", MAX_DEPTH);
    job->budget->depth++;
    bool ok = is_gzip(job->file) ? unpack_gzip(&unpacker, err) : unpack_archive(&unpacker, err);
    job->budget->depth--;
    mapping_drop_pages(job->file);
    recording_report(job->recording, "unpacking", job->file.size, job->file.size);
    return ok;
}
