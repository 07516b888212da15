/* The formats of a report, one to a file. Each returns false only after setting the view's error.
 */
#ifndef TOOLS_REPORT_FORMATS_H
#define TOOLS_REPORT_FORMATS_H

#include "tools/report/view.h"

#include <stdio.h>

bool write_summary(FILE *stream, const struct view *view);
bool write_top(FILE *stream, const struct view *view);
bool write_callers(FILE *stream, const struct view *view);
bool write_callees(FILE *stream, const struct view *view);
bool write_folded(FILE *stream, const struct view *view);
bool write_pprof(FILE *stream, const struct view *view);
bool write_speedscope(FILE *stream, const struct view *view);
bool write_firefox(FILE *stream, const struct view *view);

/* The lines at the head of `top`: how much was sampled, and how far it can be trusted. */
void write_overview(FILE *stream, const struct view *view);

#endif
