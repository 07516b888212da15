/* Runs need not have been sampled alike. This finds what they have in common. */
#ifndef TOOLS_REPORT_DIFF_COMMON_GROUND_H
#define TOOLS_REPORT_DIFF_COMMON_GROUND_H

#include "tools/report/diff/comparison.h"

/* Sets the unit, each run's scale and coarseness, and what is done about the kernel. */
void find_common_ground(struct comparison *comparison);

#endif
