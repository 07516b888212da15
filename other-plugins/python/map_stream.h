/* Gives CPython a stream that feeds the agent where it would open /tmp/perf-PID.map. So the lines
 * get times and the code's bytes, a fork child inherits them, and no file is left. */
#ifndef OTHER_PLUGINS_PYTHON_MAP_STREAM_H
#define OTHER_PLUGINS_PYTHON_MAP_STREAM_H

#include <stdbool.h>

/* `interpreter` is an address in it. False if it does not open files in the known way. */
bool map_stream_divert(const void *interpreter);

#endif
