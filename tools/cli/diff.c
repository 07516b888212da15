#include "tools/cli/commands.h"

#include "common/text.h"
#include "tools/base/message.h"
#include "tools/formats/requests.h"
#include "tools/report/by_label.h"
#include "tools/report/diff/diff.h"

#define BETWEEN_SIDES "vs"

struct operands {
    char **first;
    size_t count;
};

static void split_sides(const struct command *command, char **operands, struct operands sides[2])
{
    size_t count = 0;
    size_t between = 0;
    for (; operands[count]; count++)
        between = strcmp(operands[count], BETWEEN_SIDES) == 0 ? count : between;
    if (count > 2 && (!between || between == count - 1))
        usage_error(command, "of more than two recordings, put '" BETWEEN_SIDES
                             "' between the earlier and the later ones");
    sides[0] = (struct operands){operands, count == 2 ? 1 : between};
    sides[1].count = count == 2 ? 1 : count - between - 1;
    sides[1].first = operands + count - sides[1].count;
}

struct sample_choice {
    struct label_choice labels;
    bool is_async;
};

static bool load_side(struct diff_side *side, struct operands operands,
                      const struct sample_choice *choice)
{
    side->name = format_string("%s%s", operands.first[0], operands.count > 1 ? " ..." : "");
    for (size_t i = 0; i < operands.count; i++) {
        vector_push(&side->runs, (struct diff_run){.name = copy_string(operands.first[i])});
        struct profile *profile = &side->runs.items[i].profile;
        if (!load_profile(profile, operands.first[i]) ||
            (choice->is_async && !profile_use_logical_stacks(profile, printed_errors())) ||
            !choose_by_labels(profile, choice->labels, printed_errors()))
            return false;
    }
    return true;
}

static void free_side(struct diff_side *side)
{
    vector_each (run, &side->runs) {
        profile_free(&run->profile);
        free(run->name);
    }
    vector_free(&side->runs);
    free(side->name);
}

static void choose_format(const struct command *command, const char *format, bool wants_json,
                          struct diff_options *options)
{
    static const char *const formats[] = {"text", "json", "markdown", "html", NULL};
    const char *chosen = formats[parse_choice(command, "format", format, formats)];
    const char *by_name = !format && options->output ? options->output : "";
    options->html =
        strcmp(chosen, "html") == 0 || ends_with(by_name, ".html") || ends_with(by_name, ".htm");
    if (wants_json || strcmp(chosen, "json") == 0 || ends_with(by_name, ".json"))
        options->format = DIFF_JSON;
    else if (strcmp(chosen, "markdown") == 0 || ends_with(by_name, ".md"))
        options->format = DIFF_MARKDOWN;
}

static double parse_threshold(const struct command *command, const char *text)
{
    char *number = text ? copy_string(text) : NULL;
    if (number && ends_with(number, "%"))
        number[strlen(number) - 1] = '\0';
    double threshold = parse_number(command, "--threshold", number, -1, 0, 1e9);
    free(number);
    return threshold;
}

static int run(const struct command *command, int count, char **arguments)
{
    struct diff_options options = {0};
    const char *format = NULL;
    const char *view = NULL;
    const char *limit = NULL;
    const char *threshold = NULL;
    struct sample_choice choice = {0};
    bool wants_json = false;
    const struct option_entry entries[] = {
        {"output", 'o', "FILE", "write there; .html, .md and .json set the format",
         .text = &options.output},
        {"format", 'f', "FORMAT", "text (the default), json, markdown or html (a flame graph)",
         .text = &format},
        {"json", 0, NULL, "print a line of JSON for each method", .flag = &wants_json},
        {"threshold", 0, "N",
         "exit with 1 if a method or caller gained over N points of the run; with --absolute, if "
         "it or the run grew by over N% of the earlier run",
         .text = &threshold},
        {"absolute", 0, NULL, "compare time and not shares, for runs that did the same work",
         .flag = &options.absolute},
        {"total", 0, NULL, "count what a method calls towards it", .flag = &options.by_total},
        {"view", 0, "VIEW", "cpu (the default), off-cpu, alloc, exceptions, locks, await or heap",
         .text = &view},
        {"async", 0, NULL, "compare logical stacks", .flag = &choice.is_async},
        BY_OPTION(choice.labels),
        WHERE_OPTION(choice.labels),
        SAMPLE_FILTER_OPTIONS(options.samples),
        {"method", 'm', "TEXT", "only the methods with TEXT in their name",
         .text = &options.samples.method},
        {"limit", 'n', "ROWS", "how many methods to list (20; 0 for all)", .text = &limit},
        {0},
    };
    struct operands operands[2];
    split_sides(command, parse_arguments(command, entries, count, arguments, 2, SIZE_MAX),
                operands);
    choose_format(command, format, wants_json, &options);
    options.samples.view = (unsigned)parse_choice(command, "view", view, profile_view_names());
    options.by_total |= choice.labels.by != NULL;          /* a label has no weight of its own */
    options.absolute |= options.samples.view == VIEW_HEAP; /* what grows is not a share */
    options.samples.limit = (size_t)parse_number(command, "--limit", limit, 20, 0, 1e9);
    options.threshold = parse_threshold(command, threshold);

    struct diff_side sides[2] = {0};
    bool passed = load_side(&sides[0], operands[0], &choice) &&
                  load_side(&sides[1], operands[1], &choice) &&
                  diff(sides, &options, printed_errors());
    free_side(&sides[0]);
    free_side(&sides[1]);
    return passed ? 0 : EXIT_FAILED;
}

const struct command diff_command_entry = {
    .name = "diff",
    .summary = "Show what changed between two recordings",
    .usage = "jitagent diff (BEFORE AFTER | BEFORE... vs AFTER...) [OPTIONS]",
    .examples =
        "  jitagent diff before.trace after.trace\n"
        "  jitagent diff before.trace after.trace -o diff.html\n"
        "  jitagent diff main.trace branch.trace --absolute --threshold 5\n"
        "  jitagent diff main-*.trace vs branch-*.trace --absolute --threshold 5 -o comment.md\n",
    .run = run,
};
