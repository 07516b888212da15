/* The rules that a JIT has given with its code: as jitagent.h's table, or as an .eh_frame. */
#ifndef TOOLS_UNWIND_STATED_RULES_H
#define TOOLS_UNWIND_STATED_RULES_H

#include "tools/arch/arch.h"
#include "tools/space/jit_code.h"

bool has_stated_rules(const struct jit_code *code);

/* RULE_NONE where it has stated nothing, or nothing that can be used. */
struct rule stated_rule(const struct arch *arch, const struct jit_code *code, uint64_t offset);

#endif
