/* The text of `perf script`, for the tools that read it. */
#ifndef TOOLS_REPORT_EXPORT_PERF_SCRIPT_H
#define TOOLS_REPORT_EXPORT_PERF_SCRIPT_H

#include "tools/report/formats.h"

/* As traceshark needs it if there are scheduler events, and otherwise with pids. */
bool write_perf_script(FILE *stream, const struct view *view);

/* As PerfView needs the perf.data.txt of an archive. */
bool write_perfview(FILE *stream, const struct view *view);

#endif
