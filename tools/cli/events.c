#include "tools/cli/commands.h"

#include "common/event_names.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/formats/perf_input.h"
#include "tools/formats/trace.h"
#include "tools/merge/logs_alone.h"
#include "tools/report/terminal/events.h"

static bool has_only_logs(const char *input)
{
    char *samples = path_join(input, TRACE_SAMPLES);
    char *profile = path_join(input, TRACE_PROFILE);
    bool has_more = trace_is_one(input) || path_exists(samples) || path_exists(profile) ||
                    path_is_perf_directory(input);
    free(profile);
    free(samples);
    return path_is_directory(input) && !has_more;
}

static int run(const struct command *command, int count, char **arguments)
{
    struct report_options options = {0};
    const char *output = NULL;
    bool json = false;
    bool stacks = false;
    bool summary = false;
    const struct option_entry entries[] = {
        {"json", 0, NULL, "print JSON Lines, with stacks and without the summary", .flag = &json},
        {"stacks", 's', NULL, "print each event's whole stack", .flag = &stacks},
        {"summary", 0, NULL, "print only the counts, GC pauses and JIT time", .flag = &summary},
        {"event", 'e', "LIST", "only these events or groups, such as gc,jit",
         .text = &options.event, .list = true},
        {"process", 'p', "LIST", "only these pids, names or patterns", .text = &options.processes},
        {"thread", 't', "LIST", "only these tids, names or patterns", .text = &options.threads},
        {"output", 'o', "FILE", "write there instead of to stdout", .text = &output},
        {0},
    };
    char **operands = parse_arguments(command, entries, count, arguments, 0, 1);
    const char *input = operands[0] ? operands[0] : DEFAULT_TRACE;
    if (summary && (json || stacks))
        usage_error(command, "--summary lists no events, so give it without --%s",
                    json ? "json" : "stacks");
    char *unknown = options.event ? events_unknown_name(options.event) : NULL;
    if (unknown)
        usage_error(command,
                    "unknown event '%s'; give an event's name, jit, or one of the groups %s",
                    unknown, EVENT_GROUP_LIST);
    enum events_form form = json      ? EVENTS_AS_JSON
                            : summary ? EVENTS_SUMMARY_ONLY
                            : stacks  ? EVENTS_WITH_STACKS
                                      : EVENTS_AS_LIST;
    struct profile profile;
    bool written = (has_only_logs(input) ? merge_logs_alone(input, &profile, printed_errors())
                                         : load_profile(&profile, input)) &&
                   report_events(&profile, &options, form, output, printed_errors());
    profile_free(&profile);
    return written ? 0 : EXIT_FAILED;
}

const struct command events_command_entry = {
    .name = "events",
    .summary = "List a trace's runtime events, and sum up GC pauses and JIT time",
    .usage = "jitagent events [OPTIONS] [TRACE | DIR]",
    .examples = "  jitagent record --events gc,exceptions -- dotnet app.dll\n"
                "  jitagent events jitagent.trace --summary\n"
                "  jitagent events jitagent.trace -e exceptions --stacks\n"
                "  jitagent events jitagent.trace --json | jq 'select(.pause > 1e7)'\n",
    .run = run,
};
