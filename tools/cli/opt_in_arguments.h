/* The flags, such as --python, that the table of runtimes gives to `record`. */
#ifndef TOOLS_CLI_OPT_IN_ARGUMENTS_H
#define TOOLS_CLI_OPT_IN_ARGUMENTS_H

#include "tools/cli/arguments.h"
#include "tools/record/record.h"

/* These come last in a table of options, because those that no plugin needs end it. */
#define OPT_IN_OPTIONS(options)                                                                    \
    opt_in_option(&(options), 0), opt_in_option(&(options), 1), opt_in_option(&(options), 2)

struct option_entry opt_in_option(struct record_options *options, unsigned number);

/* Exits if one was given where it can have no effect. */
void check_opt_ins(const struct command *command, const struct record_options *options);

#endif
