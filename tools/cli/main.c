/* Finds the command: by the first argument, or by the program's name, as in jitagent-merge. */
#include "tools/cli/commands.h"

#include "common/text.h"
#include "tools/cli/perfcollect.h"

#include <signal.h>
#include <stdio.h>

static const struct command *const commands[] = {
    &record_command_entry, &merge_command_entry,    &report_command_entry, &annotate_command_entry,
    &events_command_entry, &requests_command_entry, &diff_command_entry,   &image_command_entry,
    &stat_command_entry,   &hist_command_entry,     &list_command_entry,   &symbols_command_entry,
    &doctor_command_entry, &clean_command_entry,
};

static void print_commands(FILE *stream)
{
    fputs("Usage: jitagent COMMAND [OPTIONS]\n\nA profiler for JIT-compiled code.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'jitagent COMMAND --help' and 'man jitagent-COMMAND' tell more.\n\nExamples:\n"
          "  jitagent record -- dotnet app.dll\n"
          "  jitagent report -o profile.html\n",
          stream);
}

/* Unlike SIG_IGN, a handler is not inherited by the command that `record` runs. */
static void let_write_fail(int number)
{
    (void)number;
}

static int run(const char *name, int count, char **arguments)
{
    const char *names[COUNT_OF(commands) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        names[i] = commands[i]->name;
    const struct command *command = commands[parse_choice(NULL, "command", name, names)];
    return command->run(command, count, arguments);
}

int main(int count, char **arguments)
{
    static const int raised_by_writes[] = {SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(raised_by_writes); i++) {
        struct sigaction action;
        if (sigaction(raised_by_writes[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaction(raised_by_writes[i], &(struct sigaction){.sa_handler = let_write_fail}, NULL);
    }
    if (count == 2 && strcmp(arguments[1], "--version") == 0)
        return puts("jitagent " JITAGENT_VERSION) < 0;
    if (count > 0 && strcmp(base_name(arguments[0]), "jitagent-merge") == 0)
        return run("merge", count, arguments);
    if (count > 0 && strcmp(base_name(arguments[0]), "jitagent-perfcollect") == 0)
        return perfcollect_main(count, arguments);
    if (count < 2) {
        print_commands(stderr);
        return EXIT_USAGE;
    }
    const char *name = arguments[1];
    if (strcmp(name, "help") == 0 && count > 2)
        return run(arguments[2], 2, (char *[]){arguments[2], "--help", NULL});
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_commands(stdout);
        return 0;
    }
    const char *option = nearest_word(name, (const char *const[]){"--help", "--version", NULL});
    if (name[0] == '-' && option && strcmp(name, option) != 0)
        usage_error(NULL, "unknown option %s; did you mean %s?", name, option);
    if (name[0] == '-')
        usage_error(NULL, "give a command before %s; usage: jitagent COMMAND [OPTIONS]", name);
    if (strcmp(name, "perfcollect") == 0)
        usage_error(NULL, "unknown command 'perfcollect'; did you mean jitagent-perfcollect?");
    return run(name, count - 1, arguments + 1);
}
