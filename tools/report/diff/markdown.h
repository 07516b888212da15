/* A comparison in GitHub's Markdown, for a comment on a pull request. */
#ifndef TOOLS_REPORT_DIFF_MARKDOWN_H
#define TOOLS_REPORT_DIFF_MARKDOWN_H

#include "tools/report/diff/gate.h"

#include <stdio.h>

void write_markdown(FILE *stream, const struct comparison *comparison, const struct gate *gate,
                    size_t limit);

#endif
