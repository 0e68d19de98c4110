/* Reads an instruction in hexadecimal from each line, and prints the length that we decode, or 0.
 */
#include "unwind/x86_64/decode.h"

#include <stdio.h>
#include <stdlib.h>

int main(void) {
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        uint8_t code[64];
        memset(code, 0x90, sizeof code);
        char *at = line;
        for (size_t size = 0; size < sizeof code && *at != '\n'; size++)
            code[size] = (uint8_t)strtoul(at, &at, 16);
        struct instruction instruction;
        printf("%d\n", x86_decode((uintptr_t)code, &instruction) ? instruction.length : 0);
    }
    return 0;
}
