/* A code's instructions with their jumps, lines and call targets, for `annotate` and the page. */
#ifndef TOOLS_REPORT_ANNOTATE_INSTRUCTIONS_H
#define TOOLS_REPORT_ANNOTATE_INSTRUCTIONS_H

#include "tools/arch/arch.h"
#include "tools/formats/profile.h"

#include <capstone/capstone.h>

enum {
    JUMP_LANES = 6,
    NO_ROW = -1,
    LONGEST_INSTRUCTION_TEXT = 256,
};

struct instruction_row {
    uint64_t offset;
    struct instruction instruction;
    bool is_valid;
    bool is_target;
    char lanes[JUMP_LANES + 2];      /* the jumps that pass, drawn with ,`|-> */
    long target;                     /* the row that it jumps to */
    uint32_t callee;                 /* the other code that it calls or jumps to, or 0 */
    const struct profile_mark *line; /* if another starts here */
};

struct instructions {
    const struct arch *arch;
    const struct profile *profile;
    const struct profile_code *code;
    const uint8_t *bytes;
    csh capstone;
    VECTOR(struct instruction_row) rows;
};

/* NULL if we do not hold the profile's. */
const struct arch *instructions_arch(const struct profile *profile);

/* False, with nothing to close, if the profile does not have the code's bytes, or they are of such
 * an architecture. */
bool instructions_open(struct instructions *all, const struct profile *profile,
                       const struct profile_code *code);
void instructions_close(struct instructions *all);

/* `operands` take the place of its own, unless NULL. */
void instructions_spell(const struct instructions *all, const struct instruction_row *row,
                        const char *operands, char text[static LONGEST_INSTRUCTION_TEXT]);

#endif
