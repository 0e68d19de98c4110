/* Compressed files and archives. */
#include "exercise.h"
#include "import/unpack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = {data, size};
    return exercise(input, unpack_recognises(input));
}
