#include "tools/arch/x86_64/instruction.h"

#include <string.h>

enum {
    LONGEST_INSTRUCTION = 15
};

/* What follows each opcode:
 *   .  nothing     m  ModRM        x  not valid       p  it is a prefix    r  it is REX
 *   b  1 byte      w  2 bytes      e  3 bytes         d  4 bytes           o  an address
 *   z  2 or 4      v  2, 4 or 8    B  ModRM and b     Z  ModRM and z
 *   g  ModRM, and for TEST an immediate               *  another opcode map */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzx*mmmmbzxxmmmmbzxx"
                                     "mmmmbzpxmmmmbzpxmmmmbzpxmmmmbzpx"
                                     "rrrrrrrrrrrrrrrr................"
                                     "xx*mppppzZbB....bbbbbbbbbbbbbbbb"
                                     "BZxBmmmmmmmmmmmm..........x....."
                                     "oooo....bz......bbbbbbbbvvvvvvvv"
                                     "BBw.**BZe.w..bx.mmmmxxx.mmmmmmmm"
                                     "bbbbbbbbddxb....p.pp..gg......mm";

static const char two_byte_forms[] = "mmmmx.....x.xm.Bmmmmmmmmmmmmmmmm"
                                     "mmmmxxxxmmmmmmmm......x.*x*xxxxx"
                                     "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmmBBBBmmm.mmmmmmmm"
                                     "ddddddddddddddddmmmmmmmmmmmmmmmm"
                                     "...mBmxx...mBmmmmmmmmmmmmmBmmmmm"
                                     "mmBmBBBm........mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm";

enum opcode_map {
    MAP_ONE_BYTE,
    MAP_TWO_BYTE,
    MAP_OTHER,
};

struct decoding {
    const uint8_t *at;
    uint8_t rex;
    bool short_operand;
    bool short_address;
    enum opcode_map map;
    uint8_t opcode;
    uint8_t reg; /* ModRM's register field */
    uint8_t rm;  /* the register operand, or the base of a plain memory operand */
    bool rm_is_register;
    int32_t displacement;
    int32_t immediate;
};

static int32_t read_signed(struct decoding *decoding, size_t size)
{
    int32_t value = 0;
    if (size == 1)
        value = (int32_t)(*decoding->at ^ 0x80) - 0x80;
    else if (size >= 4)
        memcpy(&value, decoding->at, sizeof value);
    decoding->at += size;
    return value;
}

/* After 0F, VEX or EVEX. */
static char read_escaped_opcode(struct decoding *decoding)
{
    uint8_t escape = decoding->opcode;
    unsigned map = 1;
    if (escape == 0xc4 || escape == 0x62)
        map = *decoding->at & (escape == 0x62 ? 7 : 31);
    else if (escape == 0x0f && two_byte_forms[*decoding->at] == '*')
        map = *decoding->at++ == 0x38 ? 2 : 3;
    decoding->at += escape == 0xc5 ? 1 : escape == 0xc4 ? 2 : escape == 0x62 ? 3 : 0;
    decoding->opcode = *decoding->at++;
    decoding->map = escape == 0x0f && map == 1 ? MAP_TWO_BYTE : MAP_OTHER;
    if (map == 1)
        return two_byte_forms[decoding->opcode];
    return (char)(map == 3 ? 'B' : map == 2 || map == 5 || map == 6 ? 'm' : 'x');
}

static char read_opcode(struct decoding *decoding)
{
    for (int count = 0; count < LONGEST_INSTRUCTION; count++) {
        uint8_t byte = decoding->opcode = *decoding->at++;
        char form = one_byte_forms[byte];
        if (form == '*')
            return read_escaped_opcode(decoding);
        if (form != 'p' && form != 'r')
            return form;
        decoding->rex = form == 'r' ? byte : 0;
        decoding->short_operand |= byte == 0x66;
        decoding->short_address |= byte == 0x67;
    }
    return 'x';
}

static void read_modrm(struct decoding *decoding)
{
    uint8_t modrm = *decoding->at++;
    unsigned mode = modrm >> 6;
    unsigned base = modrm & 7;
    bool is_plain = true;
    decoding->reg = (uint8_t)((modrm >> 3 & 7) | (decoding->rex & 4) << 1);
    decoding->rm_is_register = mode == 3;
    if (mode != 3 && base == 4) {
        uint8_t sib = *decoding->at++;
        base = sib & 7;
        is_plain = (sib >> 3 & 7) == 4 && !(decoding->rex & 2);
    }
    bool has_no_base = mode == 0 && base == 5;
    decoding->rm =
        is_plain && !has_no_base ? (uint8_t)(base | (decoding->rex & 1) << 3) : ENCODED_NONE;
    decoding->displacement = read_signed(decoding, mode == 1                  ? 1
                                                   : mode == 2 || has_no_base ? 4
                                                                              : 0);
}

static bool read_operands(struct decoding *decoding, char form)
{
    bool is_wide = decoding->rex & 8;
    size_t word = decoding->short_operand && !is_wide ? 2 : 4;
    size_t size = 0;
    if (form == 'm' || form == 'B' || form == 'Z' || form == 'g')
        read_modrm(decoding);
    switch (form) {
    case '.':
    case 'm': return true;
    case 'b':
    case 'B': size = 1; break;
    case 'w': size = 2; break;
    case 'e': size = 3; break;
    case 'd': size = 4; break;
    case 'z':
    case 'Z': size = word; break;
    case 'v': size = is_wide ? 8 : word; break;
    case 'o': size = decoding->short_address ? 4 : 8; break;
    case 'g': size = (decoding->reg & 7) > 1 ? 0 : decoding->opcode == 0xf6 ? 1 : word; break;
    default: return false;
    }
    decoding->immediate = read_signed(decoding, size);
    return true;
}

