/* The options of `record` that choose among the processes of a whole machine. */
#ifndef TOOLS_CLI_MACHINE_ARGUMENTS_H
#define TOOLS_CLI_MACHINE_ARGUMENTS_H

#include "tools/cli/arguments.h"
#include "tools/record/options.h"

struct machine_arguments {
    const char *take, *leave;
};

// clang-format off
#define MACHINE_OPTIONS(given) \
    {"take", 0, "RULE", \
     "with -a: only processes that match name=PATTERN, cgroup=PATTERN or env=NAME[=PATTERN]", \
     .text = &(given).take, .list = true}, \
    {"leave", 0, "RULE", "with -a: never attach to, store or push a process that matches", \
     .text = &(given).leave, .list = true}
// clang-format on

/* Sets `options->rules`, for the caller to free. It exits after wrong usage. */
void parse_machine_arguments(const struct command *command, const struct machine_arguments *given,
                             struct record_options *options);

#endif
