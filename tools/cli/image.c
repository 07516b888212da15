#include "tools/cli/commands.h"

#include "tools/base/message.h"
#include "tools/image/export.h"

static int run(const struct command *command, int count, char **arguments)
{
    struct image_options options = {0};
    const char *moment = NULL;
    const char *pid = NULL;
    const struct option_entry entries[] = {
        {"output", 'o', "OUT", "the directory to write to (a folder in DIR)",
         .text = &options.output},
        {"at", 0, "SECONDS", "the code of that moment, counted from the start of the log",
         .text = &moment},
        {"pid", 'p', "PID", "only this process", .text = &pid},
        {0},
    };
    options.input = parse_arguments(command, entries, count, arguments, 1, 1)[0];
    options.pid = (uint32_t)parse_count(command, "--pid", pid, 0, 1, INT32_MAX);
    options.has_moment = moment != NULL;
    options.moment =
        (uint64_t)(parse_number(command, "--at", moment, 0, 0, 1e9) * NANOSECONDS_PER_SECOND);
    return export_images(&options, printed_errors()) ? 0 : EXIT_FAILED;
}

const struct command image_command_entry = {
    .name = "image",
    .summary = "Turn logged code into jit.s, ldscript and jit.elf, for objdump and gdb",
    .usage = "jitagent image DIR [-o OUT]",
    .examples = "  jitagent image jitagent.trace -o code && objdump -dl code/jit.elf\n"
                "  jitagent image /tmp/jitagent-$(id -u) --pid 4242 --at 1.5 -o warm\n",
    .run = run,
};
