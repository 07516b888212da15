#include "tools/cli/commands.h"

#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/base/progress.h"
#include "tools/cli/export_arguments.h"
#include "tools/cli/machine_arguments.h"
#include "tools/cli/opt_in_arguments.h"
#include "tools/cli/push_arguments.h"
#include "tools/cli/sampling_arguments.h"
#include "tools/formats/event_list.h"
#include "tools/formats/requests.h"
#include "tools/merge/merge.h"
#include "tools/record/record.h"
#include "tools/record/samplers.h"
#include "tools/report/report.h"

#include <unistd.h>

enum {
    DEFAULT_WINDOWS_KEPT = 10,
    PUSHED_WINDOW_SECONDS = 10,
    ALWAYS_ON_FREQUENCY = 19, /* a prime, so that it keeps step with no timer of a service */
};

/* What becomes of a trace once it is recorded. */
struct completion {
    const char *report_path; /* or NULL */
    size_t format;           /* of that report, or else of those in the trace; 0 for none */
    const char *labels;
    const char *vmlinux;
    struct roots *roots;
    const struct kernel_symbols *running_kernel; /* or NULL */
    struct push *push;                           /* or NULL */
    bool is_quiet;
    bool wants_requests;
};

static bool merge_in_place(const struct completion *completion, const char *trace,
                           const struct modules *recorded_files, struct profile *profile)
{
    return merge(&(struct merge_options){.input = trace,
                                         .output = trace,
                                         .vmlinux = completion->vmlinux,
                                         .running_kernel = completion->running_kernel,
                                         .recorded_files = recorded_files,
                                         .roots = completion->roots},
                 profile, printed_errors());
}

static bool write_reports(const struct completion *completion, const char *trace,
                          const struct profile *profile)
{
    const struct report_options options = {.labels = completion->labels};
    if (completion->report_path)
        return report(profile, options, completion->format, completion->report_path,
                      printed_errors());
    return !completion->format ||
           report_into(profile, options, completion->format, trace, printed_errors());
}

static bool complete_trace(const struct completion *completion, const char *trace)
{
    struct profile profile;
    bool is_complete = merge_in_place(completion, trace, NULL, &profile) &&
                       write_reports(completion, trace, &profile);
    if (is_complete && completion->wants_requests && !profile_has_logical_stacks(&profile))
        warn("--requests found neither requests nor tasks; it needs .NET 8 or later");
    if (is_complete && !completion->is_quiet) {
        print_summary(&profile, trace);
        if (completion->report_path)
            inform("wrote %s", completion->report_path);
        else if (completion->format)
            inform("wrote the %s format into %s", report_formats()[completion->format], trace);
    }
    profile_free(&profile);
    return is_complete;
}

static bool complete_window(void *context, const char *trace, const struct modules *recorded_files)
{
    const struct completion *completion = context;
    struct profile profile;
    progress_forbid(); /* the recording's own is on the terminal */
    bool is_merged = merge_in_place(completion, trace, recorded_files, &profile);
    if (is_merged && completion->push)
        push_window(completion->push, &profile, trace);
    bool is_complete = is_merged && write_reports(completion, trace, &profile);
    if (is_complete && !completion->is_quiet)
        inform("%s: %zu samples, %llu lost", trace, profile.samples.count,
               (unsigned long long)profile.summary.lost_samples);
    profile_free(&profile);
    return is_complete;
}

static size_t parse_format(const struct command *command, const char *text)
{
    size_t format = parse_choice(command, "format", text, report_formats());
    if (!report_format_has_files(format))
        usage_error(command, "record does not write %s; run 'jitagent report --format %s' after it",
                    text, text);
    return format;
}

static void check_target(const struct command *command, const struct record_options *options)
{
    if (options->pid && (options->command[0] || options->whole_machine))
        usage_error(command, "give %s or -p, not both; usage: %s",
                    options->whole_machine ? "-a" : "a command", command->usage);
    if (!options->pid && !options->command[0] && !options->whole_machine)
        usage_error(command, "too few arguments; usage: %s", command->usage);
    if (options->attaches_to_all && (!options->whole_machine || options->without_agent))
        usage_error(command,
                    "--attach goes with -a, and not with --no-agent; -p attaches by itself");
    char *problem = options->events ? event_list_check(options->events) : NULL;
    if (problem)
        usage_error(command, "%s", problem);
    if ((options->events || options->requests) && options->without_agent)
        usage_error(command, "%s needs the agent, so not --no-agent",
                    options->events ? "--events" : "--requests");
}

