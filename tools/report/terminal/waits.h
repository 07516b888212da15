/* The off-CPU view as a table needs it. Every wait ends in the scheduler, and most of the time is
 * that of threads with nothing to do. */
#ifndef TOOLS_REPORT_TERMINAL_WAITS_H
#define TOOLS_REPORT_TERMINAL_WAITS_H

#include "tools/report/view.h"

#include <stdio.h>

struct own_waits {
    /* Each wait is at its innermost own frame, and those without one are left out. It borrows all
     * but `self` from the whole view. */
    struct view view;
    bool *is_apart; /* for each node of the view: it was left out */
};

void own_waits_find(struct own_waits *waits, const struct view *view);
void own_waits_free(struct own_waits *waits);

/* What was left out, by the name of its thread. */
void write_other_waits(FILE *stream, const struct own_waits *waits);

#endif
