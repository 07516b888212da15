#include "tools/cli/commands.h"

#include "tools/base/message.h"
#include "tools/counters/list.h"

static int run(const struct command *command, int count, char **arguments)
{
    struct list_options options = {0};
    const struct option_entry entries[] = {
        {"all", 'a', NULL, "also the events that cannot be counted here",
         .flag = &options.shows_unsupported},
        {"json", 0, NULL, "print JSON Lines, with each event's encoding", .flag = &options.as_json},
        {0},
    };
    options.words = parse_arguments(command, entries, count, arguments, 0, SIZE_MAX);
    return list_events(&options, printed_errors()) ? 0 : EXIT_FAILED;
}

const struct command list_command_entry = {
    .name = "list",
    .summary = "Show the events that this machine can count, and the fields of its tracepoints",
    .usage = "jitagent list [OPTIONS] [portable|software|hardware|cache|cpu|unit|tracepoint|"
             "PATTERN]...",
    .examples = "  jitagent list portable software\n"
                "  jitagent list 'block:*'\n"
                "  jitagent list --all tlb\n",
    .run = run,
};
