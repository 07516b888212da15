/* Command lines: one table of options gives the parsing, the help and the suggestions. */
#ifndef TOOLS_CLI_ARGUMENTS_H
#define TOOLS_CLI_ARGUMENTS_H

#include "common/basics.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
};

/* A table ends with an entry without a name. Exactly one of `text` and `flag` is set. */
struct option_entry { // NOLINT(clang-analyzer-optin.performance.Padding): tables use this order
    const char *name;
    char letter;            /* or 0 */
    const char *value_name; /* for the help */
    const char *help;
    const char **text;
    bool *flag;
    bool list; /* it may be given again, and `text` has the values with commas between */
    /* Its value may be left out, and is this one then: a number, or "" for text, which takes '='.
     */
    const char *implied;
};

struct command {
    const char *name;
    const char *summary;
    const char *usage;
    const char *examples;
    int (*run)(const struct command *command, int count, char **arguments);
    bool takes_command; /* its first operand starts a command line of somebody else's */
};

/* Returns the operands, ending with NULL. It exits after --help or wrong usage, like the
 * functions below. */
char **parse_arguments(const struct command *command, const struct option_entry *options, int count,
                       char **arguments, size_t least_operands, size_t most_operands);

_Noreturn void usage_error(const struct command *command, const char *format, ...) PRINTF_LIKE(2);

/* `text` may be NULL, which gives `fallback`. */
double parse_number(const struct command *command, const char *option, const char *text,
                    double fallback, double least, double most);

/* For a pid and the like, where cutting off a fraction would choose something else. */
uint64_t parse_count(const struct command *command, const char *option, const char *text,
                     uint64_t fallback, uint64_t least, uint64_t most);

/* Gives nanoseconds; `fallback` and `least` are seconds. */
uint64_t parse_duration(const struct command *command, const char *option, const char *text,
                        double fallback, double least);

/* The index of `text` among `choices`, which end with NULL; 0 for a NULL `text`. */
size_t parse_choice(const struct command *command, const char *what, const char *text,
                    const char *const choices[]);

/* The one of `choices` that `word` looks like a slip for, or NULL. */
const char *nearest_word(const char *word, const char *const choices[]);

#endif
