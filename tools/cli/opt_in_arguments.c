#include "tools/cli/opt_in_arguments.h"

struct option_entry opt_in_option(struct record_options *options, unsigned number)
{
    for (size_t i = 0; i < runtime_count; i++) {
        const struct opt_in *opt_in = &runtimes[i].opt_in;
        if (opt_in->flag && number-- == 0)
            return (struct option_entry){
                .name = opt_in->flag, .help = opt_in->help, .flag = &options->opted_in[i]};
    }
    return (struct option_entry){0};
}

void check_opt_ins(const struct command *command, const struct record_options *options)
{
    for (size_t i = 0; i < runtime_count; i++) {
        const struct opt_in *opt_in = &runtimes[i].opt_in;
        if (options->opted_in[i] && options->without_agent)
            usage_error(command, "--%s needs the agent, so not --no-agent", opt_in->flag);
        if (options->opted_in[i] && !options->command[0])
            usage_error(command,
                        "--%s is for a command that record starts; start the process with %s=1 "
                        "and " AGENT_LIBRARY " in LD_PRELOAD, and record it without the flag",
                        opt_in->flag, opt_in->variable);
    }
}
