/* The groups are those of "A64 instruction set encoding" in the Arm Architecture Reference Manual.
 */
#include "tools/arch/aarch64/instruction.h"

static bool is(uint32_t word, uint32_t mask, uint32_t value)
{
    return (word & mask) == value;
}

static bool bit(uint32_t word, unsigned number)
{
    return word >> number & 1;
}

/* Number 31 means one or the other, as the instruction has it. */
static uint8_t register_or_stack(uint32_t word, unsigned lowest)
{
    return (uint8_t)a64_bits(word, lowest, 5);
}

static uint8_t register_or_zero(uint32_t word, unsigned lowest)
{
    uint8_t number = register_or_stack(word, lowest);
    return number == A64_STACK ? A64_NONE : number;
}

static void writes(struct a64_instruction *instruction, enum a64_effect effect, uint8_t first)
{
    instruction->effect = first == A64_NONE ? A64_NOTHING : (uint8_t)effect;
    instruction->first = first;
}

/* A run of ones, rotated within an element that is then repeated. */
static uint64_t bit_pattern(uint32_t word)
{
    unsigned size = 64;
    for (unsigned mark = a64_bits(word, 22, 1) << 6 | (~word >> 10 & 63); size > 2 && mark < size;)
        size /= 2;
    unsigned rotation = a64_bits(word, 16, 6) % size;
    uint64_t ones = UINT64_MAX >> (63 - a64_bits(word, 10, 6) % size);
    uint64_t pattern = rotation ? ones >> rotation | ones << (size - rotation) : ones;
    for (pattern &= UINT64_MAX >> (64 - size); size < 64; size *= 2)
        pattern |= pattern << size;
    return pattern;
}

static void decode_with_immediate(struct a64_instruction *instruction, uint32_t word)
{
    uint64_t width = bit(word, 31) ? UINT64_MAX : UINT32_MAX;
    unsigned operation = a64_bits(word, 29, 2);
    writes(instruction, A64_CLOBBER, register_or_zero(word, 0));
    if (is(word, 0x1f800000, 0x11000000)) { /* add, sub */
        int64_t amount = (int64_t)a64_bits(word, 10, 12) << (bit(word, 22) ? 12 : 0);
        writes(instruction, bit(word, 31) ? A64_COPY : A64_CLOBBER,
               bit(word, 29) ? instruction->first : register_or_stack(word, 0));
        instruction->base = register_or_stack(word, 5);
        instruction->constant = bit(word, 30) ? -amount : amount;
    } else if (is(word, 0x1f800000, 0x12000000) && operation != 3) { /* and, orr, eor */
        bool is_move = operation == 1 && register_or_zero(word, 5) == A64_NONE;
        writes(instruction, is_move ? A64_SET : A64_CLOBBER, register_or_stack(word, 0));
        instruction->constant = (int64_t)(bit_pattern(word) & width);
    } else if (is(word, 0x1f800000, 0x12800000)) { /* movn, movz, movk */
        uint64_t part = a64_bits(word, 5, 16);
        instruction->shift = (uint8_t)(16 * a64_bits(word, 21, 2));
        uint64_t placed = part << instruction->shift;
        writes(instruction, operation == 3 ? A64_INSERT : A64_SET, instruction->first);
        instruction->constant =
            (int64_t)(operation == 3 ? part : (operation == 0 ? ~placed : placed) & width);
    }
}

static void decode_with_registers(struct a64_instruction *instruction, uint32_t word)
{
    enum a64_effect sum = bit(word, 30) ? A64_SUBTRACT : A64_ADD;
    uint8_t target = register_or_zero(word, 0);
    /* Conditional comparisons have no target, and a signed pointer still names its place. */
    if (is(word, 0x1fe00000, 0x1a400000) || is(word, 0xffff0000, 0xdac10000))
        return;
    if (is(word, 0xffe0ffe0, 0xaa0003e0)) { /* mov */
        instruction->base = register_or_zero(word, 16);
        writes(instruction, instruction->base == A64_NONE ? A64_SET : A64_COPY, target);
    } else if (is(word, 0x1fe00000, 0x0b200000)) { /* add and sub of an extended register */
        bool is_whole = bit(word, 31) && a64_bits(word, 13, 2) == 3;
        writes(instruction, is_whole ? sum : A64_CLOBBER,
               bit(word, 29) ? target : register_or_stack(word, 0));
        instruction->base = register_or_stack(word, 5);
        instruction->second = is_whole ? register_or_zero(word, 16) : A64_NONE;
        instruction->shift = (uint8_t)a64_bits(word, 10, 3);
    } else if (is(word, 0x9fe00000, 0x8b000000)) { /* and of one that is shifted left */
        writes(instruction, sum, target);
        instruction->base = register_or_zero(word, 5);
        instruction->second = register_or_zero(word, 16);
        instruction->shift = (uint8_t)a64_bits(word, 10, 6);
    } else {
        writes(instruction, A64_CLOBBER, target);
    }
}

