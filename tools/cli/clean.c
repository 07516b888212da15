#include "tools/cli/commands.h"

#include "tools/base/message.h"
#include "tools/clean/clean.h"

static int run(const struct command *command, int count, char **arguments)
{
    struct clean_options options = {0};
    const struct option_entry entries[] = {
        {"dry-run", 'n', NULL, "only list what would be removed", .flag = &options.only_counts},
        {"verbose", 'v', NULL, "list what is removed", .flag = &options.lists},
        {0},
    };
    options.directory = parse_arguments(command, entries, count, arguments, 0, 1)[0];
    options.lists |= options.only_counts;
    struct clean_totals totals;
    bool is_done = clean(&options, &totals, printed_errors());
    if (is_done || totals.files)
        inform("%s %zu file%s (%.1f MB) of ended processes; kept %zu that running ones need",
               options.only_counts ? "would remove" : "removed", totals.files,
               totals.files == 1 ? "" : "s", (double)totals.bytes / (1 << 20), totals.kept);
    return is_done ? 0 : EXIT_FAILED;
}

const struct command clean_command_entry = {
    .name = "clean",
    .summary = "Remove the agent's files of processes that have ended",
    .usage = "jitagent clean [--dry-run] [DIR]",
    .examples = "  jitagent clean                 # JITAGENT_DIR, or /tmp/jitagent-UID\n"
                "  jitagent clean -n /var/log/jit\n",
    .run = run,
};
