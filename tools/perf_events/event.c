#include "tools/perf_events/event.h"

#include "tools/base/scan.h"
#include "tools/perf_events/cpu_events.h"
#include "tools/perf_events/generic.h"
#include "tools/perf_events/tracefs.h"
#include "tools/perf_events/tracepoint.h"
#include "tools/perf_events/units.h"

#include <fnmatch.h>

struct modifiers {
    bool user;
    bool kernel;
    unsigned precision;
};

static bool parse_modifiers(const char *text, struct modifiers *modifiers)
{
    struct modifiers found = {strchr(text, 'u'), strchr(text, 'k'), 0};
    for (const char *at = text; *at; at++)
        found.precision += *at == 'p';
    if (!*text || text[strspn(text, "ukp")] || found.precision > 3)
        return false;
    *modifiers = found;
    return true;
}

/* Returns the name without them, to be freed. As in perf, a unit's event needs no colon. */
static char *take_modifiers(const char *name, struct modifiers *modifiers)
{
    char *bare = copy_string(name);
    char *colon = strrchr(bare, ':');
    char *slash = strrchr(bare, '/');
    if (colon && parse_modifiers(colon + 1, modifiers))
        *colon = '\0';
    else if (slash && slash != strchr(bare, '/') && parse_modifiers(slash + 1, modifiers))
        slash[1] = '\0';
    return bare;
}

static void add(struct event_list *events, struct event event, const char *bare, const char *suffix,
                struct modifiers modifiers)
{
    event.name = format_string("%s%s", bare, suffix);
    vector_each (known, &events->all) {
        if (strcmp(known->name, event.name) == 0) {
            free(event.name);
            return;
        }
    }
    event.attributes.size = sizeof event.attributes;
    if (modifiers.precision)
        event.attributes.precise_ip = modifiers.precision & 3;
    if (modifiers.user || modifiers.kernel) {
        event.has_chosen_levels = true;
        event.attributes.exclude_user = !modifiers.user;
        event.attributes.exclude_kernel = !modifiers.kernel;
        event.attributes.exclude_hv = 1;
    }
    vector_push(&events->all, event);
}

static bool find_raw_code(const char *name, struct event *event)
{
    const char *at = name + 1;
    uint64_t code;
    if (name[0] != 'r' || !scan_hexadecimal(&at, &code) || *at)
        return false;
    *event = hardware_event(PERF_TYPE_RAW, code, PERIOD_OF_UNKNOWN_EVENTS);
    return true;
}

static bool find_tracepoint(const char *name, struct event *event)
{
    *event = (struct event){.attributes.type = PERF_TYPE_TRACEPOINT, .default_period = 1};
    event->attributes.config = tracepoint_id(name);
    return event->attributes.config;
}

static bool add_matching_tracepoints(struct event_list *events, const char *pattern,
                                     const char *suffix, struct modifiers modifiers)
{
    struct name_list names = {0};
    bool has_any = false;
    tracepoints_list(&names);
    vector_each (name, &names.all) {
        struct event event;
        if (fnmatch(pattern, *name, 0) == 0 && find_tracepoint(*name, &event)) {
            add(events, event, *name, suffix, modifiers);
            has_any = true;
        }
    }
    name_list_free(&names);
    return has_any;
}

bool events_try(struct event_list *events, const char *name)
{
    struct modifiers modifiers = {0};
    char *bare = take_modifiers(name, &modifiers);
    const char *suffix = name + strlen(bare);
    struct event event;
    bool is_found;
    if (strchr(bare, ':') && strpbrk(bare, "*?[")) {
        is_found = add_matching_tracepoints(events, bare, suffix, modifiers);
    } else {
        is_found = strchr(bare, '/')
                       ? unit_event_find(bare, &event, NULL)
                       : generic_event_find(bare, &event) || find_raw_code(bare, &event) ||
                             find_tracepoint(bare, &event) || cpu_event_find(bare, &event, NULL);
        if (is_found)
            add(events, event, bare, suffix, modifiers);
    }
    free(bare);
    return is_found;
}

static enum event_outcome explain_unknown(const char *name, struct error *error)
{
    struct event event;
    char *reason = NULL;
    char *first_part = format_string("%.*s", (int)strcspn(name, ":"), name);
    if (strchr(name, '/'))
        unit_event_find(name, &event, &reason);
    else if (generic_event_find(first_part, &event) || find_raw_code(first_part, &event))
        reason = copy_string("the modifiers after ':' are u (user), k (kernel) and p (precise)");
    else
        cpu_event_find(name, &event, &reason);
    free(first_part);
    if (reason) {
        error_set(error, "bad event '%s': %s", name, reason);
        free(reason);
        return EVENT_MISSPELT;
    }
    if (strchr(name, ':') && !strstr(name, "::") && !tracefs_require(error))
        return EVENT_UNAVAILABLE;
    struct suggestions near = {.word = name};
    generic_events_each(suggest_event, &near);
    cpu_events_each(suggest_event, &near);
    tracepoints_suggest(&near);
    char *advice = suggestions_finish(&near, "; 'jitagent list' shows what this machine has");
    error_set(error, "unknown event '%s'%s", name, advice);
    free(advice);
    return EVENT_MISSPELT;
}

/* Up to the next comma that is not between a unit's slashes. */
static size_t length_of_first(const char *list)
{
    size_t length = 0;
    for (bool is_inside = false; list[length] && (is_inside || list[length] != ','); length++)
        is_inside ^= list[length] == '/';
    return length;
}

enum event_outcome events_parse(struct event_list *events, const char *list, struct error *error)
{
    enum event_outcome outcome = EVENT_FOUND;
    const char *at = list;
    do {
        scan_blanks(&at);
        size_t length = length_of_first(at);
        char *name = trim_line(format_string("%.*s", (int)length, at), false);
        at += length;
        if (!*name) {
            error_set(error, "an event's name is missing in '%s'; 'jitagent list' shows the names",
                      list);
            outcome = EVENT_MISSPELT;
        } else if (!events_try(events, name)) {
            struct modifiers modifiers;
            char *bare = take_modifiers(name, &modifiers);
            outcome = explain_unknown(bare, error);
            free(bare);
        }
        free(name);
    } while (outcome == EVENT_FOUND && *at++);
    return outcome;
}

void events_free(struct event_list *events)
{
    vector_each (event, &events->all)
        free(event->name);
    vector_free(&events->all);
}

uint64_t event_period(const struct event *event, uint64_t period, double factor)
{
    const double longest = 0x1p62; /* the kernel refuses a period with its top bit set */
    double scaled = (double)(period ? period : event->default_period) * factor + 0.5;
    return scaled < 1 ? 1 : (uint64_t)SMALLER(scaled, longest);
}
