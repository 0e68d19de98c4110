/* HotSpot's variable-length integers, as in line tables and debug information
 * (code/compressedStream.hpp, utilities/unsigned5.hpp). */
#ifndef IJEN_HOTSPOT_NUMBERS_H
#define IJEN_HOTSPOT_NUMBERS_H

#include "hotspot/layout.h"

/* Reads one at *at and moves past it. */
SIGNAL_SAFE static inline uint32_t hotspot_read_unsigned(const struct hotspot_layout *vm,
                                                         uintptr_t *at) {
    /* From JDK 20 the encoding keeps clear of zero bytes (JDK-8292758). */
    uint32_t excluded = vm->major_version >= 20;
    uint32_t sum = 0;
    for (unsigned shift = 0; shift <= 24; shift += 6) {
        uint32_t byte = peek_u8((*at)++);
        sum += (byte - excluded) << shift;
        if (byte < 192)
            break;
    }
    return sum;
}

/* The result is two's complement. */
SIGNAL_SAFE static inline uint32_t hotspot_read_signed(const struct hotspot_layout *vm,
                                                       uintptr_t *at) {
    uint32_t folded = hotspot_read_unsigned(vm, at);
    return folded >> 1 ^ (0 - (folded & 1));
}

#endif
