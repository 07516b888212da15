/* Code in a process's memory, entered in the middle. */
#include "tests/fuzz/fuzz.h"

#include "tools/unwind/x86_64/way_out.h"

static void fuzz(struct cursor input)
{
    way_out_rule(input, input.size / 2);
}
