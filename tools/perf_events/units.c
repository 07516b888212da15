#include "tools/perf_events/units.h"

#include "common/procfs.h"
#include "tools/base/scan.h"
#include "tools/perf_events/name_list.h"

#include <fcntl.h>

#define UNITS "/sys/bus/event_source/devices"

enum {
    LONGEST_FILE = 256
};

static bool read_unit_file(const char *unit, const char *folder, const char *name,
                           char text[LONGEST_FILE])
{
    char *path = format_string(UNITS "/%s/%s%s", unit, folder, name);
    bool is_read = procfs_read(path, text, LONGEST_FILE);
    free(path);
    return is_read && *trim_line(text, false);
}

/* A layout such as "config:0-7,32-35" spreads the value over those bits, lowest first. */
static bool place(struct perf_event_attr *attributes, const char *layout, uint64_t value)
{
    __u64 *word = starts_with(layout, "config:")    ? &attributes->config
                  : starts_with(layout, "config1:") ? &attributes->config1
                  : starts_with(layout, "config2:") ? &attributes->config2
                                                    : NULL;
    for (const char *at = strchr(layout, ':'); word && (*at == ':' || *at == ',');) {
        uint64_t first;
        at++;
        scan_decimal(&at, &first);
        uint64_t last = first;
        if (*at == '-') {
            at++;
            scan_decimal(&at, &last);
        }
        for (uint64_t bit = first; bit <= last && bit < 64; bit++, value >>= 1)
            *word = (*word & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    }
    return word && value == 0;
}

/* Returns what is wrong, or NULL. */
static char *apply_term(struct perf_event_attr *attributes, const char *unit, char *term)
{
    const char *number = term;
    char *rest = term;
    strsep(&rest, "=");
    uint64_t value = 1;
    if (rest) {
        char *end;
        number = rest;
        value = strtoull(number, &end, 0);
        if (!isdigit((unsigned char)*number) || *end)
            return format_string("%s takes a number, not '%s'", term, number);
    }
    char layout[LONGEST_FILE];
    if (!read_unit_file(unit, "format/", term, layout)) {
        if (!starts_with(term, "config"))
            return format_string("'%s' is in neither events nor format of " UNITS "/%s", term,
                                 unit);
        struct text whole_word = text_over(layout, sizeof layout);
        text_add(&whole_word, term);
        text_add(&whole_word, ":0-63");
    }
    return place(attributes, layout, value) ? NULL
                                            : format_string("%s cannot hold %s", term, number);
}

static char *apply_terms(struct perf_event_attr *attributes, const char *unit, char *terms)
{
    char *problem = NULL;
    for (char *term; !problem && (term = strsep(&terms, ","));) {
        char named[LONGEST_FILE];
        char *parts = read_unit_file(unit, "events/", term, named) ? named : term;
        for (char *part; !problem && (part = strsep(&parts, ","));)
            problem = apply_term(attributes, unit, part);
    }
    return problem;
}

bool unit_event_find(const char *name, struct event *event, char **reason)
{
    char *unit = copy_string(name);
    char *rest = unit;
    strsep(&rest, "/");
    char *terms = strsep(&rest, "/");
    char type[LONGEST_FILE];
    char *problem;
    if (!terms || !*terms || !rest || *rest) {
        problem = copy_string("write UNIT/NAME/ or UNIT/TERM=VALUE,.../");
    } else if (!read_unit_file(unit, "", "type", type)) {
        problem = format_string("this machine has no unit '%s' in " UNITS, unit);
    } else {
        *event = hardware_event((uint32_t)strtoul(type, NULL, 10), 0, PERIOD_OF_UNKNOWN_EVENTS);
        event->needs_hardware = event->attributes.type == PERF_TYPE_RAW;
        problem = apply_terms(&event->attributes, unit, terms);
    }
    free(unit);
    bool is_found = !problem;
    if (reason)
        *reason = problem;
    else
        free(problem);
    return is_found;
}

void unit_events_each(event_visitor *visit, void *context)
{
    struct name_list units = {0};
    name_list_add_directory(&units, AT_FDCWD, UNITS);
    vector_each (unit, &units.all) {
        struct name_list names = {0};
        char *folder = format_string(UNITS "/%s/events", *unit);
        name_list_add_directory(&names, AT_FDCWD, folder);
        vector_each (name, &names.all) {
            char *whole = format_string("%s/%s/", *unit, *name);
            struct event event;
            /* NAME.scale and NAME.unit are notes on an event. */
            if (!strchr(*name, '.') && unit_event_find(whole, &event, NULL))
                visit(context, "unit", whole, "", &event);
            free(whole);
        }
        free(folder);
        name_list_free(&names);
    }
    name_list_free(&units);
}
