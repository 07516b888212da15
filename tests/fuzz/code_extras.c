/* The input is the tables of a code load: its inlined frames, unwind rules and .eh_frame. */
#include "tests/fuzz/fuzz.h"

#include "tools/arch/x86_64/arch.h"
#include "tools/merge/lines/inlined_frames.h"
#include "tools/unwind/stated_rules.h"

static void fuzz(struct cursor input)
{
    struct jit_code code = {.first_address = 0x1000, .size = 64, .extras = input};
    struct profile profile;
    profile_init(&profile);
    struct positions positions = {.profile = &profile};
    for (uint64_t offset = 0; offset < code.size; offset += 7) {
        stated_rule(arch_x86_64, &code, offset);
        inlined_frames_find(&positions, &code, offset);
    }
    inlined_frames_mark(&positions, &code);
    hash_index_free(&positions.index);
    profile_free(&profile);
}
