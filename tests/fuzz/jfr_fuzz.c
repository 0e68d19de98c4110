/* JFR formats 1 and 2. */
#include "exercise.h"
#include "import/converter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes input = {data, size};
    return exercise(input, jfr_has_magic(input, 0) && !converter_legacy_jfr.recognises(input));
}
