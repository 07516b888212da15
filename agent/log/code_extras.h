/* Writes the tables of common/code_extras.h: a code's inlined frames and its unwind information. */
#ifndef AGENT_LOG_CODE_EXTRAS_H
#define AGENT_LOG_CODE_EXTRAS_H

#include "agent/log/log_file.h"
#include "common/code_extras.h"

struct extras_plan {
    uint32_t sizes[EXTRA_TAG_COUNT]; /* 0 for a table that is left out */
};

/* Returns the size of them all. */
uint32_t code_extras_plan(const struct jitagent_code *code, struct extras_plan *plan);
void code_extras_write(struct log_draft *draft, const struct jitagent_code *code,
                       const struct extras_plan *plan);

#endif
