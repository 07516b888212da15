/* Code in a process's memory, entered in the middle. */
#include "tests/fuzz/fuzz.h"

#include "tools/arch/x86_64/arch.h"

static void fuzz(struct cursor input)
{
    x86_epilogue_scan_rule(input, input.size / 2);
}
