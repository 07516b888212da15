/* An interpreted frame is linked through x29. It takes over the unused part of its caller's frame,
 * so the word below the saved x29 holds the stack pointer that the caller expects; a compiled
 * caller is found only through that. Until the frame is built it is in x13, or from OpenJDK 20 in
 * x19, and after the frame is left in x20.
 *
 * No JDK promises this, so it is not taken from the version: the instructions that build and leave
 * such a frame have to be found in the interpreter itself. */
#include "agent/arch/hotspot.h"

#include "agent/arch/aarch64/instructions.h"
#include "common/basics.h"

enum {
    X13 = 13,
    X19 = 19,
    X20 = 20,
    FP = JITAGENT_FRAME_POINTER,
    LR = JITAGENT_LINK_REGISTER,
    SP = JITAGENT_STACK_POINTER,
    /* In instructions. */
    LONGEST_ENTRY = 160,
    LONGEST_GAP = 4,
};

static const struct pattern read_method = {0xf9400582, 1}; /* ldr x2 or x3, [x12, 8] */
static const struct pattern read_size = {0x79400042, ANY_12_BITS | 1 << 5}; /* ldrh w2, [that, N] */
static const struct pattern store_method = {0xa90333e0, ANY_TARGET}; /* stp R, x12, [sp, 48] */
static const struct pattern link_frame = {0x910143fd, 0};            /* add x29, sp, 80 */
static const struct pattern store_stack = {0xa90403ff,
                                           ANY_SECOND_OF_PAIR};    /* stp xzr, R, [sp, 64] */
static const struct pattern push_link = {0xa9bf7bfd, 0};           /* stp x29, x30, [sp, -16]! */
static const struct pattern pop_link = {0xa8c17bfd, 0};            /* ldp x29, x30, [sp], 16 */
static const struct pattern align_stack = {0x927cee9f, 0};         /* and sp, x20, -16 */
static const struct pattern restore_stack = {0x9100029f, 0};       /* mov sp, x20 */
static const struct pattern save_stack = {0x910003e0, ANY_TARGET}; /* mov R, sp */
static const struct pattern jump = {0xd61f0000, ANY_BASE};         /* br R */
static const struct pattern leave_method = {RETURN, 0};

static uint32_t instruction_at(const struct hotspot_scan *scan, size_t index)
{
    uint32_t instruction = 0;
    if (index < scan->size / sizeof instruction)
        memcpy(&instruction, scan->code + index * sizeof instruction, sizeof instruction);
    return instruction;
}

static bool is_at(const struct hotspot_scan *scan, size_t index, struct pattern pattern)
{
    return matches(instruction_at(scan, index), pattern);
}

/* The first match in [from, from + count), or 0. */
static size_t find(const struct hotspot_scan *scan, size_t from, size_t count,
                   struct pattern pattern)
{
    for (size_t index = from; index < from + count; index++) {
        if (is_at(scan, index, pattern))
            return index;
    }
    return 0;
}

/* For where x29 and x30 are the caller's. */
static void add_frameless(struct hotspot_scan *scan, size_t index, uint16_t stack_pointer)
{
    add_rule(scan, (struct jitagent_unwind_rule){
                       (uint32_t)index * 4, held_in(stack_pointer), held_in(LR), {0}});
}

static void add_framed(struct hotspot_scan *scan, size_t index, struct jitagent_value stack_pointer)
{
    add_rule(scan, (struct jitagent_unwind_rule){(uint32_t)index * 4, stack_pointer, stored(FP, 8),
                                                 stored(FP, 0)});
}

static bool add_entry(struct hotspot_scan *scan, size_t link)
{
    size_t store = find(scan, link + 1, LONGEST_GAP, store_stack);
    if (!store)
        return false;
    uint16_t stack_pointer = instruction_at(scan, store) >> 10 & 0x1f;
    size_t earliest = link - SMALLER(link, LONGEST_ENTRY);
    size_t entry = link;
    while (entry > earliest &&
           !(is_at(scan, entry, read_method) && is_at(scan, entry + 1, read_size)))
        entry--;
    add_frameless(scan, entry > earliest ? entry : link, stack_pointer);
    add_framed(scan, link + 1, held_in(stack_pointer));
    add_framed(scan, store + 1, stored(FP, -8));
    scan->frames_hold_method |= find(scan, entry, link - entry, store_method) != 0;
    return true;
}

static bool add_exit(struct hotspot_scan *scan, size_t pop)
{
    size_t restore = LARGER(find(scan, pop + 1, LONGEST_GAP, align_stack),
                            find(scan, pop + 1, LONGEST_GAP, restore_stack));
    size_t end = restore ? find(scan, restore + 1, LONGEST_GAP, leave_method) : 0;
    if (end) {
        add_frameless(scan, pop + 1, X20);
        add_framed(scan, end + 1, stored(FP, -8));
    }
    return end;
}

bool find_interpreter_rules(struct hotspot_scan *scan)
{
    bool has_entry = false;
    bool has_exit = false;
    add_framed(scan, 0, stored(FP, -8));
    for (size_t index = 0; index < scan->size / 4 && has_room_for_entry(scan); index++) {
        has_entry |= is_at(scan, index, link_frame) && add_entry(scan, index);
        has_exit |= is_at(scan, index, pop_link) && add_exit(scan, index);
    }
    return has_entry && has_exit;
}

/* The adapter into compiled code moves the stack pointer of an interpreted caller, which has no use
 * for it. The one into the interpreter may first call the JVM to patch its caller. */
void find_adapter_rules(struct hotspot_scan *scan)
{
    add_frameless(scan, 0, SP);
    for (size_t index = 0; index < scan->size / 4 && has_room_for_entry(scan); index++) {
        uint16_t target = instruction_at(scan, index) & ANY_TARGET;
        if (is_at(scan, index, push_link) && is_at(scan, index + 1, save_stack))
            add_framed(scan, index + 2, (struct jitagent_value){JITAGENT_SUM, FP, 16});
        else if (is_at(scan, index, pop_link) || is_at(scan, index, jump))
            add_frameless(scan, index + 1, SP);
        else if (is_at(scan, index, save_stack) && (target == X13 || target == X19))
            add_frameless(scan, index + 1, target);
    }
}

/* HotSpot polls for a safepoint before each return, and `b.hi stub` tells that from data. */
uint32_t skip_returns(const uint8_t *code, uint32_t start, uint32_t end)
{
    const struct pattern branch_if_higher = {0x54000008, 0x7ffff << 5};
    uint32_t pair[2];
    for (uint32_t after = end & ~3U; after >= start + sizeof pair; after -= 4) {
        memcpy(pair, code + after - sizeof pair, sizeof pair);
        if (pair[1] == RETURN && matches(pair[0], branch_if_higher))
            return after;
    }
    return start;
}
