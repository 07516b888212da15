#include "agent/arch/one_call.h"

#include "agent/arch/aarch64/instructions.h"

#include <sys/mman.h>
#include <unistd.h>

bool call_once_and_replace(void *function, void (*call)(void), void (*replacement)(void))
{
    char *pages = (char *)((uintptr_t)function & ~((uintptr_t)sysconf(_SC_PAGESIZE) - 1));
    size_t size = (size_t)((char *)function - pages) + FAR_JUMP_SIZE;
    /* Without PROT_BTI, since the jump replaces the function's landing pad. */
    if (mprotect(pages, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    call();
    write_far_jump(function, replacement);
    mprotect(pages, size, PROT_READ | PROT_EXEC);
    return true;
}
