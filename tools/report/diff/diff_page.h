/* The differential flame graph. tools/report/html/viewer/diff-page.js describes the other side. */
#ifndef TOOLS_REPORT_DIFF_DIFF_PAGE_H
#define TOOLS_REPORT_DIFF_DIFF_PAGE_H

#include "tools/base/error.h"
#include "tools/report/diff/comparison.h"

#include <stdio.h>

bool write_diff_page(FILE *stream, const struct comparison *comparison, struct error *error);

#endif
