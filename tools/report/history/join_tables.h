/* Copies the tables that samples refer to from one profile into another, each item only once. */
#ifndef TOOLS_REPORT_HISTORY_JOIN_TABLES_H
#define TOOLS_REPORT_HISTORY_JOIN_TABLES_H

#include "tools/formats/profile.h"

/* Of the items that the whole has. All zeros to begin with. */
struct table_indexes {
    struct hash_index modules, positions, codes, frames, processes, threads;
};

/* For each item of a part, its number in the whole. */
struct renumbering {
    uint32_t *strings, *modules, *positions, *codes, *frames, *stacks, *processes, *threads,
        *labels;
};

struct renumbering join_tables(struct profile *whole, struct table_indexes *indexes,
                               const struct profile *part);

void renumbering_free(struct renumbering *numbers);
void table_indexes_free(struct table_indexes *indexes);

#endif
