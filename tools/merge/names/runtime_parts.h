/* Tells which part of a runtime a function of its own file belongs to. */
#ifndef TOOLS_MERGE_NAMES_RUNTIME_PARTS_H
#define TOOLS_MERGE_NAMES_RUNTIME_PARTS_H

#include "tools/formats/profile.h"
#include "tools/space/module.h"

/* Where a runtime's file has its `collector_text`, or 0. */
uint64_t find_collector_text(const struct module *module);

/* The kind of `code`, a function of `module`, or its present one if nothing tells better. `symbol`
 * may be NULL, and `collector_text` 0. */
enum code_kind runtime_part_of(const struct module *module, const struct profile_code *code,
                               const char *symbol, uint64_t collector_text);

#endif