static void set_effect(struct x86_instruction *instruction, enum effect effect, uint8_t target,
                       uint8_t source, int32_t constant)
{
    instruction->effect = (uint8_t)effect;
    instruction->target = target;
    instruction->source = source;
    instruction->constant = constant;
}

static void set_copy(struct x86_instruction *instruction, const struct decoding *decoding,
                     uint8_t target, uint8_t source, int32_t constant)
{
    bool is_exact = (decoding->rex & 8) && source != ENCODED_NONE;
    set_effect(instruction, is_exact ? EFFECT_COPY : EFFECT_CLOBBER, target, source, constant);
}

static void classify_arithmetic(struct x86_instruction *instruction,
                                const struct decoding *decoding)
{
    enum {
        ADD = 0,
        SUBTRACT = 5,
        COMPARE = 7
    };
    unsigned operation = decoding->reg & 7;
    if (!decoding->rm_is_register || operation == COMPARE)
        return;
    int32_t constant =
        operation == ADD ? decoding->immediate : (int32_t)(0U - (uint32_t)decoding->immediate);
    set_copy(instruction, decoding, decoding->rm,
             operation == ADD || operation == SUBTRACT ? decoding->rm : ENCODED_NONE, constant);
}

static void classify_one_byte(struct x86_instruction *instruction, const struct decoding *decoding)
{
    uint8_t opcode = decoding->opcode;
    uint8_t in_opcode = (uint8_t)((opcode & 7) | (decoding->rex & 1) << 3);
    uint8_t rm_register = decoding->rm_is_register ? decoding->rm : ENCODED_NONE;
    unsigned extension = decoding->reg & 7;
    switch (opcode) {
    case 0x68:
    case 0x6a:
    case 0x9c: set_effect(instruction, EFFECT_PUSH, ENCODED_NONE, ENCODED_NONE, 0); return;
    case 0x8f:
    case 0x9d: set_effect(instruction, EFFECT_POP, ENCODED_NONE, ENCODED_NONE, 0); return;
    case 0x81:
    case 0x83: classify_arithmetic(instruction, decoding); return;
    case 0x89:
        if (decoding->rm_is_register)
            set_copy(instruction, decoding, decoding->rm, decoding->reg, 0);
        else if (decoding->rex & 8)
            set_effect(instruction, EFFECT_STORE, decoding->rm, decoding->reg,
                       decoding->displacement);
        return;
    case 0x8b: set_copy(instruction, decoding, decoding->reg, rm_register, 0); return;
    case 0x8d:
        set_copy(instruction, decoding, decoding->reg, decoding->rm, decoding->displacement);
        return;
    case 0x90: instruction->effect = decoding->rex & 1 ? EFFECT_NONE : EFFECT_PADDING; return;
    case 0xc9: instruction->effect = EFFECT_LEAVE; return;
    case 0xc2:
    case 0xc3: instruction->flow = FLOW_RETURN; return;
    case 0xcc:
    case 0xcf:
    case 0xf4: instruction->flow = FLOW_TRAP; return;
    case 0xe8: instruction->flow = FLOW_CALL; return;
    case 0xe9:
    case 0xeb: instruction->flow = FLOW_JUMP; return;
    case 0xff:
        if (extension == 6)
            set_effect(instruction, EFFECT_PUSH, ENCODED_NONE, rm_register, 0);
        instruction->flow = extension == 2   ? FLOW_CALL
                            : extension == 4 ? FLOW_INDIRECT_JUMP
                                             : FLOW_NEXT;
        return;
    default: break;
    }
    if (opcode >= 0x50 && opcode <= 0x5f)
        set_effect(instruction, opcode < 0x58 ? EFFECT_PUSH : EFFECT_POP, in_opcode, in_opcode, 0);
    else if ((opcode >= 0x70 && opcode <= 0x7f) || (opcode >= 0xe0 && opcode <= 0xe3))
        instruction->flow = FLOW_BRANCH;
    else if (opcode >= 0xb8 && opcode <= 0xbf)
        set_effect(instruction, EFFECT_CLOBBER, in_opcode, ENCODED_NONE, 0);
    else if (opcode < 0x38 && (opcode & 5) == 1) /* add, or, and, sub, xor and their kin */
        set_effect(instruction, EFFECT_CLOBBER, opcode & 2 ? decoding->reg : rm_register,
                   ENCODED_NONE, 0);
}

bool x86_decode(struct x86_instruction *instruction, const uint8_t *bytes, size_t size)
{
    /* Decoding reads ahead without checks; near the end of the code it does so in a copy. */
    uint8_t padded[48];
    if (size < sizeof padded) {
        memset(padded, 0, sizeof padded);
        bytes = memcpy(padded, bytes, size);
    }
    struct decoding decoding = {.at = bytes};
    if (!read_operands(&decoding, read_opcode(&decoding)))
        return false;
    size_t length = (size_t)(decoding.at - bytes);
    *instruction =
        (struct x86_instruction){.length = (uint8_t)length, .distance = decoding.immediate};
    if (decoding.map == MAP_ONE_BYTE)
        classify_one_byte(instruction, &decoding);
    else if (decoding.map == MAP_TWO_BYTE && (decoding.opcode & 0xf0) == 0x80)
        instruction->flow = FLOW_BRANCH;
    else if (decoding.map == MAP_TWO_BYTE && decoding.opcode == 0x0b)
        instruction->flow = FLOW_TRAP;
    else if (decoding.map == MAP_TWO_BYTE && decoding.opcode == 0x1f)
        instruction->effect = EFFECT_PADDING;
    return length <= size && length <= LONGEST_INSTRUCTION;
}
