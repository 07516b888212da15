/* Code for the programs that play a JIT. */
#ifndef TESTS_PROGRAMS_MACHINE_CODE_H
#define TESTS_PROGRAMS_MACHINE_CODE_H

#include <stdint.h>
#include <string.h>

/* A function that loops as often as its argument says. */
#ifdef __aarch64__
static const uint32_t count_down[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0}; /* subs; b.ne; ret */
#else
static const uint8_t count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3}; /* dec; jnz; ret */
#endif

static inline void *copy_code(void *target, const void *code, size_t size)
{
    memcpy(target, code, size);
    __builtin___clear_cache((char *)target, (char *)target + size);
    return target;
}

#endif
