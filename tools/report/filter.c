#include "tools/report/filter.h"

#include "common/text.h"
#include "tools/base/message.h"

#include <fnmatch.h>
#include <stdio.h>

static bool matches(const char *list, uint32_t id, const char *name)
{
    if (!list || strcmp(list, name) == 0)
        return true;
    char number[16];
    snprintf(number, sizeof number, "%u", id);
    char *copy = copy_string(list);
    bool found = false;
    for (char *rest = copy; rest && !found;) {
        const char *item = strsep(&rest, ",");
        found = strcmp(item, number) == 0 || strcmp(item, name) == 0 || fnmatch(item, name, 0) == 0;
    }
    free(copy);
    return found;
}

static void add_choice(struct text *choices, const char *name, uint32_t id)
{
    text_add_item(choices, ", ", name);
    text_add(choices, " (");
    text_add_number(choices, id, 10);
    text_add_char(choices, ')');
}

static void explain_no_match(const struct profile *profile, const struct report_options *options,
                             bool has_process, struct error *error)
{
    char buffer[600];
    struct text choices = text_over(buffer, sizeof buffer);
    for (size_t i = 1; !has_process && i < profile->processes.count; i++)
        add_choice(&choices, profile_string(profile, profile->processes.items[i].name),
                   profile->processes.items[i].pid);
    for (size_t i = 1; has_process && i < profile->threads.count; i++)
        add_choice(&choices, profile_string(profile, profile->threads.items[i].name),
                   profile->threads.items[i].tid);
    error_set(error, "no sampled %s matches '%s'; there are: %s",
              has_process ? "thread" : "process",
              has_process ? options->threads : options->processes,
              choices.length ? choices.data : "none");
}

bool *choose_threads(const struct profile *profile, const struct report_options *options,
                     struct error *error)
{
    bool *chosen = allocate(profile->threads.count, sizeof *chosen);
    bool has_process = !options->processes;
    bool has_thread = !options->processes && !options->threads;
    for (size_t i = 1; i < profile->threads.count; i++) {
        const struct profile_thread *thread = &profile->threads.items[i];
        const struct profile_process *process = &profile->processes.items[thread->process];
        if (!matches(options->processes, process->pid, profile_string(profile, process->name)))
            continue;
        has_process = true;
        chosen[i] = matches(options->threads, thread->tid, profile_string(profile, thread->name));
        has_thread |= chosen[i];
    }
    if (has_thread)
        return chosen;
    explain_no_match(profile, options, has_process, error);
    free(chosen);
    return NULL;
}

static bool explain_missing_view(const struct profile *profile, enum profile_view view,
                                 struct error *error)
{
    if (view == VIEW_CPU && profile->samples.count == 0)
        return true;
    /* A profile tells what the processes reported, and not what they were asked for. */
    const struct view_description *missing = &profile_views[view];
    return error_set(error, "the profile holds no %s, so it has no %s view; that takes %s",
                     missing->subject, missing->name, missing->needs);
}

/* "cycles" also finds "cycles:u". */
static bool names_event(const char *wanted, const char *name)
{
    size_t length = strlen(wanted);
    return strncmp(name, wanted, length) == 0 && (name[length] == '\0' || name[length] == ':');
}

/* The switches that an off-CPU view was made of can be chosen, but nobody asked for them. */
static bool is_for_off_cpu(const struct profile *profile, const char *name)
{
    vector_each (event, &profile->events) {
        if (event->view == VIEW_OFF_CPU)
            return strcmp(name, "sched:sched_switch") == 0;
    }
    return false;
}

bool choose_event(const struct profile *profile, const struct report_options *options,
                  uint16_t *event, struct error *error)
{
    size_t *counts = allocate(profile->events.count, sizeof *counts);
    vector_each (sample, &profile->samples)
        counts[sample->event]++;
    char buffer[600];
    struct text choices = text_over(buffer, sizeof buffer);
    size_t sampled = 0;
    *event = 0;
    for (size_t i = 1; i < profile->events.count; i++) {
        const char *name = profile_string(profile, profile->events.items[i].name);
        if (options->event ? !*event && names_event(options->event, name)
                           : profile->events.items[i].view == options->view &&
                                 (!*event || (counts[i] && !counts[*event])))
            *event = (uint16_t)i;
        if (counts[i] && (options->event || profile->events.items[i].view == options->view)) {
            add_choice(&choices, name, (uint32_t)counts[i]);
            sampled += !is_for_off_cpu(profile, name);
        }
    }
    free(counts);
    if (options->event && !*event)
        return error_set(error, "the profile has no event '%s'; it has: %s", options->event,
                         choices.data);
    if (!options->event && sampled > 1 && !options->shows_all_events)
        inform("showing %s; choose another with --event: %s",
               profile_string(profile, profile->events.items[*event].name), choices.data);
    return *event || (options->shows_all_events && options->view == VIEW_CPU) ||
           explain_missing_view(profile, options->view, error);
}
