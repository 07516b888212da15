/* The rule for code whose start is not known, from what it does on its way to a return. */
#ifndef TOOLS_ARCH_X86_64_EPILOGUE_SCAN_H
#define TOOLS_ARCH_X86_64_EPILOGUE_SCAN_H

#include "common/cursor.h"
#include "tools/unwind/rule.h"

/* `start` is the offset in `code` of the next instruction to run. RULE_NONE if no path from there
 * reaches a return with a stack pointer that can be told. */
struct rule epilogue_scan_rule(struct cursor code, size_t start);

#endif
