/* Tells the agent what a recording wants of it. */
#ifndef TOOLS_RECORD_AGENT_SETTINGS_H
#define TOOLS_RECORD_AGENT_SETTINGS_H

#include "tools/base/error.h"
#include "tools/record/options.h"
#include "tools/target/libraries.h"

/* For a command. False after an error. */
bool agent_settings_for_launch(struct variables *variables, const struct record_options *options,
                               const char *log_directory, struct error *error);

/* The agent's option string for an attach, without a directory; to be freed. */
char *agent_settings_for_attach(const struct record_options *options);

#endif
