#include "agent/arch/one_call.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool call_once_and_replace(void *function, void (*call)(void), void (*replacement)(void))
{
    const uint8_t jump_through_next_word[] = {0xff, 0x25, 0, 0, 0, 0};
    uint8_t *target = (uint8_t *)function + sizeof jump_through_next_word;
    uint8_t *pages = (uint8_t *)((uintptr_t)function & ~((uintptr_t)sysconf(_SC_PAGESIZE) - 1));
    size_t size = (size_t)(target - pages) + sizeof replacement;
    if (mprotect(pages, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    call();
    memcpy(function, jump_through_next_word, sizeof jump_through_next_word);
    memcpy(target, &replacement, sizeof replacement);
    mprotect(pages, size, PROT_READ | PROT_EXEC);
    return true;
}
