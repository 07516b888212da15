/* Finds that a thread pool was starved, and what blocked its threads. */
#ifndef TOOLS_REPORT_TERMINAL_STARVATION_H
#define TOOLS_REPORT_TERMINAL_STARVATION_H

#include "tools/formats/profile.h"

#include <stdio.h>

/* Writes nothing if none was. `width` is the terminal's, or 0. */
void write_starvation(FILE *stream, const struct profile *profile, size_t width);

#endif
