/* The input is the tables of a code load: its inlined frames, unwind rules and .eh_frame. */
#include "tests/fuzz/fuzz.h"

#include "tools/arch/x86_64/arch.h"
#include "tools/merge/lines/inlined_frames.h"
#include "tools/unwind/stated_rules.h"

static void fuzz(struct cursor input)
{
    struct jit_code code = {
        .first_address = 0x1000, .size = 64, .extras = input, .inlining = input};
    struct profile profile;
    profile_init(&profile);
    struct positions positions = {.profile = &profile};
    struct inlined_frames tables =
        inlined_frames_open(&positions, &(struct managed_lines){0}, &(struct jit_map){0}, &code);
    for (uint64_t offset = 0; offset < code.size; offset += 7) {
        stated_rule(arch_x86_64, &code, offset);
        inlined_frames_position(&tables, inlined_frames_span_at(&tables, offset).frame, 0);
    }
    inlined_frames_mark(&tables, code.size);
    inlined_frames_mark_unplaced(&tables, code.size);
    inlined_frames_close(&tables);
    hash_index_free(&positions.index);
    profile_free(&profile);
}