static void goes(struct a64_instruction *instruction, enum flow flow, int32_t words)
{
    instruction->flow = (uint8_t)flow;
    instruction->distance = (words - 1) * A64_INSTRUCTION_SIZE;
}

static void decode_control(struct a64_instruction *instruction, uint32_t word)
{
    if (is(word, 0x7c000000, 0x14000000)) {
        goes(instruction, bit(word, 31) ? FLOW_CALL : FLOW_JUMP, a64_signed_bits(word, 0, 26));
    } else if (is(word, 0xff000000, 0x54000000)) {
        bool is_always = a64_bits(word, 1, 3) == 7;
        goes(instruction, is_always ? FLOW_JUMP : FLOW_BRANCH, a64_signed_bits(word, 5, 19));
    } else if (is(word, 0x7c000000, 0x34000000)) { /* cbz and tbz */
        goes(instruction, FLOW_BRANCH, a64_signed_bits(word, 5, bit(word, 25) ? 14 : 19));
    } else if (is(word, 0xfe000000, 0xd6000000)) {
        static const uint8_t flows[8] = {FLOW_INDIRECT_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_TRAP,
                                         FLOW_TRAP,          FLOW_TRAP, FLOW_TRAP,   FLOW_TRAP};
        instruction->flow = flows[a64_bits(word, 21, 3)];
        bool authenticates = instruction->flow == FLOW_RETURN && bit(word, 11);
        instruction->base = authenticates ? A64_LINK : register_or_zero(word, 5);
    } else if (is(word, 0xff000000, 0xd4000000)) { /* svc, or brk and its like */
        if (a64_bits(word, 21, 3))
            instruction->flow = FLOW_TRAP;
        else
            writes(instruction, A64_CLOBBER, 0);
    } else if (is(word, 0xffe00000, 0xd5200000)) { /* mrs */
        writes(instruction, A64_CLOBBER, register_or_zero(word, 0));
    } else if (word == 0xd503201f) { /* nop */
        instruction->effect = A64_PADDING;
    }
}

/* `offset` counts before the access unless the form is post-indexed. */
static void indexes(struct a64_instruction *instruction, unsigned form, int32_t offset)
{
    instruction->constant = form == 1 ? 0 : offset;
    instruction->step = form & 1 ? offset : 0;
}

static void transfers(struct a64_instruction *instruction, uint32_t word, bool loads, bool is_word)
{
    if (bit(word, 26) || (!loads && !is_word)) {
        instruction->second = A64_NONE;
        return;
    }
    instruction->effect = !is_word ? A64_CLOBBER : loads ? A64_LOAD : A64_STORE;
    instruction->first = register_or_zero(word, 0);
}

static void decode_pair(struct a64_instruction *instruction, uint32_t word)
{
    unsigned size = a64_bits(word, 30, 2);
    bool sets_tag = size == 1 && !bit(word, 22);
    int32_t scale = bit(word, 26) ? 4 << size : sets_tag ? 16 : 4 << size / 2;
    indexes(instruction, a64_bits(word, 23, 2), a64_signed_bits(word, 15, 7) * scale);
    instruction->second = register_or_zero(word, 10);
    transfers(instruction, word, bit(word, 22), size == 2);
}

static void decode_single(struct a64_instruction *instruction, uint32_t word)
{
    unsigned size = a64_bits(word, 30, 2);
    unsigned operation = a64_bits(word, 22, 2);
    bool has_immediate = bit(word, 24) || !bit(word, 21);
    bool is_atomic = !has_immediate && a64_bits(word, 10, 2) != 2;
    if (bit(word, 24))
        instruction->constant = a64_bits(word, 10, 12) << size;
    else if (has_immediate)
        indexes(instruction, a64_bits(word, 10, 2), a64_signed_bits(word, 12, 9));
    bool prefetches = size == 3 && operation == 2 && !is_atomic;
    if (!prefetches)
        transfers(instruction, word, operation != 0 || is_atomic, size == 3 && has_immediate);
}

