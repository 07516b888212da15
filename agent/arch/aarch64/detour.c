#include "agent/arch/detour.h"

#include "agent/arch/aarch64/instructions.h"
#include "common/basics.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_IDLE_INSTRUCTIONS = 16,
    BRANCH_REACH = 128 << 20,
};

/* A compiler that has seen the empty function keeps values in any register across the call, but for
 * x16 and x17, which a linker may use. So this saves them all. */
__attribute__((visibility("hidden"))) void detour_entry(void);
__attribute__((used)) static void (*detour_target)(void);
__asm__(".pushsection .text\n"
        ".balign 4; .type detour_entry, %function\n"
        "detour_entry: .cfi_startproc\n"
        "hint #34\n" /* bti c */
        "stp x29, x30, [sp, -176]!; .cfi_def_cfa_offset 176\n"
        ".cfi_offset x29, -176; .cfi_offset x30, -168\n"
        "mov x29, sp; .cfi_def_cfa_register x29\n"
        "sub sp, sp, 512\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 18\n"
        "str x\\n, [x29, 16 + 8 * \\n]; .endr\n"
        "mov x16, sp\n"
        ".irp range, v0.2d-v3.2d, v4.2d-v7.2d, v8.2d-v11.2d, v12.2d-v15.2d, v16.2d-v19.2d,"
        "v20.2d-v23.2d, v24.2d-v27.2d, v28.2d-v31.2d\n"
        "st1 {\\range}, [x16], 64; .endr\n"
        "adrp x16, detour_target; ldr x16, [x16, :lo12:detour_target]; blr x16\n"
        ".irp range, v0.2d-v3.2d, v4.2d-v7.2d, v8.2d-v11.2d, v12.2d-v15.2d, v16.2d-v19.2d,"
        "v20.2d-v23.2d, v24.2d-v27.2d, v28.2d-v31.2d\n"
        "ld1 {\\range}, [sp], 64; .endr\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 18\n"
        "ldr x\\n, [x29, 16 + 8 * \\n]; .endr\n"
        "ldp x29, x30, [sp], 176; .cfi_def_cfa sp, 0; .cfi_restore x29; .cfi_restore x30\n"
        "ret; .cfi_endproc\n"
        ".size detour_entry, . - detour_entry\n"
        ".popsection");

/* Whether an empty function may have it. Volatile accesses keep such a one from being removed. */
static bool is_idle(uint32_t instruction)
{
    static const struct pattern idle[] = {
        {0xd503201f, 0x7f << 5},                                      /* nop, bti, paciasp... */
        {0xa9807bfd, ANY_PAIR_OFFSET},                                /* stp x29, x30, [sp, N]! */
        {0xa8c07bfd, ANY_PAIR_OFFSET},                                /* ldp x29, x30, [sp], N */
        {0x91000000, 1 << 30 | ANY_12_BITS | ANY_BASE | ANY_TARGET},  /* add or sub N; mov sp */
        {0x90000000, 0x60ffffff},                                     /* adrp */
        {0x52800000, 0x807fffff},                                     /* mov a constant */
        {0x39400000, 3U << 30 | ANY_12_BITS | ANY_BASE | ANY_TARGET}, /* a load of any width */
        {0x390003e0, 3U << 30 | ANY_12_BITS | ANY_TARGET},            /* a store to [sp, N] */
    };
    for (size_t i = 0; i < COUNT_OF(idle); i++) {
        if (matches(instruction, idle[i]))
            return true;
    }
    return false;
}

static bool is_empty(const uint32_t *function)
{
    const uint32_t *end = function;
    while (end < function + MOST_IDLE_INSTRUCTIONS && is_idle(*end))
        end++;
    return *end == RETURN;
}

static bool is_in_reach(uintptr_t from, uintptr_t to)
{
    return to - from + BRANCH_REACH < 2 * (uintptr_t)BRANCH_REACH;
}

/* The function may be one instruction long, so its branch goes through a page nearby. That is
 * sought below it, since a program's heap grows above. Returns 0 if there is none. */
static uintptr_t make_relay(uintptr_t function, size_t page_size)
{
    for (uintptr_t distance = 1 << 16; distance < function && distance < BRANCH_REACH;
         distance += distance / 4) {
        void *page = mmap((void *)((function - distance) & ~(page_size - 1)), page_size,
                          PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page == MAP_FAILED)
            break;
        write_far_jump(page, detour_entry);
        if (is_in_reach(function, (uintptr_t)page) &&
            mprotect(page, page_size, PROT_READ | PROT_EXEC) == 0)
            return (uintptr_t)page;
        munmap(page, page_size);
    }
    return 0;
}

bool detour_empty_function(void *function, void (*replacement)(void))
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    uintptr_t from = (uintptr_t)function;
    void *page = (void *)(from & ~(page_size - 1));
    /* Without PROT_BTI, since the branch replaces the function's landing pad. */
    if (!function || !is_empty(function) ||
        mprotect(page, page_size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    detour_target = replacement;
    uintptr_t to = (uintptr_t)detour_entry;
    to = is_in_reach(from, to) ? to : make_relay(from, page_size);
    if (to) {
        *(uint32_t *)function = 0x14000000 | ((uint32_t)(to - from) >> 2 & 0x03ffffff); /* b */
        __builtin___clear_cache((char *)function, (char *)function + sizeof(uint32_t));
    }
    mprotect(page, page_size, PROT_READ | PROT_EXEC);
    return to != 0;
}
