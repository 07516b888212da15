#include "tools/cli/shape_arguments.h"

#include <ctype.h>

static struct time_bound parse_time(const struct command *command, const char *option,
                                    const char *text)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"m", 60e9}, {"h", 3600e9}};
    if (!text)
        return (struct time_bound){0};
    const char *number = text + (*text == '-');
    char *unit;
    double value = strtod(number, &unit);
    bool is_number = unit > number && (isdigit((unsigned char)*number) || *number == '.');
    for (size_t i = 0; is_number && i < COUNT_OF(units); i++) {
        if (strcmp(unit, units[i].name) == 0)
            return (struct time_bound){number > text ? BOUND_BEFORE_END : BOUND_AFTER_START,
                                       (uint64_t)SMALLER(value * units[i].nanoseconds + 0.5, 1e18)};
    }
    usage_error(command,
                "%s takes a time since the recording began, such as 2.5, 500ms or 1m, or one "
                "before its end, such as -10s; not '%s'",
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
