/* An allocator for LD_PRELOAD: the C library's, but that it marks each new block. */
#include <stddef.h>
#include <string.h>

void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *malloc(size_t size);

void *malloc(size_t size) {
    void *block = libc_malloc(size);
    return block ? memset(block, 0x5a, size < 100 ? size : 100) : NULL;
}
