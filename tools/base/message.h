/* What the tools tell the user, always on stderr and always as harmless text. */
#ifndef TOOLS_BASE_MESSAGE_H
#define TOOLS_BASE_MESSAGE_H

#include "tools/base/error.h"

#include <stdio.h>

/* The error that a command passes to a stage: each failure is printed as it happens. */
struct error *printed_errors(void);

/* Prints an error of the command itself, and returns false. */
bool fail(const char *format, ...) PRINTF_LIKE(1);

/* Something was left out or is in doubt, and the work goes on. */
void warn(const char *format, ...) PRINTF_LIKE(1);

void inform(const char *format, ...) PRINTF_LIKE(1);

/* Also writes every message, with the time, to `log`; NULL ends that. Like stderr, it is
 * process-wide. */
void copy_messages_to(FILE *log);

/* For that log alone. */
void add_to_log(const char *format, ...) PRINTF_LIKE(1);

typedef void warning_handler(void *context, const char *message);

/* Where a piece of work sends its warnings. NULL, or all zeros, prints them as `warn` does. */
struct warnings {
    warning_handler *handler;
    void *context;
};
extern const struct warnings discarded_warnings;

void warn_to(const struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2);

#endif
