/* The instructions of CoreCLR's stubs, from .NET 7 on. */
#include "common/basics.h"
#include "tools/arch/x86_64/arch.h"

#define ANY4 "????????"
#define ANY8 ANY4 ANY4
#define LOAD_RAX "48b8" ANY8
#define JUMP_RAX "ffe0"
#define JUMP_BY_SLOT "ff25" ANY4
#define LOAD_R10_FROM_SLOT "4c8b15" ANY4
#define LOAD_TYPE "488b07"
#define CHECK_TYPE LOAD_RAX "48390790"
#define JUMP "e9" ANY4
#define UNBOX "4883c708" LOAD_RAX JUMP_RAX
#define CALL_DELEGATE "4989fb*4d8b53204983c320??ffe2"

struct pattern {
    const char *kind;
    const char *digits; /* two for each byte, and at most one `*` */
    uint8_t target_at;  /* the offset of the target's address, or 0 */
    uint8_t slot_at;    /* or that of the distance to its slot */
    uint8_t size;       /* if it goes on after the digits */
    bool is_reused;
};

/* The first that matches decides, so one that is the end of another comes after it. */
static const struct pattern patterns[] = {
    {"precode", JUMP_BY_SLOT LOAD_R10_FROM_SLOT JUMP_BY_SLOT, .slot_at = 2},
    {"precode", LOAD_R10_FROM_SLOT JUMP_BY_SLOT, .slot_at = 9},
    {"call counting", "488b05" ANY4 "66ff087406" JUMP_BY_SLOT JUMP_BY_SLOT, .slot_at = 14,
     .is_reused = true},
    {"virtual dispatch", CHECK_TYPE LOAD_RAX "0f85" ANY4 JUMP_RAX, .target_at = 16},
    {"virtual dispatch", CHECK_TYPE LOAD_RAX "75??" JUMP_RAX LOAD_RAX JUMP_RAX, .target_at = 16},
    /* For many types, by a hash of the type; and for the first call. */
    {"virtual dispatch", ANY8 ANY4 "????488bd048c1e80c4803c24835", .size = 112},
    {"virtual dispatch", "90" LOAD_RAX "50" LOAD_RAX JUMP_RAX, .size = 0},
    /* By the table of virtual methods. */
    {"virtual dispatch", LOAD_TYPE "*ff60??", .size = 0},
    {"virtual dispatch", LOAD_TYPE "*ffa0" ANY4, .size = 0},
    {"delegate", "488bc4" CALL_DELEGATE, .size = 0},
    {"delegate", CALL_DELEGATE, .size = 0},
    {"unboxing", "488b37" UNBOX, .target_at = 9},
    {"unboxing", UNBOX, .target_at = 6},
    {"generic lookup", "488b47??*4885c07401c348be" ANY8 JUMP, .size = 0},
    {"generic lookup", "488b47??*c3cc", .size = 0},
    /* They give precompiled code a constant, or pass one to a helper. */
    {"ReadyToRun helper", "488bf748bf" ANY8 JUMP, .size = 0},
    {"ReadyToRun helper", "48bf" ANY8 JUMP, .size = 0},
    {"ReadyToRun helper", "48ba" ANY8 JUMP, .size = 0},
    {"ReadyToRun helper", LOAD_RAX "c3cc", .size = 0},
    {"ReadyToRun helper", "48a1" ANY8 "4883c008c3", .size = 0},
};

/* What `*` stands for any number of: loads through rax, a check of a dictionary's size, and moves
 * of an argument to the register before. */
static const char *const fillers[] = {"488b40??", "488b80" ANY4, "4881b8" ANY8 "7e??",
                                      "4889f7",   "4889d6",      "4889ca",
                                      "4c89c1",   "4d89c8"};

static unsigned digit_value(char digit)
{
    return (unsigned)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
}

/* Goes as far as the first `*`, and returns the rest of the digits; or NULL. */
static const char *take_bytes(const char *digits, struct cursor *code)
{
    for (; *digits && *digits != '*'; digits += 2) {
        uint8_t byte = cursor_u8(code);
        if (*digits != '?' && byte != (digit_value(digits[0]) << 4 | digit_value(digits[1])))
            return NULL;
    }
    return code->failed ? NULL : digits;
}

static bool take_filler(struct cursor *code)
{
    for (size_t i = 0; i < COUNT_OF(fillers); i++) {
        struct cursor rest = *code;
        if (take_bytes(fillers[i], &rest)) {
            *code = rest;
            return true;
        }
    }
    return false;
}

/* 0 unless `code` starts with such a stub. */
static size_t matched_size(const struct pattern *pattern, struct cursor code)
{
    const char *digits = take_bytes(pattern->digits, &code);
    if (digits && *digits) {
        while (take_filler(&code)) {
        }
        digits = take_bytes(digits + 1, &code);
    }
    return digits ? LARGER(code.size - cursor_left(&code), pattern->size) : 0;
}

static struct stub stub_of(const struct pattern *pattern, struct cursor code, uint64_t address)
{
    struct stub stub = {pattern->kind, 0, pattern->slot_at != 0, pattern->is_reused};
    cursor_take(&code, pattern->target_at + pattern->slot_at);
    if (pattern->target_at)
        stub.target = cursor_u64(&code);
    if (pattern->slot_at)
        stub.target = address + pattern->slot_at + 4 + (uint64_t)(int32_t)cursor_u32(&code);
    return stub;
}

struct stub x86_stub_at(struct cursor code, uint64_t code_address, size_t offset)
{
    for (const struct pattern *each = patterns; each < patterns + COUNT_OF(patterns); each++) {
        size_t longest =
            strchr(each->digits, '*') ? LONGEST_STUB : LARGER(strlen(each->digits) / 2, each->size);
        for (size_t back = 0; back < longest && back <= offset; back++) {
            struct cursor candidate = cursor_from(&code, offset - back);
            if (back < matched_size(each, candidate))
                return stub_of(each, candidate, code_address + offset - back);
        }
    }
    return (struct stub){0};
}
