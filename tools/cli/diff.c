#include "tools/cli/commands.h"

#include "common/text.h"
#include "tools/base/message.h"
#include "tools/formats/requests.h"
#include "tools/report/by_label.h"
#include "tools/report/diff/diff.h"

static int run(const struct command *command, int count, char **arguments)
{
    static const char *const formats[] = {"text", "json", "html", NULL};
    struct diff_options options = {0};
    const char *format = NULL;
    const char *view = NULL;
    const char *limit = NULL;
    const char *threshold = NULL;
    struct label_choice choice = {0};
    bool is_async = false;
    const struct option_entry entries[] = {
        {"output", 'o', "FILE", "write there; FILE.html is a differential flame graph",
         .text = &options.output},
        {"format", 'f', "FORMAT", "text (the default), json or html", .text = &format},
        {"json", 0, NULL, "print a line of JSON for each method", .flag = &options.json},
        {"threshold", 0, "PERCENT", "exit with 1 if a method grew by more, and beyond noise",
         .text = &threshold},
        {"absolute", 0, NULL, "compare time and not shares, for runs that did the same work",
         .flag = &options.absolute},
        {"total", 0, NULL, "count what a method calls towards it", .flag = &options.by_total},
        {"view", 0, "VIEW", "cpu (the default), off-cpu, alloc, exceptions, locks, await or heap",
         .text = &view},
        {"async", 0, NULL, "compare logical stacks", .flag = &is_async},
        BY_OPTION(choice),
        WHERE_OPTION(choice),
        SAMPLE_FILTER_OPTIONS(options.samples),
        {"method", 'm', "TEXT", "only the methods with TEXT in their name",
         .text = &options.samples.method},
        {"limit", 'n', "ROWS", "how many methods to list (20; 0 for all)", .text = &limit},
        {0},
    };
    char **operands = parse_arguments(command, entries, count, arguments, 2, 2);
    const char *chosen = formats[parse_choice(command, "format", format, formats)];
    const char *by_name = !format && options.output ? options.output : "";
    options.html =
        strcmp(chosen, "html") == 0 || ends_with(by_name, ".html") || ends_with(by_name, ".htm");
    options.json |= strcmp(chosen, "json") == 0 || ends_with(by_name, ".json");
    options.samples.view = (unsigned)parse_choice(command, "view", view, profile_view_names());
    options.by_total |= choice.by != NULL;                 /* a label has no weight of its own */
    options.absolute |= options.samples.view == VIEW_HEAP; /* what grows is not a share */
    options.samples.limit = (size_t)parse_number(command, "--limit", limit, 20, 0, 1e9);
    char *points = threshold ? copy_string(threshold) : NULL;
    if (points && ends_with(points, "%"))
        points[strlen(points) - 1] = '\0';
    options.threshold = parse_number(command, "--threshold", points, -1, 0, 1e9);
    free(points);

    struct profile profiles[2];
    size_t opened = 0;
    bool passed = true;
    for (; passed && opened < COUNT_OF(profiles); opened++) {
        options.names[opened] = operands[opened];
        passed = load_profile(&profiles[opened], operands[opened]) &&
                 (!is_async || profile_use_logical_stacks(&profiles[opened], printed_errors())) &&
                 choose_by_labels(&profiles[opened], choice, printed_errors());
    }
    passed = passed && diff(profiles, &options, printed_errors());
    while (opened--)
        profile_free(&profiles[opened]);
    return passed ? 0 : EXIT_FAILED;
}

const struct command diff_command_entry = {
    .name = "diff",
    .summary = "Show what changed between two recordings",
    .usage = "jitagent diff BEFORE AFTER [OPTIONS]",
    .examples = "  jitagent diff before.trace after.trace\n"
                "  jitagent diff before.trace after.trace -o diff.html\n"
                "  jitagent diff main.trace branch.trace --absolute --threshold 5\n",
    .run = run,
};