static void decode_exclusive(struct a64_instruction *instruction, uint32_t word)
{
    bool is_ordered = bit(word, 23);
    bool is_pair = bit(word, 21);
    bool swaps = is_pair && (is_ordered || !bit(word, 31));
    if (swaps || (!is_ordered && !bit(word, 22))) {
        writes(instruction, A64_CLOBBER, register_or_zero(word, 16));
    } else if (bit(word, 22)) {
        instruction->second = is_pair ? register_or_zero(word, 10) : A64_NONE;
        transfers(instruction, word, true, false);
    }
}

/* ld1 to ld4 and their stores, which move their base by the bytes that they transfer. */
static void decode_structures(struct a64_instruction *instruction, uint32_t word)
{
    static const uint8_t counts[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    if (!bit(word, 23))
        return;
    if (bit(word, 24) || register_or_zero(word, 16) != A64_NONE)
        writes(instruction, A64_CLOBBER, instruction->base);
    else
        instruction->step = counts[a64_bits(word, 12, 4)] * (bit(word, 30) ? 16 : 8);
}

static void decode_memory(struct a64_instruction *instruction, uint32_t word)
{
    instruction->base = register_or_stack(word, 5);
    if (is(word, 0x38000000, 0x28000000))
        decode_pair(instruction, word);
    else if (is(word, 0x38000000, 0x38000000))
        decode_single(instruction, word);
    else if (is(word, 0x3f000000, 0x08000000))
        decode_exclusive(instruction, word);
    else if (is(word, 0xbe000000, 0x0c000000))
        decode_structures(instruction, word);
    else if (is(word, 0x3f000000, 0x18000000)) /* from a literal */
        transfers(instruction, word, a64_bits(word, 30, 2) != 3, false);
    else if (is(word, 0x3f200c00, 0x19000000)) /* ldapur and stlur */
        transfers(instruction, word, a64_bits(word, 22, 2) != 0, false);
}

/* Few of these have a general register as their target. */
static void decode_vector(struct a64_instruction *instruction, uint32_t word)
{
    unsigned conversion = a64_bits(word, 16, 3);
    bool converts = is(word, 0x7f20fc00, 0x1e200000) || is(word, 0x7f200000, 0x1e000000);
    bool gives_integer = converts && conversion != 2 && conversion != 3 && conversion != 7;
    bool moves_element = is(word, 0xbfe0ec00, 0x0e002c00) || is(word, 0xff2ee000, 0x0520a000);
    bool counts_elements = is(word, 0xff20f800, 0x0420e000) || is(word, 0xff20f000, 0x0420f000) ||
                           is(word, 0xfffff000, 0x04bf5000) || is(word, 0xff3fc000, 0x25208000) ||
                           is(word, 0xff38f800, 0x25288800);
    if (gives_integer || moves_element || counts_elements)
        writes(instruction, A64_CLOBBER, register_or_zero(word, 0));
    else if (is(word, 0xffa0f000, 0x04205000)) /* addvl and addpl */
        writes(instruction, A64_CLOBBER, register_or_stack(word, 0));
}

bool a64_decode(struct a64_instruction *instruction, uint32_t word)
{
    *instruction =
        (struct a64_instruction){.first = A64_NONE, .second = A64_NONE, .base = A64_NONE};
    if (is(word, 0x1c000000, 0x10000000))
        decode_with_immediate(instruction, word);
    else if (is(word, 0x1c000000, 0x14000000))
        decode_control(instruction, word);
    else if (is(word, 0x0a000000, 0x08000000))
        decode_memory(instruction, word);
    else if (is(word, 0x0e000000, 0x0a000000))
        decode_with_registers(instruction, word);
    else if (is(word, 0x0e000000, 0x0e000000) || is(word, 0x1e000000, 0x04000000))
        decode_vector(instruction, word);
    else if (is(word, 0xffff0000, 0)) /* udf */
        instruction->flow = FLOW_TRAP;
    else
        return is(word, 0x9e000000, 0x80000000); /* for matrices */
    return true;
}

bool a64_decode_at(struct a64_instruction *instruction, struct cursor code, uint64_t offset)
{
    struct cursor rest = cursor_from(&code, offset);
    return a64_decode(instruction, cursor_u32(&rest)) && !rest.failed;
}
