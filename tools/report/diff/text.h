/* A comparison as a table for the terminal, and as JSON Lines. */
#ifndef TOOLS_REPORT_DIFF_TEXT_H
#define TOOLS_REPORT_DIFF_TEXT_H

#include "tools/report/diff/gate.h"

#include <stdio.h>

void write_diff_table(FILE *stream, const struct comparison *comparison, const struct gate *gate,
                      size_t limit);
void write_diff_json(FILE *stream, const struct comparison *comparison);

#endif
