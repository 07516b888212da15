/* How each method's own and total weight changed, and whether noise can explain it. */
#ifndef TOOLS_REPORT_DIFF_CHANGES_H
#define TOOLS_REPORT_DIFF_CHANGES_H

#include "tools/report/diff/comparison.h"

void find_changes(struct comparison *comparison);

#endif
