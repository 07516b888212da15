/* An interpreted frame is linked through rbp. It grows its caller's frame to make room for locals,
 * so the word below the saved rbp holds the stack pointer that the caller expects; a compiled
 * caller is found only through that. Until the frame is built it is in r13, and after it is left in
 * rbx.
 *
 * No JDK promises this, so it is not taken from the version: the instructions that build and leave
 * such a frame have to be found in the interpreter itself. */
#include "agent/arch/hotspot.h"

#include "common/basics.h"

#include <stdbool.h>
#include <string.h>

#define BUILD_FRAME                                                                                \
    "\x50\x55\x48\x8b\xec\x41\x55" /* push rax; push rbp; mov rbp, rsp; push r13                   \
                                    */
#define TAKE_RETURN_ADDRESS "\x58\x4c\x8d\x74\xcc\xf8" /* pop rax; lea r14, [rsp + rcx * 8 - 8] */
#define ENTER_METHOD "\x48\x8b\x53\x08\x0f\xb7\x4a"    /* mov rdx, [rbx + 8]; movzx ecx, ... */
#define LEAVE "\xc9"
#define RESTORE_STACK "\x41\x5d\x48\x8b\xe3" /* pop r13; mov rsp, rbx */
#define RETURN "\x41\xff\xe5"                /* jmp r13 */

/* push 0; mov r13, [rbx + N]; lea r13, [r13 + N]; push rbx */
#define OLD_PUSH_METHOD "\x68\0\0\0\0\x4c\x8b\x6b?\x4d\x8d\x6d?\x53"
/* mov rax, [rbx + N]; lea r13, [rax + N]; mov rax, [rax + N]; push 0; push rbx */
#define NEW_PUSH_METHOD "\x48\x8b\x43?\x4c\x8d\x68?\x48\x8b\x40?\x68\0\0\0\0\x53"

#define ALIGN_AND_RETURN "\x48\x83\xe4\xf0\x50"   /* and rsp, -16; push rax */
#define SAVE_STACK "\x4c\x8b\xec\x48\x8b\x04\x24" /* mov r13, rsp; mov rax, [rsp] */
#define OLD_C2I "\x49\x8b\xe5\x58\x4c\x8b\xec"    /* mov rsp, r13; pop rax; mov r13, rsp */
#define NEW_C2I                                                                                    \
    "\x49\x8b\xe5\x4c\x8d\x6c\x24\x08\x58" /* mov rsp, r13; lea r13, [rsp + 8]; pop rax */

#define LENGTH(pattern) (sizeof(pattern) - 1)

enum {
    RAX = 0,
    RBX = 3,
    RBP = JITAGENT_FRAME_POINTER,
    RSP = JITAGENT_STACK_POINTER,
    R13 = 13,
    LONGEST_ENTRY = 256,
    LONGEST_EXIT = 64,
    LONGEST_GAP = 9, /* from `leave` to the next pattern */
};

/* For where rbp is the caller's. */
static void add_frameless(struct hotspot_scan *scan, size_t offset, uint16_t stack_pointer,
                          struct jitagent_value return_address)
{
    add_rule(scan, (struct jitagent_unwind_rule){
                       (uint32_t)offset, held_in(stack_pointer), return_address, {0}});
}

static void add_framed(struct hotspot_scan *scan, size_t offset,
                       struct jitagent_value stack_pointer)
{
    add_rule(scan, (struct jitagent_unwind_rule){(uint32_t)offset, stack_pointer, stored(RBP, 8),
                                                 stored(RBP, 0)});
}

/* The first match that starts in [from, to), or `to`. */
static size_t find(const struct hotspot_scan *scan, size_t from, size_t to, const char *pattern)
{
    size_t length = strlen(pattern);
    size_t end = SMALLER(to + length - 1, scan->size);
    const char *found = from < end ? memmem(scan->code + from, end - from, pattern, length) : NULL;
    return found ? (size_t)(found - scan->code) : to;
}

static void add_entry(struct hotspot_scan *scan, size_t earliest, size_t build)
{
    earliest = LARGER(earliest, build - SMALLER(build, LONGEST_ENTRY));
    size_t take = find(scan, earliest, build, TAKE_RETURN_ADDRESS);
    size_t enter = find(scan, earliest, take, ENTER_METHOD);
    if (take < build) {
        add_frameless(scan, enter, R13, stored(RSP, 0));
        add_frameless(scan, take + 1, R13, held_in(RAX));
    }
    add_frameless(scan, build, R13, held_in(RAX));
    add_framed(scan, build + 5, held_in(R13));
    add_framed(scan, build + LENGTH(BUILD_FRAME), stored(RBP, -8));
}

