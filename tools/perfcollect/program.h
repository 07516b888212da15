/* Runs the optional programs that we work with: lttng, babeltrace2, perf and package managers. */
#ifndef TOOLS_PERFCOLLECT_PROGRAM_H
#define TOOLS_PERFCOLLECT_PROGRAM_H

#include "tools/base/error.h"

enum {
    PROGRAM_FAILED = -1, /* it could not be started, or was killed */
    PROGRAM_TIMED_OUT = -2,
};

bool program_is_installed(const char *name);

/* Both return its exit status or one of the above. `words` end with NULL. */

/* Out of the terminal's reach, so that Ctrl-C does not cut it short. What it printed is noted in
 * the log and left in `output` for the caller to free. With 0 `seconds` it may take for ever. */
int program_run_quietly(const char *const words[], unsigned seconds, char **output);

/* With our terminal and standard streams. If `is_shielded`, Ctrl-C does not reach it. */
int program_run(const char *const words[], bool is_shielded, struct error *error);

#endif
