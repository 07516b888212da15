/* The part of open_events.h that waits. */
#include "tools/record/perf/open_events.h"

#include <unistd.h>

/* An event hangs up when its thread and all that inherited it have ended. */
static void skip_hung_up(const struct open_events *events, struct event_ring *ring)
{
    for (;; ring->polled = events->all.items[ring->polled].next_in_ring) {
        struct pollfd event = {.fd = events->all.items[ring->polled].descriptor};
        ring->has_hung_up = poll(&event, 1, 0) > 0 && event.revents & POLLHUP;
        if (!ring->has_hung_up || ring->polled == ring->last)
            return;
    }
}

/* poll takes no more entries than there may be descriptors, so it gets none that are empty. */
bool open_events_wait(struct open_events *events, int descriptor, int milliseconds)
{
    size_t most = events->cpus.count * RING_KINDS;
    struct pollfd *polled = allocate(most + 2, sizeof *polled);
    struct event_ring **rings = allocate(most + 1, sizeof *rings);
    size_t ring_count = 0;
    for (size_t i = 0; i < most; i++) {
        struct event_ring *ring = &events->cpus.items[i / RING_KINDS].rings[i % RING_KINDS];
        if (ring->owner < 0 || ring->has_hung_up)
            continue;
        int event = ring->stand_in ? ring->stand_in : events->all.items[ring->polled].descriptor;
        polled[ring_count] = (struct pollfd){event, .events = POLLIN};
        rings[ring_count++] = ring;
    }
    polled[ring_count] = (struct pollfd){events->target_end, .events = POLLIN};
    polled[ring_count + 1] = (struct pollfd){descriptor, .events = POLLIN};
    poll(polled, ring_count + 2, milliseconds);
    bool is_live = false;
    for (size_t i = 0; i < ring_count; i++) {
        if (polled[i].revents & POLLHUP)
            skip_hung_up(events, rings[i]);
        is_live |= !rings[i]->has_hung_up && !rings[i]->stand_in;
    }
    if (polled[ring_count].revents) {
        close(events->target_end);
        events->target_end = -1;
    }
    free(rings);
    free(polled);
    return is_live;
}
