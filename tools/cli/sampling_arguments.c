#include "tools/cli/sampling_arguments.h"

#include "tools/base/message.h"
#include "tools/merge/names/vmlinux.h"
#include "tools/perf_events/event.h"

/* Before anything is started, and with the status of wrong usage. */
static void check_event_names(const char *list)
{
    struct event_list events = {0};
    enum event_outcome outcome = events_parse(&events, list, printed_errors());
    events_free(&events);
    if (outcome != EVENT_FOUND)
        exit((int)outcome);
}

struct sampling_options parse_sampling_arguments(const struct command *command,
                                                 const struct sampling_arguments *given,
                                                 bool is_whole_machine)
{
    static const char *const call_graphs[] = {"full", "fp", "none", NULL};
    if (given->sched && !is_whole_machine)
        usage_error(command, "--sched records the whole machine, so add -a; for one program's "
                             "waits use --off-cpu");
    if (given->frequency && (given->period || given->sample_factor))
        usage_error(command, "give -F or %s, not both",
                    given->period ? "--period" : "--sample-factor");
    if (given->sched && !given->events && (given->period || given->sample_factor))
        usage_error(command,
                    "with --sched, %s is for the events that -e adds; -F sets the rate of "
                    "CPU samples",
                    given->period ? "--period" : "--sample-factor");
    uint64_t stack_size =
        parse_count(command, "--stack-size", given->stack_size,
                    given->sched ? SCHEDULER_STACK_COPY : LARGEST_STACK_COPY, 8, 65536);
    struct sampling_options options = {
        .frequency =
            (unsigned)parse_number(command, "-F", given->frequency, DEFAULT_FREQUENCY, 1, 1e6),
        .stack_size = (uint32_t)SMALLER(align_up(stack_size, 8), LARGEST_STACK_COPY),
        .events = given->events,
        .skips_missing = given->skips_missing,
        .has_frequency = given->frequency != NULL,
        .period = parse_count(command, "--period", given->period, 0, 1, UINT64_C(1) << 50),
        .sample_factor =
            parse_number(command, "--sample-factor", given->sample_factor, 0, 1e-6, 1e9),
        .off_cpu = given->off_cpu,
        .sched = given->sched,
        .call_graph =
            (enum call_graph)parse_choice(command, "call graph", given->call_graph, call_graphs),
        .buffer_megabytes =
            parse_number(command, "--buffer-size", given->buffer_size, 0, 0.125, 1024),
        .realtime_priority = (int)parse_count(command, "--realtime", given->realtime, 0, 1, 99),
        .max_sample_rate = (unsigned)parse_count(command, "--max-sample-rate",
                                                 given->max_sample_rate, 0, 1, INT32_MAX),
    };
    if (options.off_cpu && options.call_graph == CALL_GRAPH_NONE)
        usage_error(command, "--off-cpu needs stacks, so leave out '--call-graph none'");
    if (options.events)
        check_event_names(options.events);
    if (given->vmlinux && !vmlinux_check(given->vmlinux, printed_errors()))
        exit(EXIT_FAILED);
    return options;
}
