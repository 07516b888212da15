/* The rows of `stat`, and the counters that they need. */
#ifndef TOOLS_COUNTERS_STAT_ROWS_H
#define TOOLS_COUNTERS_STAT_ROWS_H

#include "tools/base/error.h"
#include "tools/counters/counter.h"

struct stat_row {
    char *name;
    const char *scope;     /* "all", "user" or "kernel" */
    bool is_hidden;        /* instructions that only the ratios need */
    struct reading before; /* at the end of the last interval */
    struct reading now;
};

/* Each row has the counter of its index. All zeros is a table without rows. */
struct stat_rows {
    struct counters counters;
    VECTOR(struct stat_row) all;
    bool has_ratios;
};

/* The events have to outlive the rows. False after an error. */
bool stat_rows_plan(struct stat_rows *rows, const struct event_list *events, bool splits_kernel,
                    struct error *error);
void stat_rows_free(struct stat_rows *rows);

/* For a row of misses, the instructions to divide them by; or NULL. */
const struct stat_row *stat_rows_instructions(const struct stat_rows *rows, size_t row);

#endif
