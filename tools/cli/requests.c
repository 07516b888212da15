#include "tools/cli/commands.h"

#include "tools/base/message.h"
#include "tools/report/requests/table.h"

static int run(const struct command *command, int count, char **arguments)
{
    struct requests_options options = {0};
    const char *limit = NULL;
    const struct option_entry entries[] = {
        {"json", 0, NULL, "print JSON Lines, one for each endpoint", .flag = &options.is_json},
        {"limit", 'n', "REQUESTS", "how many of the slowest to list (5)", .text = &limit},
        {"output", 'o', "FILE", "write there instead of to stdout", .text = &options.output},
        {0},
    };
    char **operands = parse_arguments(command, entries, count, arguments, 0, 1);
    options.slowest = (size_t)parse_count(command, "--limit", limit, 5, 0, 1000000000);
    struct profile profile;
    bool written = load_profile(&profile, operands[0] ? operands[0] : DEFAULT_TRACE) &&
                   report_requests(&profile, &options, printed_errors());
    profile_free(&profile);
    return written ? 0 : EXIT_FAILED;
}

const struct command requests_command_entry = {
    .name = "requests",
    .summary = "Show each endpoint's latency and what it is made of, and the slowest requests",
    .usage = "jitagent requests [OPTIONS] [TRACE]",
    .examples = "  jitagent record --requests -p 1234 -d 10\n"
                "  jitagent requests jitagent.trace\n"
                "  jitagent requests jitagent.trace --json | jq 'select(.p99_us > 1e5)'\n",
    .run = run,
};
