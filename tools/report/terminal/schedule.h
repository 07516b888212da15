/* What the scheduler did with each thread, those that waited longest for a CPU first. */
#ifndef TOOLS_REPORT_TERMINAL_SCHEDULE_H
#define TOOLS_REPORT_TERMINAL_SCHEDULE_H

#include "tools/report/formats.h"

bool write_schedule(FILE *stream, const struct view *view);

#endif
