/* Reads a perf map: lines of "START SIZE NAME", in every spelling that producers and editors use.
 */
#ifndef TOOLS_FORMATS_PERF_MAP_H
#define TOOLS_FORMATS_PERF_MAP_H

#include "common/code_record.h"
#include "tools/base/message.h"

struct perf_map {
    const struct warnings *warnings;
    const char *path; /* for messages */
    char *text;       /* the reader terminates the names in place */
    size_t size;
    size_t at;
    size_t line; /* of the last record */
    size_t bad_lines;
    char *last_line; /* a copy, if there was no room to terminate it; the owner frees it */
};

/* Warns about lines that it cannot use, and goes on. */
bool perf_map_next(struct perf_map *map, struct code_record *record);

#endif
