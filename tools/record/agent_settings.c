#include "tools/record/agent_settings.h"

#include "common/request_facts.h"
#include "common/text.h"
#include "tools/base/files.h"
#include "tools/record/attach/staged_libraries.h"
#include "tools/record/user_change.h"

static bool preload_agent(struct variables *variables, char *const command[], struct error *error)
{
    char *copy = seems_to_change_user(command) ? stage_for_everybody(AGENT_LIBRARY, error) : NULL;
    if (!copy)
        return variables_preload(variables, AGENT_LIBRARY, error);
    variables_preload_file(variables, copy);
    free(copy);
    return true;
}

static char *join_lists(const char *first, const char *second)
{
    first = first ? first : "";
    return format_string("%s%s%s", first, *first && *second ? "," : "", second);
}

/* The split of a request's time needs these groups. The caller frees each list. */
static char *list_events(const struct record_options *options)
{
    return join_lists(options->events ? options->events : getenv("JITAGENT_EVENTS"),
                      options->requests ? "gc,locks,threads" : "");
}

static char *list_providers(const struct record_options *options)
{
    return join_lists(getenv("JITAGENT_PROVIDERS"), options->requests ? REQUESTS_PROVIDER : "");
}

bool agent_settings_for_launch(struct variables *variables, const struct record_options *options,
                               const char *log_directory, struct error *error)
{
    const char *chosen = getenv("JITAGENT_DIR");
    char *directory = path_absolute(chosen && *chosen ? chosen : log_directory);
    variables_set(variables, "JITAGENT_DIR", directory);
    free(directory);
    if (!chosen || !*chosen)
        variables_set(variables, "JITAGENT_FALL_BACK", "1");
    /* The trace has all it needs, so nothing is left in /tmp unless the user asks for it. */
    if (options->agent_outputs || !getenv("JITAGENT_OUTPUT"))
        variables_set(variables, "JITAGENT_OUTPUT",
                      options->agent_outputs ? options->agent_outputs : "none");
    if (!getenv("JITAGENT_LINES"))
        variables_set(variables, "JITAGENT_LINES", "1");
    char *events = list_events(options);
    char *providers = list_providers(options);
    if (options->events || options->requests)
        variables_set(variables, "JITAGENT_EVENTS", events);
    if (options->requests)
        variables_set(variables, "JITAGENT_PROVIDERS", providers);
    free(events);
    free(providers);
    for (size_t i = 0; i < runtime_count; i++) {
        if (options->opted_in[i])
            variables_set(variables, runtimes[i].opt_in.variable, "1");
    }
    return preload_agent(variables, options->command, error);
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
    char *events = list_events(options);
    char *providers = list_providers(options);
    add_list(&text, "events", events);
    add_list(&text, "providers", providers);
    free(events);
    free(providers);
    return copy_string(buffer);
}
