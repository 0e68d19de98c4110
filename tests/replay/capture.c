/* Linked into a copy of the agent whose reads go through peek_hook. It walks each sample once more,
 * knowing nothing, and saves what that read in the file `capture`. */
#include "capture.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

uint64_t peek_hook(uintptr_t address, size_t size);
void real_walk(const struct walk_world *world, const struct registers *registers,
               struct walk_thread thread, struct stack *stack) __asm__("__real_walk_stack");
void wrapped_walk(const struct walk_world *world, const struct registers *registers,
                  struct walk_thread thread, struct stack *stack) __asm__("__wrap_walk_stack");

static _Atomic pthread_t capturer;
static struct capture_read reads[CAPTURE_MAX_READS];
static uint32_t read_count;

uint64_t peek_hook(uintptr_t address, size_t size) {
    uint64_t value = size == 8   ? peek_word(address)
                     : size == 4 ? peek_u32(address)
                     : size == 2 ? peek_u16(address)
                                 : peek_u8(address);
    if (capturer == pthread_self() && read_count < CAPTURE_MAX_READS)
        reads[read_count++] = (struct capture_read){address, value, size};
    return value;
}

static void capture(const struct walk_world *world, const struct registers *registers,
                    struct walk_thread thread) {
    static uint32_t ids[CAPTURE_MAX_IDS];
    static struct walk_scratch scratch;
    static int fd;
    struct error err;
    struct stack stack = {sites_create(&err), &scratch, ids, 0, CAPTURE_MAX_IDS};
    if (!fd) {
        fd = open("capture", O_WRONLY | O_CREAT | O_TRUNC, 0600);
        lseek(fd, sizeof *world, SEEK_SET);
    }
    read_count = 0;
    uint32_t stub_count = world->stub_count;
    real_walk(world, registers, thread, &stack);
    sites_destroy(stack.sites);
    struct capture_walk walk = {*registers, thread, stub_count, stack.end, stack.count, read_count};
    struct iovec parts[] = {{&walk, sizeof walk},
                            {ids, stack.count * sizeof *ids},
                            {reads, read_count * sizeof *reads}};
    if (pwrite(fd, world, sizeof *world, 0) < 0 || writev(fd, parts, COUNT_OF(parts)) < 0)
        abort();
}

void wrapped_walk(const struct walk_world *world, const struct registers *registers,
                  struct walk_thread thread, struct stack *stack) {
    pthread_t nobody = 0;
    if (atomic_compare_exchange_strong(&capturer, &nobody, pthread_self())) {
        capture(world, registers, thread);
        capturer = 0;
    }
    real_walk(world, registers, thread, stack);
}