/* False after an error. */
static bool choose_sampler(const struct command *command, struct record_options *options,
                           const char *name)
{
    const char *perf_option = options->whole_machine   ? "-a"
                              : options->without_agent ? "--no-agent"
                                                       : sampling_needs_perf(&options->sampling);
    if (!name || strcmp(name, "auto") == 0) {
        options->sampler = sampler_choose(perf_option, printed_errors());
        return options->sampler != NULL;
    }
    options->sampling.has_named_sampler = true;
    options->sampler = sampler_named(name);
    if (!options->sampler) {
        char buffer[256];
        struct text names = text_over(buffer, sizeof buffer);
        sampler_list_names(&names);
        usage_error(command, "--sampler is auto%s, not '%s'", buffer, name);
    }
    if (perf_option && !options->sampler->uses_perf_event)
        usage_error(command, "%s needs perf_event, so not --sampler %s", perf_option, name);
    return true;
}

static bool is_user_mode_only(const struct sampling_options *sampling)
{
    return sampling->events && !strchr(sampling->events, ',') &&
           ends_with(sampling->events, ":u") && !sampling->off_cpu && !sampling->sched;
}

/* Reading the kernel's symbols would be much of the work of each window's merge. */
static struct record_result record(const struct record_options *options,
                                   struct completion *completion)
{
    struct kernel_symbols symbols = {0};
    if (options->windows.length && options->sampler->uses_perf_event &&
        (options->whole_machine || geteuid() == 0) && !is_user_mode_only(&options->sampling) &&
        kernel_symbols_load(&symbols, LIVE_KERNEL_SYMBOLS))
        completion->running_kernel = &symbols;
    struct record_result result = record_command(options, printed_errors());
    completion->running_kernel = NULL;
    kernel_symbols_free(&symbols);
    return result;
}

static void begin_push(void *push)
{
    push_begin(push);
}

static int record_and_push(const struct command *command, const struct push_arguments *given,
                           struct push_options push_options, struct record_options options,
                           struct completion *completion)
{
    struct service_options services =
        parse_service_arguments(command, given, completion->labels, options.whole_machine);
    struct push push;
    int status = EXIT_FAILED;
    push_options.directory = options.output;
    if (push_open(&push, &push_options, printed_errors())) {
        options.services = &services;
        options.on_started = begin_push;
        options.context = completion->push = &push;
        status = record(&options, completion).status;
        push_close(&push, completion->is_quiet);
        completion->push = NULL;
    }
    attributes_free(&services.defaults);
    attributes_free(&services.overrides);
    return status;
}

static struct retention parse_keep(const struct command *command, const char *text)
{
    struct retention retention = {.count = DEFAULT_WINDOWS_KEPT};
    if (text && !parse_retention(&retention, text))
        usage_error(
            command,
            "--keep takes a whole number of windows, an age such as 90m, 12h or 7d, or a size "
            "such as 500MB; not '%s'",
            text);
    return retention;
}

