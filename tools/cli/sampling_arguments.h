/* The options of `record` that say what is sampled, and how. */
#ifndef TOOLS_CLI_SAMPLING_ARGUMENTS_H
#define TOOLS_CLI_SAMPLING_ARGUMENTS_H

#include "tools/cli/arguments.h"
#include "tools/record/sampler/sampling_options.h"

/* As the user wrote them. */
struct sampling_arguments {
    const char *frequency, *events, *period, *sample_factor, *call_graph, *stack_size;
    const char *buffer_size, *realtime, *max_sample_rate, *vmlinux;
    bool skips_missing, off_cpu, sched;
};

// clang-format off
#define VMLINUX_OPTION(path) \
    {"vmlinux", 0, "FILE", "take the kernel's symbols from this file", .text = &(path)}

#define SAMPLING_OPTIONS(given) \
    {"frequency", 'F', "HZ", "samples for each second of CPU time (999; 19 with -a --push)", \
     .text = &(given).frequency}, \
    {"event", 'e', "EVENTS", "sample these instead of CPU time; see 'jitagent list'", \
     .text = &(given).events, .list = true}, \
    {"period", 'c', "COUNT", "events for each sample (each event has a default)", \
     .text = &(given).period}, \
    {"sample-factor", 0, "N", "multiply the period by this", .text = &(given).sample_factor}, \
    {"skip-missing", 0, NULL, "leave out the events that this machine lacks", \
     .flag = &(given).skips_missing}, \
    {"off-cpu", 0, NULL, "also record where threads block", .flag = &(given).off_cpu}, \
    {"sched", 0, NULL, "with -a: record the scheduler's events; -e adds to them", \
     .flag = &(given).sched}, \
    {"call-graph", 0, "KIND", "full (the default), fp or none", .text = &(given).call_graph}, \
    {"stack-size", 0, "BYTES", "how much of each stack to read (65528; 32768 with --sched)", \
     .text = &(given).stack_size}, \
    {"buffer-size", 0, "MB", "the kernel's buffer for each CPU (64 with --sched)", \
     .text = &(given).buffer_size}, \
    {"realtime", 0, "PRIORITY", "run the recorder under SCHED_FIFO (at 99)", \
     .text = &(given).realtime, .implied = "99"}, \
    {"max-sample-rate", 0, "HZ", "set the kernel's limit while recording", \
     .text = &(given).max_sample_rate}, \
    VMLINUX_OPTION((given).vmlinux)
// clang-format on

/* Exits after an error. */
struct sampling_options parse_sampling_arguments(const struct command *command,
                                                 const struct sampling_arguments *given,
                                                 bool is_whole_machine);

#endif
