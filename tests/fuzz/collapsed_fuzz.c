/* Collapsed stacks. */
#include "exercise.h"
#include "import/converter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = {data, size};
    return exercise(input, size > 0 && converter_collapsed.recognises(input));
}
