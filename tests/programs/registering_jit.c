/* A JIT that tells only gdb of its code. It loads each object file's first section of code at one
 * address, runs it for a while and unregisters it. Usage: registering_jit VERSION OBJECT... */
#include "tests/programs/machine_code.h"

#include <elf.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

struct entry {
    struct entry *next, *previous;
    char *object;
    uint64_t size;
};

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
struct {
    uint32_t version, action;
    struct entry *relevant, *first;
} __jit_debug_descriptor;

void __jit_debug_register_code(void);

__attribute__((noinline)) void __jit_debug_register_code(void)
{
    __asm__ volatile("" ::: "memory");
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Calls it as a compiler may that knows it to be empty, and checks that nothing has changed. */
static void notify(uint32_t action, struct entry *entry)
{
    __jit_debug_descriptor.action = action;
    __jit_debug_descriptor.relevant = entry;
    __jit_debug_descriptor.first = action == 1 ? entry : NULL;
    uint64_t a = 1, c = 2, d = 3, si = 4, di = 5;
    double first = 1.5, second = 2.5;
    errno = EDOM;
#ifdef __aarch64__
    __asm__ volatile("bl __jit_debug_register_code"
                     : "+r"(a), "+r"(c), "+r"(d), "+r"(si), "+r"(di), "+w"(first), "+w"(second)
                     :
                     : "memory", "cc", "x16", "x17", "x30");
#else
    __asm__ volatile("sub $136, %%rsp; call __jit_debug_register_code; add $136, %%rsp"
                     : "+a"(a), "+c"(c), "+d"(d), "+S"(si), "+D"(di), "+x"(first), "+x"(second)
                     :
                     : "memory", "cc");
#endif
    if (a != 1 || c != 2 || d != 3 || si != 4 || di != 5 || first + second != 4 || errno != EDOM)
        abort();
}

static int load(char *object, void *memory)
{
    const Elf64_Ehdr *header = (const void *)object;
    Elf64_Shdr *section = (void *)(object + header->e_shoff);
    if (memcmp(object, ELFMAG, SELFMAG) != 0)
        return 0;
    while (!(section->sh_flags & SHF_EXECINSTR) || !section->sh_size)
        section++;
    copy_code(memory, object + section->sh_offset, section->sh_size);
    section->sh_addr = (uintptr_t)memory;
    return 1;
}

int main(int count, char **arguments)
{
    static _Alignas(16) char object[1 << 16];
    void *memory =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    __jit_debug_descriptor.version = (uint32_t)strtoul(arguments[1], NULL, 10);
    for (int i = 2; i < count; i++) {
        FILE *file = fopen(arguments[i], "rbe");
        if (!file)
            return 1;
        static struct entry entry;
        entry = (struct entry){.object = object, .size = fread(object, 1, sizeof object, file)};
        fclose(file);
        int is_loaded = load(object, memory);
        notify(1, &entry);
        for (clock_t end = clock() + CLOCKS_PER_SEC / 8; is_loaded && clock() < end;)
            ((void (*)(long))memory)(1000000);
        notify(2, &entry);
    }
    puts("done");
    return 0;
}
