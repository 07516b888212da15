#include "agent/arch/detour.h"

#include "common/basics.h"

#include <cpuid.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    JUMP_SIZE = 5,
    SHORT_JUMP_SIZE = 2,
    MOST_IDLE_BYTES = 32,
};

/* A compiler that has seen the empty function keeps values in any register across the call, and
 * need not align the stack for it. So this saves them all, with the vector state up to AVX-512. */
__attribute__((visibility("hidden"))) void detour_entry(void);
__attribute__((used)) static void (*detour_target)(void);
__attribute__((used)) static bool detour_has_xsave;
__asm__(".pushsection .text\n"
        ".type detour_entry, @function\n"
        "detour_entry: .cfi_startproc\n"
        "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
        ".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11; push %\\r; .endr\n"
        "sub $2688, %rsp; and $-64, %rsp\n"
        "lea 512(%rsp), %rdi; mov $8, %ecx; xor %eax, %eax; rep stosq\n" /* xsave's header */
        "mov $0xe7, %eax; xor %edx, %edx\n"
        "cmpb $0, detour_has_xsave(%rip); je 1f\n"
        "xsave64 (%rsp); call *detour_target(%rip)\n"
        "mov $0xe7, %eax; xor %edx, %edx; xrstor64 (%rsp); jmp 2f\n"
        "1: fxsave64 (%rsp); call *detour_target(%rip); fxrstor64 (%rsp)\n"
        "2: lea -72(%rbp), %rsp\n"
        ".irp r, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax; pop %\\r; .endr\n"
        "pop %rbp; .cfi_def_cfa %rsp, 8\n"
        "ret; .cfi_endproc\n"
        ".size detour_entry, . - detour_entry\n"
        ".popsection");

/* The length of a mov, movzbl or lea from memory into rax or a part of it; 0 for any other. */
static size_t length_of_load(const uint8_t *code)
{
    const uint8_t *at = code + (*code == 0x48);
    bool is_movzbl = at[0] == 0x0f && at[1] == 0xb6;
    if (!is_movzbl && *at != 0x8a && *at != 0x8b && *at != 0x8d)
        return 0;
    at += 1 + is_movzbl;
    size_t opcode_length = (size_t)(at - code);
    switch (*at) {
    case 0x00: return opcode_length + 1;                    /* (%rax) */
    case 0x40:                                              /* N(%rax) */
    case 0x45: return opcode_length + 2;                    /* N(%rbp) */
    case 0x44: return opcode_length + 3;                    /* N(%rsp) */
    case 0x05: return opcode_length + 1 + sizeof(uint32_t); /* N(%rip) */
    default: return 0;
    }
}

/* The length of the instruction at `code` if it is one that an empty function may have, or 0. */
static size_t idle_length(const uint8_t *code)
{
    static const char *const idle[] = {
        "\xf3\x0f\x1e\xfa", /* endbr64 */
        "\x55",             /* push %rbp */
        "\x48\x89\xe5",     /* mov %rsp, %rbp */
        "\x5d",             /* pop %rbp */
        "\x90",             /* nop */
    };
    for (size_t i = 0; i < COUNT_OF(idle); i++) {
        if (strncmp((const char *)code, idle[i], strlen(idle[i])) == 0)
            return strlen(idle[i]);
    }
    /* Volatile accesses keep the function from being removed: movb $N, -M(%rsp), and loads. */
    if (strncmp((const char *)code, "\xc6\x44\x24", 3) == 0 && code[3] >= 0x80)
        return 5;
    return length_of_load(code);
}

/* Whether compilers and linkers fill the gap before a function with this: int3 or any nop. */
static bool is_padding(const uint8_t *code)
{
    while (*code == 0x66 || *code == 0x2e)
        code++;
    return *code == 0xcc || *code == 0x90 || (code[0] == 0x0f && code[1] == 0x1f);
}

/* Where the function ends, if it does nothing; otherwise NULL. */
static const uint8_t *end_if_empty(const uint8_t *function)
{
    const uint8_t *end = function;
    while (end < function + MOST_IDLE_BYTES && idle_length(end))
        end += idle_length(end);
    return *end == 0xc3 ? end + 1 : NULL;
}

