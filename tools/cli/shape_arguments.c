#include "tools/cli/shape_arguments.h"

#include "common/text.h"

#include <ctype.h>

/* A day as the end of a range is part of it. */
static struct time_bound bound_of_date(const struct typed_date *date, bool is_end)
{
    if (!date->has_day)
        return (struct time_bound){BOUND_TIME_OF_DAY, .time_of_day = *date};
    return (struct time_bound){BOUND_DATE,
                               .nanoseconds = date_moment(date, is_end && !date->has_clock)};
}

/* A number, perhaps with a unit, and then `ending`. */
static bool parse_length(const char *text, const char *ending, uint64_t *length)
{
    static const struct {
        const char *names[5];
        double nanoseconds;
    } units[] = {
        {{"us"}, 1e3},
        {{"ms"}, 1e6},
        {{"", "s", "sec", "second", "seconds"}, 1e9},
        {{"m", "min", "mins", "minute", "minutes"}, 60e9},
        {{"h", "hour", "hours"}, 3600e9},
        {{"d", "day", "days"}, 86400e9},
        {{"w", "week", "weeks"}, 7 * 86400e9},
    };
    char *unit;
    double value = strtod(text, &unit);
    if (unit == text || !(isdigit((unsigned char)*text) || *text == '.'))
        return false;
    unit += *unit == ' ' && strcmp(unit, ending) != 0;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        for (size_t j = 0; j < COUNT_OF(units[i].names) && units[i].names[j]; j++) {
            const char *name = units[i].names[j];
            if (starts_with(unit, name) && strcmp(unit + strlen(name), ending) == 0) {
                *length = (uint64_t)SMALLER(value * units[i].nanoseconds + 0.5, 1e18);
                return true;
            }
        }
    }
    return false;
}

struct time_bound parse_time(const struct command *command, const char *option, const char *text)
{
    const char *grafanas = "now-";
    uint64_t length;
    if (!text)
        return (struct time_bound){0};
    if (parse_length(text + (*text == '-'), "", &length))
        return (struct time_bound){*text == '-' ? BOUND_BEFORE_END : BOUND_AFTER_START,
                                   .nanoseconds = length};
    if (parse_length(text, " ago", &length) ||
        (starts_with(text, grafanas) && parse_length(text + strlen(grafanas), "", &length)))
        return (struct time_bound){BOUND_DATE, .nanoseconds = clock_now(CLOCK_REALTIME) - length};
    struct typed_date date;
    if (parse_date(&date, text))
        return bound_of_date(&date, ends_with(option, "-to"));
    usage_error(command,
                "%s takes a time since the recording began, such as 2.5, 500ms or 1m, one before "
                "its end, such as -10s, or a date such as 14:30 or '2026-03-10 14:30'; not '%s'",
                option, text);
}

struct shape parse_shape(const struct command *command, const struct shape_arguments *given)
{
    static const char *const orders[] = {"self", "total", NULL};
    return (struct shape){
        .mine = given->mine,
        .grouping = (enum grouping)parse_choice(command, "group", given->group, grouping_names),
        .from = parse_time(command, "--from", given->from),
        .to = parse_time(command, "--to", given->to),
        .sorts_by_total = parse_choice(command, "order", given->sort, orders) == 1,
    };
}
