#include "tools/cli/machine_arguments.h"

void parse_machine_arguments(const struct command *command, const struct machine_arguments *given,
                             struct record_options *options)
{
    if (!given->take && !given->leave)
        return;
    if (!options->whole_machine)
        usage_error(command, "--take and --leave go with -a");
    if (options->sampling.sched)
        usage_error(command,
                    "--sched has events that name every process, so not --take or --leave");
    struct error error = {0};
    if (!process_rules_add(&options->rules, true, given->take, &error) ||
        !process_rules_add(&options->rules, false, given->leave, &error))
        usage_error(command, "%s", error.message);
}