static int find_segment_end(struct dl_phdr_info *file, size_t size, void *context)
{
    uintptr_t *address = context;
    (void)size;
    for (const Elf64_Phdr *each = file->dlpi_phdr; each < file->dlpi_phdr + file->dlpi_phnum;
         each++) {
        uintptr_t start = file->dlpi_addr + each->p_vaddr;
        if (each->p_type == PT_LOAD && *address - start < each->p_memsz) {
            *address = start + each->p_memsz;
            return true;
        }
    }
    return false;
}

/* Where the jump can go: over the function, or at a place that a short jump reaches; or 0. */
static uintptr_t find_room(const uint8_t *function, size_t page_size)
{
    const uint8_t *end = end_if_empty(function);
    uintptr_t start = (uintptr_t)function;
    if (!end || end >= function + JUMP_SIZE)
        return end ? start : 0;
    /* Padding that starts here reaches the next function's alignment, of at least 8 bytes. */
    if (align_up((uintptr_t)end, 8) >= start + JUMP_SIZE && is_padding(end) &&
        is_padding(end + (*end == 0x90 || *end == 0xcc)))
        return start;
    /* The last function has only a few zeros before .fini, but the rest of the page is unused. */
    uintptr_t unused = start;
    bool fits = *end == 0 && dl_iterate_phdr(find_segment_end, &unused) &&
                unused >= start + SHORT_JUMP_SIZE && unused - start - SHORT_JUMP_SIZE <= INT8_MAX &&
                unused + JUMP_SIZE <= align_up(unused, page_size);
    return fits ? unused : 0;
}

static bool is_in_reach(uintptr_t from, uintptr_t to)
{
    int64_t distance = (int64_t)(to - from - JUMP_SIZE);
    return distance == (int32_t)distance;
}

/* A program lies too far from the libraries for one jump, so it goes through a page nearby. That
 * is sought below the program, since its heap grows above. Returns 0 if there is none. */
static uintptr_t make_relay(uintptr_t function, size_t page_size)
{
    const uint8_t jump_through_next_word[] = {0xff, 0x25, 0, 0, 0, 0};
    void (*entry)(void) = detour_entry;
    for (uintptr_t distance = 1 << 16; distance < function && distance < 1U << 31; distance *= 2) {
        uint8_t *page = mmap((void *)((function - distance) & ~(page_size - 1)), page_size,
                             PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page == MAP_FAILED)
            break;
        memcpy(page, jump_through_next_word, sizeof jump_through_next_word);
        memcpy(page + sizeof jump_through_next_word, &entry, sizeof entry);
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
    uintptr_t from = function ? find_room(function, page_size) : 0;
    if (!from)
        return false;
    unsigned eax, ebx, ecx = 0, edx;
    __get_cpuid(1, &eax, &ebx, &ecx, &edx);
    detour_has_xsave = ecx & bit_OSXSAVE;
    detour_target = replacement;

    uintptr_t to = (uintptr_t)detour_entry;
    void *pages = (void *)((uintptr_t)function & ~(page_size - 1));
    size_t size = from + JUMP_SIZE - (uintptr_t)pages;
    if (mprotect(pages, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    to = is_in_reach(from, to) ? to : make_relay(from, page_size);
    if (to) {
        uint8_t jump[JUMP_SIZE] = {0xe9};
        uint32_t distance = (uint32_t)(to - from - JUMP_SIZE);
        memcpy(jump + 1, &distance, sizeof distance);
        memcpy((void *)from, jump, sizeof jump);
        const uint8_t short_jump[] = {0xeb,
                                      (uint8_t)(from - (uintptr_t)function - SHORT_JUMP_SIZE)};
        if (from != (uintptr_t)function)
            memcpy(function, short_jump, sizeof short_jump);
    }
    mprotect(pages, size, PROT_READ | PROT_EXEC);
    return to != 0;
}
