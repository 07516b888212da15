#include "tools/cli/commands.h"

#include "common/text.h"
#include "tools/base/message.h"
#include "tools/cli/export_arguments.h"
#include "tools/cli/history.h"
#include "tools/cli/shape_arguments.h"
#include "tools/formats/pprof/pprof.h"
#include "tools/formats/requests.h"
#include "tools/report/by_label.h"
#include "tools/report/inlining.h"
#include "tools/report/report.h"

static void warn_if_unused(const char *option, const char *value, size_t format, const char *users)
{
    if (value && !strstr(users, report_formats()[format]))
        warn("%s has no effect on the %s format; it is for %s", option, report_formats()[format],
             users);
}

/* A page holds both kinds of stack, and only opens with these. */
static bool choose_logical_stacks(struct profile *profile, size_t format)
{
    return (strcmp(report_formats()[format], "html") == 0 && profile_has_logical_stacks(profile)) ||
           profile_use_logical_stacks(profile, printed_errors());
}

/* It has switches for the rest of a shape, too. */
static bool apply_shape(struct profile *profile, const struct shape *shape, size_t format)
{
    return strcmp(report_formats()[format], "html") == 0
               ? shape_choose(profile, shape, printed_errors())
               : shape_profile(profile, shape, printed_errors());
}

static bool cut_schedules(struct profile *profile, struct shape *shape, const char *trace)
{
    if (profile->part_count) {
        if (shape->from.base || shape->to.base)
            inform("the sched format sums up the whole of each recording that the range touches");
        shape->from = shape->to = (struct time_bound){0};
        return true;
    }
    return keep_time_range(profile, shape->from, shape->to, printed_errors()) &&
           (!profile->is_part || !profile->schedules.count || reload_schedules(profile, trace));
}

static void add_choice(char **command, const char *option, const char *value)
{
    if (!value)
        return;
    char *spelt = spell_for_shell(value);
    char *longer = format_string("%s %s %s", *command, option, spelt);
    free(spelt);
    free(*command);
    *command = longer;
}

/* The trace and the options that leave samples out, so that a suggested command is about the same.
 */
static char *spell_choice(const char *spelt_input, const struct report_options *options,
                          const struct shape_arguments *shaping)
{
    char *command = copy_string(spelt_input);
    add_choice(&command, "--to", shaping->to);
    add_choice(&command, "--process", options->processes);
    add_choice(&command, "--thread", options->threads);
    add_choice(&command, "--where", options->where);
    return command;
}

/* For the commands that a summary suggests. */
static char *spell_input(char *const *traces, size_t count)
{
    const size_t most = 3;
    if (count > most)
        return copy_string("TRACE...");
    char *all = spell_for_shell(traces[0]);
    for (size_t i = 1; i < count; i++) {
        char *one = spell_for_shell(traces[i]);
        char *longer = format_string("%s %s", all, one);
        free(one);
        free(all);
        all = longer;
    }
    return all;
}

