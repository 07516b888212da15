/* The instructions of CoreCLR's stubs, from .NET 7 on. */
#include "common/basics.h"
#include "tools/arch/aarch64/arch.h"

enum {
    LONGEST_PATTERN = 7,
};

/* It matches the instructions that have `bits` outside `open`. */
struct word {
    uint32_t bits;
    uint32_t open;
    bool repeats; /* any number of times, or not at all */
};

// clang-format off
#define EXACTLY(word) {(word), 0, false}
#define BARRIER {0xd50339bf, 0, true}
#define LOAD_LITERAL(target) {0x58000000 | (target), 0x00ffffe0, false}
#define ADDRESS_OF_DATA(target) {0x10000000 | (target), 0x00ffffe0, false}
#define LOAD(target, base) {0xf9400000 | (base) << 5 | (target), 0x003ffc00, false}
#define LOAD_PAIR(first, second, base) EXACTLY(0xa9400000 | (second) << 10 | (base) << 5 | (first))
#define JUMP(through) EXACTLY(0xd61f0000 | (through) << 5)
#define ANY_MOVE {0xaa0003e0, 0x001f001f, false}
#define ANY_MOVES {0xaa0003e0, 0x001f001f, true}
#define ANY_ADDITIONS {0x91000000, 0x003fffff, true}
#define ANY_LOADS {0xf9400000, 0x003fffff, true}
#define ANY_LITERALS {0x58000000, 0x00ffffff, true}
#define UNBOX EXACTLY(0x91002000)
#define RETURN {0xd61f03c0, 0x00400000, false} /* `ret` or `br lr` */
#define SIZE_CHECK {0xd2800000, 0x001fffff, true}, {0xeb00001f, 0x001f03e0, true}, \
                   {0x5400000d, 0x00ffffe0, true} /* mov, cmp and b.le, or nothing */
// clang-format on

struct pattern {
    const char *kind;
    struct word words[LONGEST_PATTERN];
    uint8_t further;      /* instructions that follow those */
    bool jumps_to_method; /* through a literal */
    uint8_t slot_at;      /* or the offset of the method's address */
    bool is_reused;
};

/* The first that matches decides, so one that is the end of another comes after it. */
static const struct pattern patterns[] = {
    {"precode",
     {LOAD_LITERAL(11), JUMP(11), BARRIER, LOAD_LITERAL(12), LOAD_LITERAL(11), JUMP(11)},
     .jumps_to_method = true},
    {"precode", {BARRIER, LOAD_LITERAL(10), LOAD_LITERAL(12), JUMP(10)}, .jumps_to_method = true},
    {"call counting",
     {BARRIER, LOAD_LITERAL(9), EXACTLY(0x7940012a)},
     .further = 7,
     .jumps_to_method = true,
     .is_reused = true},
    /* For one type; for many, by a hash of the type; and for the first call. */
    {"virtual dispatch",
     {LOAD(13, 0), ADDRESS_OF_DATA(9), LOAD_PAIR(10, 12, 9)},
     .further = 5,
     .slot_at = 40},
    {"virtual dispatch", {LOAD(12, 0), EXACTLY(0x8b4c3189)}, .further = 27},
    {"virtual dispatch", {ADDRESS_OF_DATA(9), LOAD_PAIR(10, 12, 9), JUMP(10)}, .further = 0},
    /* By the table of virtual methods. */
    {"virtual dispatch", {LOAD(9, 0), ANY_LOADS, JUMP(9)}, .further = 0},
    {"delegate", {LOAD(16, 0), ANY_ADDITIONS, ANY_MOVES, JUMP(16)}, .further = 0},
    {"unboxing", {ANY_MOVES, ANY_LOADS, UNBOX, ANY_LITERALS, JUMP(16)}, .jumps_to_method = true},
    {"generic lookup", {LOAD(0, 0), ANY_LOADS, RETURN}, .further = 0},
    /* One that asks the runtime if the slot is empty. */
    {"generic lookup",
     {EXACTLY(0x91000009), ANY_LOADS, SIZE_CHECK, ANY_LOADS, EXACTLY(0xb4000040)},
     .further = 5},
    /* They give precompiled code a constant, or pass one to a helper. */
    {"ReadyToRun helper",
     {ANY_ADDITIONS, ADDRESS_OF_DATA(8), {0xa8c13100, 0x1f, false}, JUMP(12)},
     .further = 0},
    {"ReadyToRun helper", {LOAD_LITERAL(0), ANY_LOADS, ANY_ADDITIONS, RETURN}, .further = 0},
    {"far jump", {LOAD_LITERAL(16), JUMP(16)}, .jumps_to_method = true},
};

static bool take_word(const struct word *word, struct cursor *code)
{
    struct cursor rest = *code;
    if ((cursor_u32(&rest) & ~word->open) != word->bits || rest.failed)
        return false;
    *code = rest;
    return true;
}

/* 0 unless `code` starts with such a stub. */
static size_t matched_size(const struct pattern *pattern, struct cursor code)
{
    for (size_t i = 0; i < LONGEST_PATTERN && pattern->words[i].bits; i++) {
        const struct word *word = &pattern->words[i];
        if (!take_word(word, &code) && !word->repeats)
            return 0;
        while (word->repeats && take_word(word, &code)) {
        }
    }
    return code.at + (size_t)pattern->further * A64_INSTRUCTION_SIZE;
}

/* The literal that the first jump goes through, or 0. */
static uint64_t slot_of_jump(struct cursor code, uint64_t address)
{
    uint64_t literals[A64_NONE + 1] = {0};
    for (struct a64_instruction instruction; cursor_left(&code); address += A64_INSTRUCTION_SIZE) {
        uint32_t word = cursor_u32(&code);
        a64_decode(&instruction, word);
        if (instruction.flow == FLOW_INDIRECT_JUMP)
            return literals[instruction.base];
        if (word >> 24 == 0x58)
            literals[instruction.first] =
                address + (uint64_t)((int64_t)a64_signed_bits(word, 5, 19) * A64_INSTRUCTION_SIZE);
    }
    return 0;
}

static struct stub stub_of(const struct pattern *pattern, struct cursor code, uint64_t address)
{
    uint64_t slot = pattern->slot_at           ? address + pattern->slot_at
                    : pattern->jumps_to_method ? slot_of_jump(code, address)
                                               : 0;
    return (struct stub){pattern->kind, slot, slot != 0, pattern->is_reused};
}

struct stub a64_stub_at(struct cursor code, uint64_t code_address, size_t offset)
{
    for (const struct pattern *each = patterns; each < patterns + COUNT_OF(patterns); each++) {
        for (size_t back = 0; back < LONGEST_STUB && back <= offset; back += A64_INSTRUCTION_SIZE) {
            struct cursor candidate = cursor_from(&code, offset - back);
            if (back < matched_size(each, candidate))
                return stub_of(each, candidate, code_address + offset - back);
        }
    }
    return (struct stub){0};
}
