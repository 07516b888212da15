#include "tools/counters/descendants.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct event nothing = {
    .name = "the target's events",
    .attributes = {.size = sizeof(struct perf_event_attr),
                   .type = PERF_TYPE_SOFTWARE,
                   .config = PERF_COUNT_SW_DUMMY,
                   .exclude_kernel = 1},
};

bool descendants_follow(struct descendants *descendants, struct target target, struct error *error)
{
    if (!descendants->events.all.count)
        counters_add(&descendants->events, &nothing)->is_for_one_cpu = true;
    if (!counters_open(&descendants->events, target, error))
        return false;
    /* An event without a mapping claims at once to have hung up. */
    const struct counter *counter = descendants->events.all.items;
    while (descendants->pages.count < counter->descriptors.count) {
        void *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED,
                          counter->descriptors.items[descendants->pages.count], 0);
        if (page == MAP_FAILED)
            return error_set(error, "cannot follow the target's children: %s; raise 'ulimit -l'",
                             strerror(errno));
        vector_push(&descendants->pages, page);
    }
    return true;
}

int descendants_left(struct descendants *descendants)
{
    for (; descendants->ended < descendants->pages.count; descendants->ended++) {
        struct pollfd event = {descendants->events.all.items->descriptors.items[descendants->ended],
                               POLLIN, 0};
        if (poll(&event, 1, 0) <= 0 || !(event.revents & POLLHUP))
            return event.fd;
    }
    return -1;
}

void descendants_close(struct descendants *descendants)
{
    vector_each (page, &descendants->pages)
        munmap(*page, (size_t)getpagesize());
    vector_free(&descendants->pages);
    counters_close(&descendants->events);
}
