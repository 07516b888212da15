/* Finds the rule for an address, from whichever source its code has, behind a cache of fixed size.
 */
#ifndef TOOLS_UNWIND_RULES_H
#define TOOLS_UNWIND_RULES_H

#include "tools/unwind/found_rule.h"

struct rules;

struct rules *rules_create(const struct arch *arch);
const struct arch *rules_arch(const struct rules *rules);
void rules_free(struct rules *rules);

/* For processes that still run: JIT code that no file has the bytes of is read from them. */
void rules_allow_reading_memory(struct rules *rules);

/* NULL outside executable memory; otherwise valid until the next call. For a return address, pass
 * the address before it. */
const struct found_rule *rules_find(struct rules *rules, const struct process *process,
                                    uint64_t address);

#endif
