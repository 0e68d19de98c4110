/* The instructions of a method (JVMS chapter 6): how long each is, and where it may go next. */
#ifndef IJEN_CLASSFILE_BYTECODE_H
#define IJEN_CLASSFILE_BYTECODE_H

#include "base/base.h"

/* Those that come in five kinds are named for the first: int, long, float, double, reference. */
enum opcode {
    OP_NOP = 0,
    OP_ACONST_NULL = 1,
    OP_ICONST_0 = 3,
    OP_LCONST_0 = 9,
    OP_FCONST_0 = 11,
    OP_DCONST_0 = 14,
    OP_SIPUSH = 17,
    OP_LDC_W = 19,
    OP_LOAD = 21,
    OP_LOAD_0 = 26,
    OP_STORE = 54,
    OP_ASTORE = 58,
    OP_STORE_0 = 59,
    OP_ASTORE_0 = 75,
    OP_IINC = 132,
    OP_IFEQ = 153,
    OP_GOTO = 167,
    OP_JSR = 168,
    OP_RET = 169,
    OP_TABLESWITCH = 170,
    OP_LOOKUPSWITCH = 171,
    OP_IRETURN = 172,
    OP_RETURN = 177,
    OP_INVOKEVIRTUAL = 182,
    OP_INVOKESPECIAL = 183,
    OP_INVOKESTATIC = 184,
    OP_INVOKEINTERFACE = 185,
    OP_INVOKEDYNAMIC = 186,
    OP_NEW = 187,
    OP_NEWARRAY = 188,
    OP_ANEWARRAY = 189,
    OP_ATHROW = 191,
    OP_MONITORENTER = 194,
    OP_WIDE = 196,
    OP_MULTIANEWARRAY = 197,
    OP_IFNULL = 198,
    OP_IFNONNULL = 199,
    OP_GOTO_W = 200,
    OP_JSR_W = 201,
};

struct bytecode {
    const uint8_t *data;
    uint32_t at;
    uint32_t size;
    uint8_t opcode;
    uint32_t target_count; /* A switch's default comes first. */
};

/* False at the end of the code, and for an instruction that is unknown or cut short. */
MUST_CHECK bool bytecode_read(struct bytes code, uint32_t at, struct bytecode *out);

/* Where in the instruction the distance to a target is kept. */
uint32_t bytecode_target_field(const struct bytecode *instruction, uint32_t number);

/* It may lie outside the code. */
int64_t bytecode_target(const struct bytecode *instruction, uint32_t number);

bool bytecode_falls_through(const struct bytecode *instruction);

/* The two bytes after the opcode: for a call, its index in the constant pool. */
static inline uint16_t bytecode_operand(const struct bytecode *instruction) {
    return (uint16_t)(instruction->data[1] << 8 | instruction->data[2]);
}

static inline bool opcode_returns(uint8_t opcode) {
    return opcode >= OP_IRETURN && opcode <= OP_RETURN;
}

static inline bool opcode_is_switch(uint8_t opcode) {
    return opcode == OP_TABLESWITCH || opcode == OP_LOOKUPSWITCH;
}

static inline bool opcode_is_short_jump(uint8_t opcode) {
    return (opcode >= OP_IFEQ && opcode <= OP_JSR) || opcode == OP_IFNULL || opcode == OP_IFNONNULL;
}

/* The bytes between a switch's opcode and its table. */
static inline uint32_t switch_padding(uint32_t at) {
    return 3 - at % 4;
}

/* The instructions from `start` up to `end`. */
struct code_span {
    uint32_t start, end;
};

/* The shortest loop around an instruction. Empty when there is none. */
struct code_span bytecode_loop_around(struct bytes code, uint32_t around);

bool bytecode_has_loop(struct bytes code);

/* Whether it runs for a few nanoseconds at most: it is short, and neither calls, loops, locks nor
 * makes an array. */
bool bytecode_is_brief(struct bytes code);

#endif
