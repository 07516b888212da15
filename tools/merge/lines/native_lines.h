/* Source lines and inlined functions of native code, from DWARF. */
#ifndef TOOLS_MERGE_LINES_NATIVE_LINES_H
#define TOOLS_MERGE_LINES_NATIVE_LINES_H

#include "tools/merge/lines/positions.h"
#include "tools/space/elf_file.h"

struct native_lines;

/* NULL if the file has no DWARF. */
struct native_lines *native_lines_open(struct elf_file *file);
void native_lines_close(struct native_lines *lines);

/* The number of the innermost position, or 0. */
uint32_t native_lines_find(struct native_lines *lines, struct positions *positions,
                           uint64_t address);

/* For going through a function: the position, without inlining, if `address` is in another row of
 * the line table than `last_row`; otherwise 0. */
uint32_t native_lines_find_start(struct native_lines *lines, struct positions *positions,
                                 uint64_t address, const void **last_row);

#endif
