#include "tools/cli/commands.h"

#include "tools/base/message.h"
#include "tools/report/annotate/annotate.h"
#include "tools/report/by_label.h"

static int run(const struct command *command, int count, char **arguments)
{
    struct report_options options = {0};
    const char *output = NULL;
    const char *limit = NULL;
    struct label_choice choice = {0};
    const struct option_entry entries[] = {
        {"output", 'o', "FILE", "write there instead of to stdout", .text = &output},
        WHERE_OPTION(choice),
        SAMPLE_FILTER_OPTIONS(options),
        {"limit", 'n', "VERSIONS", "how many compiled versions to show (all)", .text = &limit},
        {0},
    };
    char **operands = parse_arguments(command, entries, count, arguments, 2, 2);
    options.method = operands[1];
    options.limit = (size_t)parse_number(command, "--limit", limit, 0, 0, 1e9);
    struct profile profile;
    bool written = load_profile(&profile, operands[0]) &&
                   choose_by_labels(&profile, choice, printed_errors()) &&
                   annotate(&profile, &options, output, printed_errors());
    profile_free(&profile);
    return written ? 0 : EXIT_FAILED;
}

const struct command annotate_command_entry = {
    .name = "annotate",
    .summary = "Disassemble a method, with the samples of each instruction",
    .usage = "jitagent annotate TRACE METHOD",
    .examples = "  jitagent annotate jitagent.trace Parser.ReadToken\n",
    .run = run,
};
