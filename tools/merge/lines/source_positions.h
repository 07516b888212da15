/* Where in the source a code's instructions come from, whichever kind of code it is. */
#ifndef TOOLS_MERGE_LINES_SOURCE_POSITIONS_H
#define TOOLS_MERGE_LINES_SOURCE_POSITIONS_H

#include "tools/merge/lines/native_lines.h"
#include "tools/merge/lines/precompiled_inlining.h"
#include "tools/space/machine.h"
#include "tools/space/managed_lines.h"
#include "tools/space/native_aot.h"

/* What is worked out once for each module. */
struct module_details {
    uint32_t number;
    enum code_kind kind;
    uint64_t collector_text; /* see runtime_parts.h */
    bool opened_lines;
    struct native_lines *lines;
    struct symbol_file *symbols;
    struct native_aot *native_aot; /* or NULL */
    struct precompiled_inlining inlining;
    struct word_map methods; /* by profile code: a ReadyToRun method's index plus one, and token */
    struct word_map method_symbols; /* by profile code: those of the assembly that defines it */
};

struct line_finder {
    struct positions positions;
    struct managed_lines managed_lines;
    struct word_map details; /* by module id */
};

/* Sets the position and the IL offset of the frame that `site` has become. */
void locate_frame(struct line_finder *finder, const struct site *site, struct profile_frame *frame);

/* Adds a mark for the start of each line of the profile's `code`, which `site` lies in. */
void mark_lines(struct line_finder *finder, const struct site *site, uint32_t code);

#endif
