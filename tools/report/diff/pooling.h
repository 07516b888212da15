/* Makes one typical run of each side's runs, and finds how far the whole may move by chance. */
#ifndef TOOLS_REPORT_DIFF_POOLING_H
#define TOOLS_REPORT_DIFF_POOLING_H

#include "tools/report/diff/comparison.h"

void pool_runs(struct comparison *comparison);

#endif
