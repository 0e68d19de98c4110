/* What every fuzz target of the reader does with its input. */
#ifndef IJEN_TESTS_FUZZ_EXERCISE_H
#define IJEN_TESTS_FUZZ_EXERCISE_H

#include "base/base.h"

#include <sys/types.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Opens the bytes as a file and asks it questions, as the commands do. If `is_for_target` is false
 * it does nothing, and tells libFuzzer not to keep the input. */
int exercise(struct bytes input, bool is_for_target);

/* mk/fuzz.mk puts these in place of the system's: on the heap, AddressSanitizer sees a read past
 * the end of a file, which in a mapping it would not. */
void *fuzz_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset);
int fuzz_munmap(void *address, size_t size);
int fuzz_madvise(void *address, size_t size, int advice);

#endif
