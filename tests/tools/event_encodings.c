/* Prints what the event parser makes of a list, also where the machine could not count it. */
#include "tools/base/message.h"
#include "tools/perf_events/event.h"

#include <stdio.h>

int main(int count, char **arguments)
{
    struct event_list events = {0};
    int status = count == 2 ? (int)events_parse(&events, arguments[1], printed_errors()) : 2;
    vector_each (event, &events.all) {
        const struct perf_event_attr *encoding = &event->attributes;
        printf("%s %u %llu %llu %d %d %d\n", event->name, encoding->type, encoding->config,
               encoding->config1, encoding->exclude_user, encoding->exclude_kernel,
               encoding->precise_ip);
    }
    events_free(&events);
    return status;
}
