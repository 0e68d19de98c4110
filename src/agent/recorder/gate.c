#include "agent/recorder/gate.h"

#include "os/clock.h"

#include <sys/mman.h>

struct gate_door *_Atomic gate_doors;

bool gate_open(struct error *err) {
    if (!gate_doors) {
        size_t size = GATE_DOORS * sizeof(struct gate_door);
        void *doors = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (doors == MAP_FAILED)
            return error_errno(err, "no memory for a recording");
        /* Before Linux 4.14 a child keeps it open, and fills its copy of the lanes for nobody. */
        madvise(doors, size, MADV_WIPEONFORK);
        gate_doors = doors;
    }
    for (size_t i = 0; i < GATE_DOORS; i++)
        atomic_fetch_or(&gate_doors[i].state, GATE_OPEN);
    return true;
}

void gate_close(void) {
    for (size_t i = 0; gate_doors && i < GATE_DOORS; i++)
        atomic_fetch_and(&gate_doors[i].state, ~(uint32_t)GATE_OPEN);
    for (size_t i = 0; gate_doors && i < GATE_DOORS; i++) {
        while (gate_doors[i].state != 0)
            clock_sleep_ns(100 * NS_PER_US);
    }
}
