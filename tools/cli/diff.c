#include "tools/cli/commands.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/cli/history.h"
#include "tools/cli/shape_arguments.h"
#include "tools/formats/requests.h"
#include "tools/report/by_label.h"
#include "tools/report/diff/diff.h"
#include "tools/report/history/parts.h"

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
    struct shape shape;
    bool is_async;
};

static bool load_run(struct diff_side *side, char *path, struct sample_choice choice)
{
    vector_push(&side->runs, (struct diff_run){.name = copy_string(path)});
    struct profile *profile = &side->runs.items[side->runs.count - 1].profile;
    return (load_history(profile, &path, 1, &choice.shape) &&
            (!choice.is_async || profile_use_logical_stacks(profile, printed_errors())) &&
            choose_by_labels(profile, choice.labels, printed_errors()) &&
            shape_profile(profile, &choice.shape, printed_errors())) ||
           fail("cannot compare %s", path);
}

/* The traces in a folder are runs; its windows or pprof files are the parts of one. */
static bool load_side(struct diff_side *side, struct operands operands, struct sample_choice choice)
{
    side->name = format_string("%s%s", operands.first[0], operands.count > 1 ? " ..." : "");
    bool loaded = true;
    for (size_t i = 0; loaded && i < operands.count; i++) {
        struct paths inside = list_recordings(operands.first[i]);
        bool holds_runs = inside.list.count && path_is_directory(inside.list.items[0]) &&
                          !path_is_window(inside.list.items[0]);
        loaded = holds_runs || load_run(side, operands.first[i], choice);
        for (size_t j = 0; loaded && holds_runs && j < inside.list.count; j++)
            loaded = load_run(side, inside.list.items[j], choice);
        paths_free(&inside);
    }
    return loaded;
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
    struct shape_arguments shaping = {0};
    const char *before_from = NULL;
    const char *before_to = NULL;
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
        SHAPE_OPTIONS(shaping),
        {"before-from", 0, "TIME", "--from for the earlier side, which then has a range of its own",
         .text = &before_from},
        {"before-to", 0, "TIME", "--to for the earlier side", .text = &before_to},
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
    choice.shape = parse_shape(command, &shaping);
    /* A label has no weight of its own. */
    options.by_total |= choice.labels.by || choice.shape.sorts_by_total;
    options.samples.limit = (size_t)parse_number(command, "--limit", limit, 20, 0, 1e9);
    options.threshold = parse_threshold(command, threshold);
    struct sample_choice earlier = choice;
    if (before_from || before_to) {
        earlier.shape.from = parse_time(command, "--before-from", before_from);
        earlier.shape.to = parse_time(command, "--before-to", before_to);
    }

    struct diff_side sides[2] = {0};
    bool passed =
        load_side(&sides[0], operands[0], earlier) && load_side(&sides[1], operands[1], choice);
    if (passed && !view && !options.samples.event)
        options.samples.view = LARGER(profile_first_view(&sides[0].runs.items->profile),
                                      profile_first_view(&sides[1].runs.items->profile));
    options.absolute |= options.samples.view == VIEW_HEAP; /* what grows is not a share */
    passed = passed && diff(sides, &options, printed_errors());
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
