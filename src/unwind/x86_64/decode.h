/* Splits x86-64 machine code into instructions (Intel SDM volume 2, chapter 2 and appendix A). It
 * finds every instruction's length, and operands only as far as following the stack needs. */
#ifndef IJEN_UNWIND_X86_64_DECODE_H
#define IJEN_UNWIND_X86_64_DECODE_H

#include "base/base.h"

enum x86_register {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    NO_REGISTER = 16
};

/* An opcode after the 0F escape has this added. Those of other maps are all OPCODE_OTHER. */
enum { OPCODE_0F = 0x100, OPCODE_OTHER = 0x200 };

struct instruction {
    uint16_t opcode;
    uint8_t length;
    bool wide;      /* Its operands are 64 bits. */
    bool in_memory; /* `base` is the base of an address, not the operand itself. */
    bool indexed;
    uint8_t reg;  /* The register operand, or in its low 3 bits more of the opcode. */
    uint8_t base; /* NO_REGISTER for an absolute or pc-relative address. */
    int32_t displacement;
    int32_t immediate; /* Also the distance of a jump. */
};

/* False when the bytes are no instruction that is known here. */
SIGNAL_SAFE MUST_CHECK bool x86_decode(uintptr_t pc, struct instruction *out);

#endif
