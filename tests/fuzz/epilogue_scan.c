/* Code in a process's memory, entered in the middle. */
#include "tests/fuzz/fuzz.h"

#include "tools/arch/x86_64/epilogue_scan.h"

static void fuzz(struct cursor input)
{
    epilogue_scan_rule(input, input.size / 2);
}