static void add_exit(struct hotspot_scan *scan, size_t earliest, size_t restore)
{
    size_t leave =
        find(scan, LARGER(earliest, restore - SMALLER(restore, LONGEST_GAP)), restore, LEAVE);
    size_t jump = find(scan, restore, restore + LONGEST_EXIT, RETURN);
    if (leave == restore || jump == restore + LONGEST_EXIT)
        return;
    add_frameless(scan, leave + LENGTH(LEAVE), RBX, stored(RSP, 0));
    add_frameless(scan, restore + 2, RBX, held_in(R13));
    add_framed(scan, jump + LENGTH(RETURN), stored(RBP, -8));
}

/* False if the interpreter builds no such frames. */
static bool find_rules(struct hotspot_scan *scan)
{
    size_t build = find(scan, 0, scan->size, BUILD_FRAME);
    size_t leave = find(scan, 0, scan->size, RESTORE_STACK);
    if (build == scan->size || leave == scan->size)
        return false;
    add_framed(scan, 0, stored(RBP, -8));
    while (SMALLER(build, leave) < scan->size && has_room_for_entry(scan)) {
        size_t earliest = scan->rules[scan->count - 1].code_offset;
        if (build < leave) {
            if (build >= earliest)
                add_entry(scan, earliest, build);
            build = find(scan, build + 1, scan->size, BUILD_FRAME);
        } else {
            if (leave >= earliest)
                add_exit(scan, earliest, leave);
            leave = find(scan, leave + 1, scan->size, RESTORE_STACK);
        }
    }
    return true;
}

/* In the pattern, '?' is any byte. */
static bool is_at(const struct hotspot_scan *scan, size_t at, const char *pattern, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (at + i >= scan->size || (pattern[i] != '?' && pattern[i] != scan->code[at + i]))
            return false;
    }
    return true;
}

/* Below the caller's stack pointer come a zero and the method, which is in rbx. */
static bool frames_hold_method(const struct hotspot_scan *scan)
{
    size_t at = find(scan, 0, scan->size, BUILD_FRAME) + LENGTH(BUILD_FRAME);
    return is_at(scan, at, OLD_PUSH_METHOD, LENGTH(OLD_PUSH_METHOD)) ||
           is_at(scan, at, NEW_PUSH_METHOD, LENGTH(NEW_PUSH_METHOD));
}

bool find_interpreter_rules(struct hotspot_scan *scan)
{
    scan->frames_hold_method = frames_hold_method(scan);
    return find_rules(scan);
}

static void add_above(struct hotspot_scan *scan, size_t offset, uint16_t base)
{
    add_rule(scan, (struct jitagent_unwind_rule){
                       (uint32_t)offset, {JITAGENT_SUM, base, 8}, stored(base, 0), {0}});
}

/* The adapter into compiled code comes first and the one into the interpreter last. Both move the
 * return address, and the second may first call the JVM to patch its caller. */
void find_adapter_rules(struct hotspot_scan *scan)
{
    size_t size = scan->size;
    size_t aligned = find(scan, 0, size, ALIGN_AND_RETURN);
    size_t saved = find(scan, aligned, size, SAVE_STACK);
    size_t old_way = find(scan, saved, size, OLD_C2I);
    size_t new_way = find(scan, saved, size, NEW_C2I);
    if (SMALLER(old_way, new_way) == size)
        return;
    add_above(scan, 0, RSP);
    add_frameless(scan, 4, RSP, held_in(RAX));
    add_above(scan, aligned + LENGTH(ALIGN_AND_RETURN), RSP);
    add_above(scan, saved + 3, R13);
    add_above(scan, SMALLER(old_way, new_way) + 3, RSP);
    if (old_way < size)
        add_frameless(scan, old_way + 4, RSP, held_in(RAX));
    size_t taken = old_way < size ? old_way + LENGTH(OLD_C2I) : new_way + LENGTH(NEW_C2I);
    add_frameless(scan, taken, R13, held_in(RAX));
    add_frameless(scan, taken + 5, R13, stored(RSP, 0)); /* behind sub rsp and a store of rax */
}

/* HotSpot polls for a safepoint before each return, with `cmp rsp, [r15 + N]; ja stub`, which tells
 * it from data. */
uint32_t skip_returns(const uint8_t *code, uint32_t start, uint32_t end)
{
    enum {
        JUMP_AND_RETURN = 7,
        SHORT_COMPARE = 4,
        LONG_COMPARE = 7
    };
    for (uint32_t after = end; after >= start + SHORT_COMPARE + JUMP_AND_RETURN; after--) {
        const uint8_t *jump = code + after - JUMP_AND_RETURN;
        if (code[after - 1] != 0xc3 || memcmp(jump, "\x0f\x87", 2) != 0)
            continue;
        if (memcmp(jump - SHORT_COMPARE, "\x49\x3b\x67", 3) == 0 ||
            (jump - code >= LONG_COMPARE && memcmp(jump - LONG_COMPARE, "\x49\x3b\xa7", 3) == 0))
            return after;
    }
    return start;
}
