/* Fills in a comparison from its runs. */
#ifndef TOOLS_REPORT_DIFF_COMPARE_RUNS_H
#define TOOLS_REPORT_DIFF_COMPARE_RUNS_H

#include "tools/report/diff/comparison.h"

/* False after an error if the runs cannot be compared. It is to be freed either way. */
bool compare_runs(struct comparison *comparison, struct error *error);
void comparison_free(struct comparison *comparison);

#endif
