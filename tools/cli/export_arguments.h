/* The options that `record` and `report` share for their exports. */
#ifndef TOOLS_CLI_EXPORT_ARGUMENTS_H
#define TOOLS_CLI_EXPORT_ARGUMENTS_H

#include "tools/cli/arguments.h"

// clang-format off
#define LABEL_OPTION(labels) \
    {"label", 0, "KEY=VALUE", "give every sample of a pprof or a push this label; repeat for more", \
     .text = &(labels), .list = true}
// clang-format on

/* `labels` may be NULL, and `format` is a report's. Exits after wrong usage. */
void check_label_list(const struct command *command, const char *labels);
void check_labels(const struct command *command, const char *labels, size_t format);

#endif
