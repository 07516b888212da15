#include "tools/arch/x86_64/arch.h"
#include "tools/arch/x86_64/instruction.h"
#include "tools/base/memory.h"

enum {
    WORD = 8,
    LARGEST_FRAME = 1 << 24,
    MOST_INSTRUCTIONS = 8192,
};

enum form {
    FORM_UNKNOWN,
    FORM_SUM,    /* a register, as it was at the start, plus the offset */
    FORM_STORED, /* the word that was there */
};

struct value {
    uint8_t form;
    uint8_t base;
    int32_t offset;
};

struct path {
    size_t at;
    struct value rsp, rbp;
    struct value slot, in_slot; /* where the path itself has saved rbp, and what that held */
};

static const struct value unknown = {FORM_UNKNOWN, 0, 0};

static struct value plus(struct value value, int64_t constant)
{
    int64_t offset = value.offset + constant;
    if (value.form != FORM_SUM || llabs(offset) > LARGEST_FRAME)
        return unknown;
    return (struct value){FORM_SUM, value.base, (int32_t)offset};
}

static struct value value_of(const struct path *path, uint8_t encoded)
{
    return encoded == ENCODED_RSP ? path->rsp : encoded == ENCODED_RBP ? path->rbp : unknown;
}

static void assign(struct path *path, uint8_t encoded, struct value value)
{
    if (encoded == ENCODED_RSP)
        path->rsp = value;
    else if (encoded == ENCODED_RBP)
        path->rbp = value;
}

static struct value load(const struct path *path, struct value address)
{
    if (address.form != FORM_SUM)
        return unknown;
    if (path->slot.form == FORM_SUM && path->slot.base == address.base &&
        path->slot.offset == address.offset)
        return path->in_slot;
    return (struct value){FORM_STORED, address.base, address.offset};
}

static void store(struct path *path, struct value address, uint8_t encoded)
{
    if (encoded == ENCODED_RBP && path->slot.form == FORM_UNKNOWN) {
        path->slot = address;
        path->in_slot = path->rbp;
    }
}

static void pop(struct path *path, uint8_t encoded)
{
    struct value popped = load(path, path->rsp);
    path->rsp = plus(path->rsp, WORD);
    assign(path, encoded, popped);
}

/* mov N(%rsp), %rbp and mov N(%rbp), %rbp, with which Mono restores it; unknown for any other. */
static struct value reloaded_rbp(const struct path *path, struct cursor bytes)
{
    if (cursor_u16(&bytes) != 0x8b48)
        return unknown;
    uint8_t modrm = cursor_u8(&bytes);
    uint8_t base = modrm & 7;
    unsigned mode = modrm >> 6;
    if (base == ENCODED_RSP ? cursor_u8(&bytes) != 0x24 : mode == 0)
        return unknown;
    int32_t displacement = mode == 1   ? (int8_t)cursor_u8(&bytes)
                           : mode == 2 ? (int32_t)cursor_u32(&bytes)
                                       : 0;
    return mode == 3 ? unknown : load(path, plus(value_of(path, base), displacement));
}

static void execute(struct path *path, const struct x86_instruction *instruction,
                    struct cursor bytes)
{
    uint8_t target = instruction->target;
    switch (instruction->effect) {
    case EFFECT_PUSH:
        path->rsp = plus(path->rsp, -WORD);
        store(path, path->rsp, instruction->source);
        break;
    case EFFECT_STORE:
        store(path, plus(value_of(path, target), instruction->constant), instruction->source);
        break;
    case EFFECT_POP: pop(path, target); break;
    case EFFECT_COPY:
        assign(path, target, plus(value_of(path, instruction->source), instruction->constant));
        break;
    case EFFECT_CLOBBER:
        assign(path, target, target == ENCODED_RBP ? reloaded_rbp(path, bytes) : unknown);
        break;
    case EFFECT_LEAVE:
        path->rsp = path->rbp;
        pop(path, ENCODED_RBP);
        break;
    default: break;
    }
}

static struct rule rule_at_return(const struct path *path)
{
    if (path->rsp.form != FORM_SUM || path->rsp.offset < 0)
        return (struct rule){.type = RULE_NONE};
    struct saved rbp = {.how = SAVED_LOST};
    if (path->rbp.form == FORM_STORED)
        rbp = (struct saved){path->rbp.offset, SAVED_AT_REGISTER, path->rbp.base};
    else if (path->rbp.form == FORM_SUM && path->rbp.base == REGISTER_FRAME && !path->rbp.offset)
        rbp.how = SAVED_UNCHANGED;
    return (struct rule){
        .type = RULE_STEP,
        .is_inferred = true,
        .cfa_register = path->rsp.base,
        .cfa_offset = path->rsp.offset + WORD,
        .saved[TRACKED_RETURN_ADDRESS] = {-WORD, SAVED_AT_CFA, 0},
        .saved[TRACKED_FRAME_POINTER] = rbp,
        .saved[TRACKED_BASE_POINTER].how = SAVED_LOST,
    };
}

/* Branches wait until the straight path has failed, since they are how JITs reach the calls that
 * throw, behind which another function may begin. */
struct rule x86_epilogue_scan_rule(struct cursor code, size_t start)
{
    struct rule rule = {.type = RULE_NONE};
    bool *was_seen = allocate(code.size + 1, sizeof *was_seen);
    VECTOR(struct path) waiting = {0};
    struct path path = {
        start, {FORM_SUM, REGISTER_STACK, 0}, {FORM_SUM, REGISTER_FRAME, 0}, unknown, unknown};
    for (unsigned count = 0; count < MOST_INSTRUCTIONS && rule.type == RULE_NONE; count++) {
        struct cursor rest = cursor_from(&code, path.at);
        struct x86_instruction instruction;
        /* Unused memory is zeros, which would decode as additions. */
        bool goes_on = cursor_peek(&rest) && !was_seen[path.at] &&
                       x86_decode(&instruction, rest.data, rest.size);
        if (goes_on) {
            was_seen[path.at] = true;
            execute(&path, &instruction, rest);
            path.at += instruction.length;
            struct path taken = path;
            taken.at += (size_t)(int64_t)instruction.distance;
            if (instruction.flow == FLOW_RETURN)
                rule = rule_at_return(&path);
            else if (instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP)
                vector_push(&waiting, taken);
            goes_on = instruction.flow <= FLOW_BRANCH;
        }
        if (!goes_on && !waiting.count)
            break;
        if (!goes_on)
            path = waiting.items[--waiting.count];
    }
    vector_free(&waiting);
    free(was_seen);
    return rule;
}
