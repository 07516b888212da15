/* The counts and rates of `stat`, as a table or as JSON Lines. */
#ifndef TOOLS_COUNTERS_STAT_OUTPUT_H
#define TOOLS_COUNTERS_STAT_OUTPUT_H

#include "tools/counters/stat_rows.h"

#include <stdio.h>

struct stat_output {
    struct stat_rows *rows;
    FILE *stream;
    bool as_json;
    uint64_t printed_until; /* this and all times are nanoseconds from the start */
};

/* What the rows' readings have gained since the last interval. */
void stat_print_interval(struct stat_output *output, uint64_t time);

void stat_print_totals(const struct stat_output *output, uint64_t time);

#endif
