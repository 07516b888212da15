/* The parts into which --by has split a view: one for each combination of values, in whichever
 * process. */
#ifndef TOOLS_REPORT_TERMINAL_LABEL_GROUPS_H
#define TOOLS_REPORT_TERMINAL_LABEL_GROUPS_H

#include "tools/report/view.h"

struct label_groups {
    struct tree values; /* a group is a leaf, and the labels on its path are names of the view */
    uint32_t *of_node;  /* for each of the view's nodes */
    bool *is_label;     /* for each of the view's names */
    VECTOR(struct label_group {
        uint64_t weight;
        uint32_t node;
    })
    heaviest_first; /* with --method, only those that have it */
};

void label_groups_find(struct label_groups *groups, const struct view *view);
void label_groups_free(struct label_groups *groups);

#endif
