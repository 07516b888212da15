#include "tools/record/agent_settings.h"

#include "common/text.h"
#include "tools/base/files.h"

bool agent_settings_for_launch(struct variables *variables, const struct record_options *options,
                               const char *log_directory, struct error *error)
{
    const char *chosen = getenv("JITAGENT_DIR");
    char *directory = path_absolute(chosen && *chosen ? chosen : log_directory);
    variables_set(variables, "JITAGENT_DIR", directory);
    free(directory);
    /* The trace has all it needs, so nothing is left in /tmp unless the user asks for it. */
    if (options->agent_outputs || !getenv("JITAGENT_OUTPUT"))
        variables_set(variables, "JITAGENT_OUTPUT",
                      options->agent_outputs ? options->agent_outputs : "none");
    if (!getenv("JITAGENT_LINES"))
        variables_set(variables, "JITAGENT_LINES", "1");
    if (options->events)
        variables_set(variables, "JITAGENT_EVENTS", options->events);
    for (size_t i = 0; i < runtime_count; i++) {
        if (options->opted_in[i])
            variables_set(variables, runtimes[i].opt_in.variable, "1");
    }
    return variables_preload(variables, AGENT_LIBRARY, error);
}

/* Commas separate the options, so a list in one has plus signs. */
static void add_list(struct text *text, const char *name, const char *list)
{
    if (!list || !*list)
        return;
    text_add_item(text, ",", name);
    text_add_char(text, '=');
    for (; *list; list++)
        text_add_char(text, (char)(*list == ',' ? '+' : *list));
}

char *agent_settings_for_attach(const struct record_options *options)
{
    char buffer[4096];
    struct text text = text_over(buffer, sizeof buffer);
    add_list(&text, "output", options->agent_outputs ? options->agent_outputs : "none");
    add_list(&text, "events", options->events ? options->events : getenv("JITAGENT_EVENTS"));
    add_list(&text, "providers", getenv("JITAGENT_PROVIDERS"));
    return copy_string(buffer);
}