static int run(const struct command *command, int count, char **arguments)
{
    struct report_options options = {0};
    const char *format = NULL;
    const char *view = NULL;
    const char *output = NULL;
    const char *limit = NULL;
    const char *min_percent = NULL;
    struct label_choice choice = {0};
    struct shape_arguments shaping = {0};
    bool folds = false;
    const struct option_entry entries[] = {
        {"format", 'f', "FORMAT",
         "summary (the default), top, callers, callees, folded, html, pprof, speedscope, firefox, "
         "perf-script, perfview or sched",
         .text = &format},
        {"view", 0, "VIEW", "cpu (the default), off-cpu, alloc, exceptions, locks, await or heap",
         .text = &view},
        {"output", 'o', "FILE",
         "write there; .html, .pb.gz, .speedscope.json and .firefox.json set the format",
         .text = &output},
        SHAPE_OPTIONS(shaping),
        {"lines", 0, NULL, "split by source line, and show inlined functions",
         .flag = &options.lines},
        {"no-inline", 0, NULL, "count inlined methods towards their callers", .flag = &folds},
        {"tiers", 0, NULL, "split methods by tier", .flag = &options.tiers},
        {"async", 0, NULL, "logical stacks: the async methods that await, then what runs",
         .flag = &options.is_async},
        BY_OPTION(choice),
        WHERE_OPTION(choice),
        SAMPLE_FILTER_OPTIONS(options),
        {"method", 'm', "TEXT", "start from the methods with TEXT in their name",
         .text = &options.method},
        {"limit", 'n', "ROWS", "how many methods to list (50; 0 for all)", .text = &limit},
        {"min-percent", 0, "P", "leave out smaller branches of callers and callees (0.5)",
         .text = &min_percent},
        LABEL_OPTION(options.labels),
        {0},
    };
    char **operands = parse_arguments(command, entries, count, arguments, 0, SIZE_MAX);
    size_t chosen_format = format ? parse_choice(command, "format", format, report_formats())
                                  : report_format_for(output, NULL);
    bool asks_for_table = options.method || limit || options.lines || options.tiers || choice.by ||
                          shaping.mine || shaping.sort || shaping.group;
    if (asks_for_table && !chosen_format && !format)
        chosen_format = parse_choice(command, "format", "top", report_formats());
    if (!chosen_format && (options.lines || options.tiers || shaping.group))
        usage_error(command, "the summary is of whole methods; leave out --format");
    warn_if_unused("--method", options.method, chosen_format, "top, callers and callees");
    warn_if_unused("--limit", limit, chosen_format, "top, callers, callees and sched");
    warn_if_unused("--min-percent", min_percent, chosen_format, "callers and callees");
    bool is_schedule = strcmp(report_formats()[chosen_format], "sched") == 0;
    if ((choice.where || choice.by) && is_schedule)
        usage_error(command, "the sched format sums up whole threads; choose some with --thread");
    check_labels(command, options.labels, chosen_format);
    if (!format && !report_format_has_files(chosen_format) && output && ends_with(output, ".json"))
        warn("%s will be plain text; for JSON add --format speedscope or --format firefox", output);
    if (!format && output && ends_with(output, ".svg"))
        warn("%s will be plain text; for a flame graph name a file that ends in .html", output);
    options.view = (unsigned)parse_choice(command, "view", view, profile_view_names());
    struct shape shape = parse_shape(command, &shaping);
    options.mine = shape.mine;
    options.grouping = shape.grouping;
    options.sorts_by_total = shape.sorts_by_total;
    options.by = choice.by;
    options.where = choice.where;
    options.limit = (size_t)parse_number(command, "--limit", limit, 50, 0, 1e9);
    options.min_percent = parse_number(command, "--min-percent", min_percent, 0.5, 0, 100);

    char default_trace[] = DEFAULT_TRACE;
    char *const *traces = operands[0] ? operands : (char *[]){default_trace, NULL};
    size_t trace_count = 0;
    while (traces[trace_count])
        trace_count++;
    char *spelt = spell_input(traces, trace_count);
    char *chosen = spell_choice(spelt, &options, &shaping);
    options.trace = chosen;
    options.from = shaping.from;
    struct profile profile;
    bool written = load_history(&profile, traces, trace_count, &shape) &&
                   (!is_schedule || cut_schedules(&profile, &shape, traces[0])) &&
                   (!options.is_async || choose_logical_stacks(&profile, chosen_format)) &&
                   choose_by_labels(&profile, choice, printed_errors());
    options.view = view || options.event ? options.view : profile_first_view(&profile);
    if (written && folds)
        inlining_fold(&profile);
    written = written && apply_shape(&profile, &shape, chosen_format) &&
              report(&profile, options, chosen_format, output, printed_errors());
    bool is_one_trace = !profile.part_count && !path_is_pprof(traces[0]);
    if (written && is_one_trace && !chosen_format && !output && options.view == VIEW_CPU)
        suggest_symbols(stdout, &profile, spelt, NULL);
    profile_free(&profile);
    free(chosen);
    free(spelt);
    return written ? 0 : EXIT_FAILED;
}

const struct command report_command_entry = {
    .name = "report",
    .summary = "Show where the time went",
    .usage = "jitagent report [TRACE...] [OPTIONS]",
    .examples = "  jitagent report jitagent.trace --mine --lines --from 5s\n"
                "  jitagent report jitagent.trace --format callers --method Dictionary\n"
                "  jitagent report jitagent.trace --format folded -o stacks.txt\n"
                "  jitagent report jitagent.trace -o profile.html\n"
                "  jitagent report windows.trace --from 'yesterday 14:00' --to 14:30\n"
                "  jitagent report jitagent.trace --view alloc -o alloc.pb.gz\n",
    .run = run,
};
