#include "unwind/x86_64/decode.h"

#include "os/peek.h"

/* What follows each opcode, sixteen opcodes a row:
 *   . nothing          m ModRM            p it is a prefix   ! it is invalid or an escape
 *   b 1 byte           B ModRM and 1 byte
 *   z 2 or 4 bytes     Z ModRM and 2 or 4 bytes
 *   w 2 bytes          e 3 bytes          d 4 bytes          q 8 bytes      v 2, 4 or 8 bytes */
/* clang-format off */
static const char ONE_BYTE[] =
    "mmmmbz!!mmmmbz!!" "mmmmbz!!mmmmbz!!" "mmmmbzp!mmmmbzp!" "mmmmbzp!mmmmbzp!"
    "!!!!!!!!!!!!!!!!" "................" "!!!mppppzZbB...." "bbbbbbbbbbbbbbbb"
    "BZ!Bmmmmmmmmmmmm" "..........!....." "qqqq....bz......" "bbbbbbbbvvvvvvvv"
    "BBw.!!BZe.w..b!." "mmmm!!!.mmmmmmmm" "bbbbbbbbdd!b...." "p.pp..mm......mm";
static const char AFTER_0F[] =
    "mmmm!.....!.!m.B" "mmmmmmmmmmmmmmmm" "mmmm!!!!mmmmmmmm" "......!.!!!!!!!!"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmmmmmmm"
    "dddddddddddddddd" "mmmmmmmmmmmmmmmm" "...mBm!!...mBmmm" "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
/* clang-format on */

enum { MAX_LENGTH = 15, REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { MAP_0F = 1, MAP_0F38 = 2, MAP_0F3A = 3 };

struct decoder {
    uintptr_t at;
    uint8_t rex;
    bool narrow; /* The operand-size prefix. */
};

static uint8_t next_byte(struct decoder *d) {
    return peek_u8(d->at++);
}

static int32_t next_signed(struct decoder *d, size_t size) {
    int32_t value = size == 1 ? (int8_t)peek_u8(d->at) : size == 4 ? peek_i32(d->at) : 0;
    d->at += size;
    return value;
}

static char form_in_map(unsigned map, uint8_t opcode) {
    if (map == MAP_0F)
        return AFTER_0F[opcode];
    return map == MAP_0F3A ? 'B' : 'm';
}

/* Reads the prefixes and the opcode, and returns the form of what follows. */
static char read_opcode(struct decoder *d, struct instruction *out) {
    uint8_t byte = next_byte(d);
    for (size_t i = 0; ONE_BYTE[byte] == 'p' && i < MAX_LENGTH; i++) {
        d->narrow |= byte == 0x66;
        byte = next_byte(d);
    }
    if ((byte & 0xf0) == 0x40) {
        d->rex = byte;
        byte = next_byte(d);
    }
    out->opcode = OPCODE_OTHER;
    if (byte == 0xc5 || byte == 0xc4 || byte == 0x62) { /* VEX in two or three bytes, and EVEX. */
        unsigned map = byte == 0xc5 ? MAP_0F : peek_u8(d->at) & 7U;
        d->at += byte == 0xc5 ? 1 : byte == 0xc4 ? 2 : 3;
        return map == 4 ? '!' : form_in_map(map, next_byte(d)); /* Map 4 is APX. */
    }
    if (byte != 0x0f) {
        out->opcode = byte;
        return ONE_BYTE[byte];
    }
    byte = next_byte(d);
    if (byte == 0x38 || byte == 0x3a)
        return form_in_map(byte == 0x38 ? MAP_0F38 : MAP_0F3A, next_byte(d));
    out->opcode = OPCODE_0F + byte;
    return AFTER_0F[byte];
}

static void read_operands(struct decoder *d, struct instruction *out) {
    uint8_t modrm = next_byte(d);
    unsigned mode = modrm >> 6U;
    unsigned base = modrm & 7U;
    out->reg = (uint8_t)((modrm >> 3U & 7U) | (d->rex & REX_R ? 8 : 0));
    out->in_memory = mode != 3;
    if (out->in_memory && base == RSP) {
        uint8_t sib = next_byte(d);
        out->indexed = (sib >> 3U & 7U) != RSP || d->rex & REX_X;
        base = sib & 7U;
    }
    if (mode == 0 && base == RBP) {
        out->base = NO_REGISTER;
        out->displacement = next_signed(d, 4);
    } else {
        out->base = (uint8_t)(base | (d->rex & REX_B ? 8 : 0));
        out->displacement = next_signed(d, mode == 1 ? 1 : mode == 2 ? 4 : 0);
    }
}

static size_t immediate_size(const struct decoder *d, char form) {
    size_t operand = d->narrow && !(d->rex & REX_W) ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
        return 4;
    case 'q':
        return 8;
    case 'z':
    case 'Z':
        return operand;
    case 'v':
        return d->rex & REX_W ? 8 : operand;
    default:
        return 0;
    }
}

bool x86_decode(uintptr_t pc, struct instruction *out) {
    struct decoder d = {.at = pc};
    *out = (struct instruction){0};
    char form = read_opcode(&d, out);
    if (form == '!' || form == 'p')
        return false;
    out->wide = d.rex & REX_W;
    if (form == 'm' || form == 'B' || form == 'Z')
        read_operands(&d, out);
    else
        out->reg = (uint8_t)((out->opcode & 7U) | (d.rex & REX_B ? 8 : 0));
    /* Of the groups F6 and F7, only TEST has an immediate. */
    if ((out->opcode == 0xf6 || out->opcode == 0xf7) && (out->reg & 7U) < 2)
        form = out->opcode == 0xf6 ? 'B' : 'Z';
    out->immediate = next_signed(&d, immediate_size(&d, form));
    out->length = (uint8_t)(d.at - pc);
    /* Two zero bytes are a valid ADD that no compiler emits: they are padding, or a failed read. */
    return out->length <= MAX_LENGTH && !(out->opcode == 0 && peek_u16(pc) == 0);
}
