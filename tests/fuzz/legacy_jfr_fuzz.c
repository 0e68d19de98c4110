/* JFR format 0.9. */
#include "exercise.h"
#include "import/converter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = {data, size};
    return exercise(input, converter_legacy_jfr.recognises(input));
}
