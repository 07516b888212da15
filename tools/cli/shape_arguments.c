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

struct time_bound parse_time(const struct command *command, const char *option, const char *text)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"", 1e9},   {"s", 1e9},    {"ms", 1e6},   {"us", 1e3},
                 {"m", 60e9}, {"h", 3600e9}, {"d", 86400e9}};
    if (!text)
        return (struct time_bound){0};
    const char *number = text + (*text == '-');
    char *unit;
    double value = strtod(number, &unit);
    bool is_number = unit > number && (isdigit((unsigned char)*number) || *number == '.');
    for (size_t i = 0; is_number && i < COUNT_OF(units); i++) {
        const char *rest = starts_with(unit, units[i].name) ? unit + strlen(units[i].name) : "?";
        uint64_t length = (uint64_t)SMALLER(value * units[i].nanoseconds + 0.5, 1e18);
        if (!*rest)
            return (struct time_bound){number > text ? BOUND_BEFORE_END : BOUND_AFTER_START,
                                       .nanoseconds = length};
        if (strcmp(rest, " ago") == 0)
            return (struct time_bound){BOUND_DATE,
                                       .nanoseconds = clock_now(CLOCK_REALTIME) - length};
    }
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
