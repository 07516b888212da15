/* Reads A64 instructions as hexadecimal words, and prints for each what we take it to do: its flow,
 * its distance, what it adds to its base, its constant, and the registers that it changes. */
#include "tools/arch/aarch64/instruction.h"

#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    static const char *const flows[] = {"next",     "call",   "branch", "jump",
                                        "indirect", "return", "trap"};
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        struct a64_instruction instruction;
        bool is_valid = a64_decode(&instruction, (uint32_t)strtoul(line, NULL, 16));
        bool has_constant = instruction.effect == A64_SET || instruction.effect == A64_COPY ||
                            instruction.effect >= A64_LOAD;
        printf("%s %d %d ", is_valid ? flows[instruction.flow] : "invalid", instruction.distance,
               instruction.step);
        printf(has_constant ? "%ld" : "-", instruction.constant);
        bool writes = instruction.effect >= A64_CLOBBER && instruction.effect != A64_STORE;
        bool writes_both = instruction.effect == A64_CLOBBER || instruction.effect == A64_LOAD;
        if (writes && instruction.first != A64_NONE)
            printf(" %d", instruction.first);
        if (writes_both && instruction.second != A64_NONE)
            printf(" %d", instruction.second);
        putchar('\n');
    }
    return 0;
}
