#include "tools/cli/commands.h"

#include "tools/base/message.h"
#include "tools/counters/stat.h"
#include "tools/merge/names/vmlinux.h"

static int run(const struct command *command, int count, char **arguments)
{
    struct stat_options options = {0};
    const char *events = NULL;
    const char *delay = NULL;
    const char *pid = NULL;
    const char *time_limit = NULL;
    const char *vmlinux = NULL;
    const struct option_entry entries[] = {
        {"event", 'e', "EVENTS", "what to count (dtlb_miss); see 'jitagent list'", .text = &events,
         .list = true},
        {"delay", 'd', "SECONDS", "the length of an interval (10)", .text = &delay},
        {"target-pid", 'p', "PID", "count this running process instead of a command", .text = &pid},
        {"pid", 0, "PID", "the same as --target-pid", .text = &pid},
        {"real-target", 0, "NAME", "count only that program under the command or process",
         .text = &options.real_target},
        {"time-limit", 0, "SECONDS", "stop after this long, and end the command with SIGTERM",
         .text = &time_limit},
        {"persist", 0, NULL, "go on until all that the launcher started has ended",
         .flag = &options.persists},
        {"kernel", 'k', NULL, "give the kernel's part a row of its own",
         .flag = &options.splits_kernel},
        {"vmlinux", 0, "FILE", "only checked: counts need no symbols, unlike 'record'",
         .text = &vmlinux},
        {"json", 0, NULL, "print JSON Lines", .flag = &options.watch.as_json},
        {"output", 'o', "FILE", "write there instead of to stdout", .text = &options.watch.output},
        {0},
    };
    char **operands = parse_arguments(command, entries, count, arguments, 0, SIZE_MAX);
    options.watch.command = operands[0] ? operands : NULL;
    options.watch.pid = (pid_t)parse_count(command, "-p", pid, 0, 1, INT32_MAX);
    if (!pid == !operands[0])
        usage_error(command, "%s; usage: %s",
                    pid ? "give a command or -p, not both" : "too few arguments", command->usage);
    if (options.real_target && !*options.real_target)
        usage_error(command, "--real-target takes the name of a program");
    options.interval = parse_duration(command, "-d", delay, 10, 0.001);
    options.watch.duration = parse_duration(command, "--time-limit", time_limit, 0, 0.001);
    if (vmlinux && !vmlinux_check(vmlinux, printed_errors()))
        return EXIT_FAILED;
    if (vmlinux)
        inform("counts need no symbols; 'jitagent record --vmlinux' shows the kernel's functions");
    int status =
        (int)events_parse(&options.events, events ? events : "dtlb_miss", printed_errors());
    if (status == EVENT_FOUND)
        status = stat_run(&options, printed_errors());
    events_free(&options.events);
    return status;
}

const struct command stat_command_entry = {
    .name = "stat",
    .summary = "Count events in a command or a process, and print their rates as it runs",
    .usage = "jitagent stat [OPTIONS] (-- COMMAND... | -p PID)",
    .examples = "  jitagent stat -- dotnet app.dll\n"
                "  jitagent stat -e page-faults,context-switches -d 1 -p 4242\n"
                "  jitagent stat --kernel --real-target mono --persist -- ./start-server.sh\n",
    .run = run,
    .takes_command = true,
};
