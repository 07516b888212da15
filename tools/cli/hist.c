#include "tools/cli/commands.h"

#include "tools/base/message.h"
#include "tools/counters/hist.h"

#include <inttypes.h>

enum {
    DEFAULT_POWER = 4,
    DEFAULT_LAST_POINT = 1 << 20,
};

static int64_t parse_whole_number(const struct command *command, const char *option,
                                  const char *text, int64_t fallback, int64_t least)
{
    int64_t value = fallback;
    if (text && !parse_integer(text, &value))
        usage_error(command, "%s takes a whole number, not '%s'", option, text);
    if (value < least)
        usage_error(command, "%s must be at least %" PRId64 ", not %s", option, least, text);
    return value;
}

static void choose_buckets(const struct command *command, struct buckets *buckets, const char *list,
                           const char *power, const char *most)
{
    const char *option = "the maximum of -m";
    if (list && power)
        usage_error(command, "give the buckets with -b or their power with -P, not both");
    if (!list) {
        buckets_of_powers(buckets,
                          parse_whole_number(command, "the power of -P", power, DEFAULT_POWER, 2),
                          parse_whole_number(command, option, most, DEFAULT_LAST_POINT, 0));
        return;
    }
    char *problem = buckets_parse(buckets, list,
                                  parse_whole_number(command, option, most, INT64_MAX, INT64_MIN));
    if (problem)
        usage_error(command, "bad buckets '%s' for -b: %s", list, problem);
}

/* Our own options and operands mix freely, so a command has to follow "--". */
static char **take_command(const struct command *command, int *count, char **arguments)
{
    for (int i = 1; i < *count; i++) {
        if (strcmp(arguments[i], "--") != 0)
            continue;
        if (i + 1 == *count)
            usage_error(command, "no command follows --");
        arguments[i] = NULL;
        *count = i;
        return arguments + i + 1;
    }
    return NULL;
}

static int run(const struct command *command, int count, char **arguments)
{
    static const char *const methods[] = {"auto", "bpf", "counters", NULL};
    struct hist_options options = {.watch.command = take_command(command, &count, arguments)};
    const char *list = NULL;
    const char *power = NULL;
    const char *most = NULL;
    const char *pid = NULL;
    const char *method = NULL;
    const struct option_entry entries[] = {
        {"buckets", 'b', "POINTS", "where the buckets start, as in \"10 50 100\"", .text = &list},
        {"power", 'P', "POWER", "start them at 0, 1, POWER, POWER*POWER... (4)", .text = &power},
        {"max", 'm', "MAX", "start none above this (1048576 for powers)", .text = &most},
        {"filter", 'f', "FILTER", "count only events that match, as in 'fd == 3'",
         .text = &options.filter},
        {"pid", 'p', "PID", "count in this process, not on the whole machine", .text = &pid},
        {"method", 0, "METHOD", "auto, bpf, or counters with a filter each", .text = &method},
        {"json", 0, NULL, "print JSON", .flag = &options.watch.as_json},
        {"output", 'o', "FILE", "write there instead of to stdout", .text = &options.watch.output},
        {0},
    };
    char **operands = parse_arguments(command, entries, count, arguments, 2, 3);
    options.tracepoint = operands[0];
    options.field = operands[1];
    options.watch.duration = parse_duration(command, "SECONDS", operands[2], 0, 0.001);
    options.watch.pid = (pid_t)parse_count(command, "-p", pid, 0, 1, INT32_MAX);
    if (pid && options.watch.command)
        usage_error(command, "give a command or -p, not both");
    options.method = (enum hist_method)parse_choice(command, "method", method, methods);
    choose_buckets(command, &options.buckets, list, power, most);
    int status = hist_run(&options, printed_errors());
    vector_free(&options.buckets.points);
    return status;
}

const struct command hist_command_entry = {
    .name = "hist",
    .summary = "Count a histogram of a tracepoint's field in the kernel",
    .usage = "jitagent hist [OPTIONS] TRACEPOINT FIELD [SECONDS] [-- COMMAND...]",
    .examples =
        "  jitagent hist syscalls:sys_exit_read ret 10\n"
        "  jitagent hist -P 2 -f 'fd > 2' syscalls:sys_enter_write count -- dotnet app.dll\n"
        "  jitagent hist -b '8 64 512' -f 'rwbs == \"WS\"' block:block_rq_issue nr_sector\n",
    .run = run,
};
