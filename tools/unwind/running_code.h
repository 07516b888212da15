/* Rules for JIT code whose bytes no file has yet, read from the memory of its process. A perf map
 * has no bytes at all, and most JITs buffer their jitdump until long after the code has run. */
#ifndef TOOLS_UNWIND_RUNNING_CODE_H
#define TOOLS_UNWIND_RUNNING_CODE_H

#include "tools/unwind/found_rule.h"

struct running_code;

struct running_code *running_code_create(void);
void running_code_free(struct running_code *running);

/* Returns how many bytes there were before any unreadable page. */
size_t running_code_read(const struct process *process, uint64_t address, void *bytes, size_t size);

/* As `rules_find`, but never NULL. An answer is used for a moment, because the
 * code may be replaced unseen, and for good once the process has gone. */
const struct found_rule *running_code_rule(struct running_code *running,
                                           const struct process *process, uint64_t address);

#endif
