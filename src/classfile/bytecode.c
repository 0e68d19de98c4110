#include "classfile/bytecode.h"

enum { BRIEF_BYTES = 200 };

/* By opcode, twenty to a line. 0 is for those whose length varies. */
static const char LENGTHS[] = "11111111111111112323"
                              "32222211111111111111"
                              "11111111111111222221"
                              "11111111111111111111"
                              "11111111111111111111"
                              "11111111111111111111"
                              "11111111111131111111"
                              "11111111111113333333"
                              "33333333320011111133"
                              "33333553231133110433"
                              "55";

static int32_t read_i32(const uint8_t *at) {
    return (int32_t)((uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3]);
}

/* 0 when it is damaged. */
static uint64_t switch_size(struct bytecode *instruction, size_t left) {
    bool is_table = instruction->opcode == OP_TABLESWITCH;
    uint32_t header = 1 + switch_padding(instruction->at) + (is_table ? 12 : 8);
    if (header > left)
        return 0;
    const uint8_t *end = instruction->data + header;
    int64_t cases = read_i32(end - 4);
    if (is_table)
        cases = cases - read_i32(end - 8) + 1;
    instruction->target_count = (uint32_t)cases + 1;
    return cases < 0 ? 0 : header + (uint64_t)cases * (is_table ? 4 : 8);
}

bool bytecode_read(struct bytes code, uint32_t at, struct bytecode *out) {
    if (at >= code.size || code.data[at] > OP_JSR_W)
        return false;
    struct bytecode read = {.data = code.data + at, .at = at, .opcode = code.data[at]};
    size_t left = code.size - at;
    uint64_t size = (uint64_t)(LENGTHS[read.opcode] - '0');
    if (opcode_is_switch(read.opcode))
        size = switch_size(&read, left);
    else if (read.opcode == OP_WIDE)
        size = left > 1 && read.data[1] == OP_IINC ? 6 : 4;
    else
        read.target_count = opcode_is_short_jump(read.opcode) || read.opcode >= OP_GOTO_W;
    if (size == 0 || size > left)
        return false;
    read.size = (uint32_t)size;
    *out = read;
    return true;
}

uint32_t bytecode_target_field(const struct bytecode *instruction, uint32_t number) {
    if (!opcode_is_switch(instruction->opcode))
        return 1;
    uint32_t table = 1 + switch_padding(instruction->at);
    if (number == 0)
        return table;
    return table + (instruction->opcode == OP_TABLESWITCH ? 8 + 4 * number : 4 + 8 * number);
}

int64_t bytecode_target(const struct bytecode *instruction, uint32_t number) {
    if (opcode_is_short_jump(instruction->opcode))
        return (int64_t)instruction->at + (int16_t)bytecode_operand(instruction);
    return (int64_t)instruction->at +
           read_i32(instruction->data + bytecode_target_field(instruction, number));
}

bool bytecode_falls_through(const struct bytecode *instruction) {
    uint8_t opcode = instruction->opcode == OP_WIDE ? instruction->data[1] : instruction->opcode;
    return opcode != OP_GOTO && opcode != OP_GOTO_W && opcode != OP_RET && opcode != OP_ATHROW &&
           !opcode_is_switch(opcode) && !opcode_returns(opcode);
}

/* With UINT32_MAX, around any. */
struct code_span bytecode_loop_around(struct bytes code, uint32_t around) {
    struct code_span loop = {0};
    struct bytecode instruction;
    for (uint32_t at = 0; bytecode_read(code, at, &instruction); at += instruction.size) {
        for (uint32_t i = 0; i < instruction.target_count; i++) {
            int64_t target = bytecode_target(&instruction, i);
            if (target < 0 || target > at ||
                (around != UINT32_MAX && (around < target || around > at)))
                continue;
            if (loop.end == 0 || at + instruction.size - target < loop.end - loop.start)
                loop = (struct code_span){(uint32_t)target, at + instruction.size};
        }
    }
    return loop;
}

bool bytecode_has_loop(struct bytes code) {
    return bytecode_loop_around(code, UINT32_MAX).end > 0;
}

bool bytecode_is_brief(struct bytes code) {
    if (code.size > BRIEF_BYTES || bytecode_has_loop(code))
        return false;
    struct bytecode instruction;
    for (uint32_t at = 0; bytecode_read(code, at, &instruction); at += instruction.size) {
        uint8_t opcode = instruction.opcode;
        if ((opcode >= OP_INVOKEVIRTUAL && opcode <= OP_ANEWARRAY) || opcode == OP_MONITORENTER ||
            opcode == OP_MULTIANEWARRAY)
            return false;
    }
    return true;
}