static int run(const struct command *command, int count, char **arguments)
{
    struct record_options options = {.output = DEFAULT_TRACE};
    struct completion completion = {0};
    struct sampling_arguments sampling = {0};
    struct push_arguments push = {0};
    struct machine_arguments machine = {0};
    const char *duration = NULL;
    const char *pid = NULL;
    const char *sampler = NULL;
    const char *every = NULL;
    const char *keep = NULL;
    const char *format = NULL;
    const struct option_entry entries[] = {
        {"output", 'o', "TRACE",
         "the trace directory (" DEFAULT_TRACE "), or a report such as X.html",
         .text = &options.output},
        {"pid", 'p', "PID", "sample this running process instead of a command", .text = &pid},
        {"all", 'a', NULL, "sample the whole machine, and load nothing into it",
         .flag = &options.whole_machine},
        {"attach", 0, NULL, "with -a: load the plugin into each runtime that allows it",
         .flag = &options.attaches_to_all},
        MACHINE_OPTIONS(machine),
        {"duration", 'd', "SECONDS", "stop after this long, and end the command with SIGTERM",
         .text = &duration},
        {"every", 0, "SECONDS", "write a trace of its own for each such window", .text = &every},
        {"keep", 0, "LIMITS",
         "with --every: how many windows to keep (10), or an age or a size, as in 7d,2GB",
         .text = &keep, .list = true},
        {"format", 0, "FORMAT",
         "also export the trace or each window as pprof, speedscope, firefox, folded or html",
         .text = &format},
        LABEL_OPTION(completion.labels),
        PUSH_OPTIONS(push),
        {"events", 0, "GROUPS",
         "runtime events: gc, exceptions, locks, alloc, loader, threads, eventsource, all, heap",
         .text = &options.events, .list = true},
        {"requests", 0, NULL, "on .NET: which request each thread works for, and what awaits what",
         .flag = &options.requests},
        {"sampler", 0, "KIND", "perf, timer, or auto: the timer where perf_event is refused",
         .text = &sampler},
        SAMPLING_OPTIONS(sampling),
        {"no-agent", 0, NULL, "load nothing into the program", .flag = &options.without_agent},
        {"quiet", 'q', NULL, "print no progress and no summary", .flag = &completion.is_quiet},
        OPT_IN_OPTIONS(options),
        {0},
    };
    options.command = parse_arguments(command, entries, count, arguments, 0, SIZE_MAX);
    options.pid = target_process_of((pid_t)parse_count(command, "-p", pid, 0, 1, INT32_MAX));
    check_target(command, &options);
    check_opt_ins(command, &options);
    options.sampling = parse_sampling_arguments(command, &sampling, options.whole_machine);
    if (options.whole_machine && wants_push(&push) && !sampling.frequency)
        options.sampling.frequency = ALWAYS_ON_FREQUENCY;
    parse_machine_arguments(command, &machine, &options);
    completion.vmlinux = sampling.vmlinux;
    completion.wants_requests = options.requests;
    options.duration = parse_duration(command, "-d", duration, 0, 0.001);
    options.windows =
        (struct window_options){parse_duration(command, "--every", every,
                                               wants_push(&push) ? PUSHED_WINDOW_SECONDS : 0, 0.1),
                                parse_keep(command, keep), complete_window, &completion};
    size_t stem_length = 0;
    size_t by_extension = report_format_for(options.output, &stem_length);
    completion.format = format ? parse_format(command, format) : by_extension;
    struct push_options push_options = parse_push_arguments(command, &push);
    if (wants_push(&push))
        check_label_list(command, completion.labels);
    else
        check_labels(command, completion.labels, completion.format);
    if (keep && !options.windows.length)
        usage_error(command, "--keep goes with --every");
    if (options.windows.length && by_extension)
        usage_error(command, "with --every, -o is the directory for the windows; add --format %s",
                    report_formats()[by_extension]);
    options.tells_method = !completion.is_quiet;
    if (completion.is_quiet)
        progress_forbid();
    if (!choose_sampler(command, &options, sampler))
        return EXIT_FAILED;

    char *trace = by_extension ? format_string("%.*s.trace", (int)stem_length, options.output)
                               : copy_string(options.output);
    completion.report_path = by_extension ? options.output : NULL;
    options.output = trace;
    struct roots roots = {0};
    options.roots = completion.roots = &roots;
    struct record_result result = {0};
    if (wants_push(&push))
        result.status = record_and_push(command, &push, push_options, options, &completion);
    else
        result = record(&options, &completion);
    if (result.has_trace && !every && !complete_trace(&completion, trace) && !result.status)
        result.status = EXIT_FAILED;
    roots_free(&roots);
    process_rules_free(&options.rules);
    free(trace);
    return result.status;
}

const struct command record_command_entry = {
    .name = "record",
    .summary = "Sample a command, a process or the whole machine into a trace",
    .usage = "jitagent record [OPTIONS] (-- COMMAND... | -p PID | -a [--attach] [--sched])",
    .examples = "  jitagent record -- dotnet app.dll\n"
                "  jitagent record -p 4242 -d 30\n"
                "  jitagent record -o startup.html -d 10 -- mono server.exe\n"
                "  jitagent record -a --attach --every 60 --keep 30\n"
                "  jitagent record -p 4242 --push http://localhost:4040 --service shop\n",
    .run = run,
    .takes_command = true,
};
