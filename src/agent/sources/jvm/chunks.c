#include "agent/sources/jvm/chunks.h"

#include "jfr/write/encode.h"
#include "os/file.h"

#include <endian.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

/* From format 2.1 a byte of the header counts the flushes (jfrChunkWriter.cpp). */
enum { SIZE_AT = 8, METADATA_AT = 24, STATE_AT = 64, STATE_FINISHED = 0, STATE_UPDATING = 0xff };
enum { MAX_FILES = 32 };

struct chunk_file {
    int fd;
    size_t read_bytes;
    bool is_finished;
};

static struct {
    pthread_mutex_t lock;
    struct chunk_file files[MAX_FILES];
    size_t added, removed;
    struct jfr_clock first, last;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct chunk_file *newest(void) {
    struct chunk_file *file = &queue.files[(queue.added - 1) % MAX_FILES];
    return queue.added > queue.removed && !file->is_finished ? file : NULL;
}

bool chunks_add(int fd) {
    pthread_mutex_lock(&queue.lock);
    if (newest())
        newest()->is_finished = true;
    bool has_room = queue.added - queue.removed < MAX_FILES;
    if (fd >= 0 && has_room)
        queue.files[queue.added++ % MAX_FILES] = (struct chunk_file){fd};
    else
        file_close(&fd);
    pthread_mutex_unlock(&queue.lock);
    return has_room;
}

/* False until the chunk has been flushed or finished, and while its header is being changed. */
static bool read_header(int fd, struct jfr_header *header, uint8_t *state) {
    uint8_t bytes[JFR_HEADER_BYTES];
    uint8_t again[JFR_HEADER_BYTES];
    struct error unused;
    if (pread(fd, bytes, sizeof bytes, 0) != sizeof bytes ||
        pread(fd, again, sizeof again, 0) != sizeof again ||
        memcmp(bytes, again, sizeof bytes) != 0)
        return false;
    *state = bytes[STATE_AT];
    return *state != STATE_UPDATING &&
           jfr_header_parse((struct bytes){bytes, sizeof bytes}, 0, header, &unused) &&
           header->metadata_offset != 0 && header->size <= file_size(fd);
}

bool chunks_newest_is_finished(void) {
    struct jfr_header header;
    uint8_t state;
    pthread_mutex_lock(&queue.lock);
    bool is_finished =
        !newest() || (read_header(newest()->fd, &header, &state) && state == STATE_FINISHED);
    pthread_mutex_unlock(&queue.lock);
    return is_finished;
}

uint64_t chunks_newest_size(void) {
    pthread_mutex_lock(&queue.lock);
    uint64_t size = newest() ? file_size(newest()->fd) : 0;
    pthread_mutex_unlock(&queue.lock);
    return size;
}

static bool write_number(int fd, uint64_t number, off_t at) {
    number = htobe64(number);
    return pwrite(fd, &number, sizeof number, at) == sizeof number;
}

void chunks_replace_metadata(struct bytes description) {
    struct buffer event = {0};
    size_t start = jfr_event_begin(&event, JFR_METADATA_ID);
    buffer_append(&event, "\0\0\0", 3); /* Time, duration and id. */
    buffer_append(&event, description.data, description.size);
    jfr_event_end(&event, start);
    struct jfr_header header;
    uint8_t state;
    pthread_mutex_lock(&queue.lock);
    int fd = newest() ? newest()->fd : -1;
    if (!event.failed && read_header(fd, &header, &state) && state == STATE_FINISHED &&
        pwrite(fd, event.data, event.size, (off_t)header.size) == (ssize_t)event.size &&
        write_number(fd, header.size + event.size, SIZE_AT))
        write_number(fd, header.size, METADATA_AT);
    pthread_mutex_unlock(&queue.lock);
    buffer_free(&event);
}

void chunks_note_time(int64_t ticks, int64_t ns) {
    pthread_mutex_lock(&queue.lock);
    queue.last = (struct jfr_clock){ticks, ns};
    if (queue.first.ns == 0)
        queue.first = queue.last;
    pthread_mutex_unlock(&queue.lock);
}

/* The JDK's ticks are CLOCK_MONOTONIC from another start, or else the processor's counter, whose
 * rate it only estimates. */
static struct jfr_clock clock_for(const struct jfr_header *header) {
    if (header->ticks_per_second == NS_PER_S)
        return (struct jfr_clock){queue.first.ticks, queue.first.ns, 1};
    struct jfr_clock clock = queue.last;
    int64_t span_ns = clock.ns - queue.first.ns;
    clock.ns_per_tick = span_ns > 50 * NS_PER_MS && clock.ticks > queue.first.ticks
                            ? (double)span_ns / (double)(clock.ticks - queue.first.ticks)
                            : 1e9 / (double)header->ticks_per_second;
    return clock;
}

void chunks_read(void (*visit)(void *context, const struct chunk_part *part), void *context) {
    for (bool is_finished = true; is_finished;) {
        struct chunk_part part;
        uint8_t state;
        pthread_mutex_lock(&queue.lock);
        struct chunk_file *file = &queue.files[queue.removed % MAX_FILES];
        bool is_there = queue.added > queue.removed;
        is_finished = is_there && file->is_finished;
        /* A chunk that says it is finished waits until that is confirmed: JDK 8 and 11 fill their
         * header in piece by piece, and the metadata may yet be replaced. */
        bool has_news = is_there && read_header(file->fd, &part.header, &state) &&
                        (is_finished || state != STATE_FINISHED) &&
                        part.header.size > file->read_bytes;
        if (has_news)
            part.clock = clock_for(&part.header);
        pthread_mutex_unlock(&queue.lock);

        void *mapped = has_news ? mmap(NULL, part.header.size, PROT_READ, MAP_SHARED, file->fd, 0)
                                : MAP_FAILED;
        if (mapped != MAP_FAILED) {
            part.bytes = (struct bytes){mapped, part.header.size};
            part.read_bytes = file->read_bytes;
            file->read_bytes = part.header.size;
            visit(context, &part);
            munmap(mapped, part.header.size);
        }
        if (is_finished) {
            pthread_mutex_lock(&queue.lock);
            file_close(&file->fd);
            queue.removed++;
            pthread_mutex_unlock(&queue.lock);
        }
    }
}

void chunks_clear(void) {
    pthread_mutex_lock(&queue.lock);
    for (; queue.removed < queue.added; queue.removed++)
        file_close(&queue.files[queue.removed % MAX_FILES].fd);
    queue.first = queue.last = (struct jfr_clock){0};
    pthread_mutex_unlock(&queue.lock);
}
