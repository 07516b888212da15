#include "tools/cli/commands.h"

#include "tools/base/message.h"
#include "tools/doctor/doctor.h"

static int run(const struct command *command, int count, char **arguments)
{
    const char *pid = NULL;
    const struct option_entry entries[] = {
        {"pid", 'p', "PID", "also check whether this process can be recorded", .text = &pid},
        {0},
    };
    const char *operand = parse_arguments(command, entries, count, arguments, 0, 1)[0];
    if (pid && operand)
        usage_error(command, "give one pid");
    pid = pid ? pid : operand;
    return doctor((pid_t)parse_count(command, "--pid", pid, 0, 1, INT32_MAX), printed_errors())
               ? 0
               : EXIT_FAILED;
}

const struct command doctor_command_entry = {
    .name = "doctor",
    .summary = "Check what can be recorded here, and say how to mend the rest",
    .usage = "jitagent doctor [-p PID]",
    .examples = "  jitagent doctor\n"
                "  jitagent doctor -p 4242\n",
    .run = run,
};
