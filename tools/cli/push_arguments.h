/* The options of `record` for sending windows to a store. */
#ifndef TOOLS_CLI_PUSH_ARGUMENTS_H
#define TOOLS_CLI_PUSH_ARGUMENTS_H

#include "tools/cli/arguments.h"
#include "tools/push/push.h"
#include "tools/record/trace/services.h"

struct push_arguments {
    const char *url, *protocol, *service, *label_keys, *spool_size;
};

// clang-format off
#define PUSH_OPTIONS(given) \
    {"push", 0, "URL", "send each window to the store with this base URL; implies --every 10", \
     .text = &(given).url}, \
    {"push-protocol", 0, "NAME", "pyroscope (the default) or otlp", .text = &(given).protocol}, \
    {"service", 0, "NAME", "with --push: the service's name, in place of the one that is found", \
     .text = &(given).service}, \
    {"push-label", 0, "KEY", "also push this label of the program's; each value is a series", \
     .text = &(given).label_keys, .list = true}, \
    {"push-spool", 0, "MB", "how much may wait on disk while the store is down (64)", \
     .text = &(given).spool_size}
// clang-format on

static inline bool wants_push(const struct push_arguments *given)
{
    return given->url || given->protocol;
}

/* These exit after wrong usage. The first leaves `directory` to the caller. */
struct push_options parse_push_arguments(const struct command *command,
                                         const struct push_arguments *given);

/* `labels` are those of --label, which have been checked; or NULL. */
struct service_options parse_service_arguments(const struct command *command,
                                               const struct push_arguments *given,
                                               const char *labels, bool is_whole_machine);

#endif
