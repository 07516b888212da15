/* The record stage: samples a command, a running process or the whole machine, and leaves a trace
 * that is not merged yet. */
#ifndef TOOLS_RECORD_RECORD_H
#define TOOLS_RECORD_RECORD_H

#include "tools/record/options.h"

struct record_result {
    bool has_trace;
    int status; /* what `record` should exit with */
};

struct record_result record_command(const struct record_options *options, struct error *error);

#endif
