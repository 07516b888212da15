/* How an assembler is told that bytes are instructions. */
#ifndef COMMON_IMAGE_ARCH_INSTRUCTION_WORDS_H
#define COMMON_IMAGE_ARCH_INSTRUCTION_WORDS_H

#include <elf.h>
#include <stddef.h>

/* The directive for words of 32 bits, or NULL where `.byte` will do. For arm64 that marks data,
 * which objdump does not disassemble. */
static inline const char *instruction_word_directive(unsigned elf_machine)
{
    return elf_machine == EM_AARCH64 ? ".inst" : NULL;
}

#endif
