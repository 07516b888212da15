/* Reads instructions as lines of hexadecimal bytes, and prints those whose length we get wrong. */
#include "tools/arch/x86_64/instruction.h"

#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    char line[256];
    while (fgets(line, sizeof line, stdin)) {
        uint8_t bytes[96] = {0};
        size_t length = 0;
        for (char *at = line, *end; length < 32; at = end) {
            unsigned long byte = strtoul(at, &end, 16);
            if (end == at)
                break;
            bytes[length++] = (uint8_t)byte;
        }
        struct x86_instruction instruction;
        if (!x86_decode(&instruction, bytes, sizeof bytes) || instruction.length != length)
            fputs(line, stdout);
    }
    return 0;
}
