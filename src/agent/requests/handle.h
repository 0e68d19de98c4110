/* What a request's handle is made of. Outside this folder, only handle_serial has any meaning. */
#ifndef IJEN_AGENT_REQUESTS_HANDLE_H
#define IJEN_AGENT_REQUESTS_HANDLE_H

#include "base/base.h"

/* From the lowest bit: the endpoint's number, or 0 if it was not known when the handle was made;
 * the slot; the serial number. With a serial number of 0 it stands for the endpoint alone. */
enum {
    HANDLE_ENDPOINT_BITS = 10,
    HANDLE_SLOT_BITS = 15,
    HANDLE_SERIAL_BITS = 36,
    HANDLE_SERIAL_SHIFT = HANDLE_ENDPOINT_BITS + HANDLE_SLOT_BITS,
};

#define HANDLE_MASK ((UINT64_C(1) << (HANDLE_SERIAL_SHIFT + HANDLE_SERIAL_BITS)) - 1)

static inline uint64_t handle_of(uint64_t serial, uint32_t slot, uint32_t endpoint) {
    return serial << HANDLE_SERIAL_SHIFT | (uint64_t)slot << HANDLE_ENDPOINT_BITS | endpoint;
}

/* The request's id in the recording. */
SIGNAL_SAFE static inline uint64_t handle_serial(uint64_t handle) {
    return (handle & HANDLE_MASK) >> HANDLE_SERIAL_SHIFT;
}

SIGNAL_SAFE static inline uint32_t handle_slot(uint64_t handle) {
    return (uint32_t)(handle >> HANDLE_ENDPOINT_BITS) & ((1U << HANDLE_SLOT_BITS) - 1);
}

static inline uint32_t handle_endpoint(uint64_t handle) {
    return (uint32_t)handle & ((1U << HANDLE_ENDPOINT_BITS) - 1);
}

#endif
