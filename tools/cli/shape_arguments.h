/* The options that `report` and `diff` share for shaping a profile. */
#ifndef TOOLS_CLI_SHAPE_ARGUMENTS_H
#define TOOLS_CLI_SHAPE_ARGUMENTS_H

#include "tools/cli/arguments.h"
#include "tools/report/shape/shape.h"

struct shape_arguments {
    const char *mine, *sort, *group, *from, *to;
};

// clang-format off
#define SHAPE_OPTIONS(given) \
    {"mine", 0, "PATTERNS", "only your own frames, each with what it calls; as in --mine='Shop.*'", \
     .text = &(given).mine, .list = true, .implied = ""}, \
    {"sort", 0, "ORDER", "self (the default) or total", .text = &(given).sort}, \
    {"group", 0, "UNIT", "add up by method (the default), type, namespace or module", \
     .text = &(given).group}, \
    {"from", 0, "TIME", "leave out what came before, as in 2.5, 1m, -10s from the end, or a date", \
     .text = &(given).from}, \
    {"to", 0, "TIME", "leave out what came after", .text = &(given).to}
// clang-format on

/* These exit after wrong usage. */
struct time_bound parse_time(const struct command *command, const char *option, const char *text);
struct shape parse_shape(const struct command *command, const struct shape_arguments *given);

#endif
