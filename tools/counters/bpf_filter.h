/* Translates a filter in the kernel's language for trace events into eBPF, with the same meaning:
 *
 *     fd == 3 && !(count < 16 || count & 1)
 *
 * The kernel stays the judge of what is a valid filter. It tells perf_event only that one is not,
 * so this parser also has the job of saying why. */
#ifndef TOOLS_COUNTERS_BPF_FILTER_H
#define TOOLS_COUNTERS_BPF_FILTER_H

#include "tools/bpf/code.h"

/* The code goes on if the record matches, and jumps to `rejected` if not. False if the filter has
 * strings or anything else that cannot be translated; the code is then of no use. */
bool filter_compile(struct code *code, const struct fields *fields, const char *filter,
                    code_label rejected);

/* What looks wrong in a filter, to be freed; or NULL. */
char *filter_mistake(const struct fields *fields, const char *filter);

#endif
