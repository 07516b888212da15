#include "tools/record/user_change.h"

#include "common/text.h"
#include "tools/base/mapped_file.h"
#include "tools/target/launch.h"

#include <unistd.h>

/* A copy of the agent for everybody costs too much to be made for every command. */
bool seems_to_change_user(char *const command[])
{
    static const char *const signs[] = {"setpriv",  "runuser",    "gosu",    "su-exec",
                                        "chpst",    "--userspec", "--chuid", "setuid",
                                        "setreuid", "setresuid",  " su ",    "sudo"};
    for (; geteuid() == 0 && *command; command++) {
        if (strcmp(base_name(*command), "su") == 0 || starts_with(*command, "su "))
            return true;
        for (size_t i = 0; i < COUNT_OF(signs); i++) {
            if (strstr(*command, signs[i]))
                return true;
        }
    }
    return false;
}

static bool asks_for_login(char *const command[])
{
    for (; *command && strcmp(*command, "--") != 0; command++) {
        if (strcmp(*command, "-") == 0 || starts_with(*command, "-l") ||
            strcmp(*command, "--login") == 0)
            return true;
    }
    return false;
}

/* BusyBox's su and old versions would refuse the option. */
static bool knows_option(const char *name, const char *option)
{
    char *path = launch_find_program(name);
    struct mapped_file file = {0};
    bool knows = path && mapped_file_open(&file, path) && file.size &&
                 memmem(file.data, file.size, option, strlen(option));
    mapped_file_close(&file);
    free(path);
    return knows;
}

/* With the "=" that takes a list of names; or NULL. */
static const char *keeping_option(char *const command[])
{
    const char *tool = base_name(command[0]);
    if (getuid() != 0)
        return NULL;
    if (strcmp(tool, "sudo") == 0)
        return knows_option(command[0], "--preserve-env=") ? "--preserve-env=" : NULL;
    bool is_su = strcmp(tool, "su") == 0 || strcmp(tool, "runuser") == 0;
    return is_su && asks_for_login(command) && knows_option(command[0], "--whitelist-environment")
               ? "--whitelist-environment="
               : NULL;
}

static void add_name(char **option, const char *entry)
{
    char *longer = format_string("%s%s%.*s", *option, ends_with(*option, "=") ? "" : ",",
                                 (int)strcspn(entry, "="), entry);
    free(*option);
    *option = longer;
}

/* The user's own settings for the agent go along with ours. */
static char *list_names(const char *start, const struct variables *variables)
{
    char *option = copy_string(start);
    for (char **entry = variables->entries.items; *entry; entry++)
        add_name(&option, *entry);
    for (char **entry = environ; *entry; entry++) {
        if (starts_with(*entry, "JITAGENT_"))
            add_name(&option, *entry);
    }
    return option;
}

struct changed_command command_keeping(char *const command[], const struct variables *variables)
{
    const char *start = variables->entries.count ? keeping_option(command) : NULL;
    struct changed_command changed = {.option = start ? list_names(start, variables) : NULL};
    vector_push(&changed.words, *command);
    if (changed.option)
        vector_push(&changed.words, changed.option);
    while (*command++)
        vector_push(&changed.words, *command);
    return changed;
}

void changed_command_free(struct changed_command *command)
{
    vector_free(&command->words);
    free(command->option);
}
