#include "tools/cli/commands.h"

#include "tools/merge/merge.h"
#include "tools/record/record.h"

static int run(const struct command *command, int count, char **arguments)
{
    struct record_options options = {.output = DEFAULT_TRACE};
    const char *frequency = NULL;
    const char *duration = NULL;
    const char *stack_size = NULL;
    const char *pid = NULL;
    bool quiet = false;
    const struct option_entry entries[] = {
        {"output", 'o', "TRACE", "the trace directory (" DEFAULT_TRACE ")",
         .text = &options.output},
        {"pid", 'p', "PID", "sample this running process instead of a command", .text = &pid},
        {"frequency", 'F', "HZ", "samples for each second of CPU time (999)", .text = &frequency},
        {"duration", 'd', "SECONDS", "stop after this long, and end the command with SIGTERM",
         .text = &duration},
        {"stack-size", 0, "BYTES", "how much of each stack to read (65528, the most)",
         .text = &stack_size},
        {"no-agent", 0, NULL, "load nothing into the program", .flag = &options.without_agent},
        {"quiet", 'q', NULL, "print no summary", .flag = &quiet},
        {0},
    };
    options.command = parse_arguments(command, entries, count, arguments, 0, SIZE_MAX);
    options.pid = (pid_t)parse_number(command, "-p", pid, 0, 1, INT32_MAX);
    if (!pid == !options.command[0])
        usage_error(command, "%s; usage: %s",
                    pid ? "give a command or -p, not both" : "too few arguments", command->usage);
    options.sampling.frequency = (unsigned)parse_number(command, "-F", frequency, 999, 1, 1e6);
    options.duration =
        (uint64_t)(parse_number(command, "-d", duration, 0, 0.001, 1e9) * NANOSECONDS_PER_SECOND);
    uint64_t stack_bytes =
        (uint64_t)parse_number(command, "--stack-size", stack_size, LARGEST_STACK_COPY, 8, 65536);
    options.sampling.stack_size = (uint32_t)SMALLER(align_up(stack_bytes, 8), LARGEST_STACK_COPY);

    struct record_result result = record_command(&options);
    if (result.has_trace) {
        struct profile profile;
        struct merge_options merging = {options.output, result.log_directory, options.output};
        if (!merge(&merging, &profile))
            result.status = result.status ? result.status : EXIT_FAILED;
        else if (!quiet)
            print_summary(&profile, options.output);
        profile_free(&profile);
    }
    free(result.log_directory);
    return result.status;
}

const struct command record_command_entry = {
    .name = "record",
    .summary = "Sample a command or a process, with its threads and children, into a trace",
    .usage = "jitagent record [OPTIONS] (-- COMMAND... | -p PID)",
    .examples = "  jitagent record -- dotnet app.dll\n"
                "  jitagent record -p 4242 -d 30\n"
                "  jitagent record -o startup.trace -d 10 -- mono server.exe\n",
    .run = run,
    .takes_command = true,
};
