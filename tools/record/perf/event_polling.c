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

bool open_events_wait(struct open_events *events, int descriptor, int milliseconds)
{
    size_t ring_count = events->cpus.count * RING_KINDS;
    struct pollfd *polled = allocate(ring_count + 2, sizeof *polled);
    for (size_t i = 0; i < ring_count; i++) {
        const struct event_ring *ring = &events->cpus.items[i / RING_KINDS].rings[i % RING_KINDS];
        bool is_live = ring->owner >= 0 && !ring->has_hung_up;
        int event = is_live ? events->all.items[ring->polled].descriptor : -1;
        polled[i] = (struct pollfd){ring->stand_in ? ring->stand_in : event, .events = POLLIN};
    }
    polled[ring_count] = (struct pollfd){events->target_end, .events = POLLIN};
    polled[ring_count + 1] = (struct pollfd){descriptor, .events = POLLIN};
    poll(polled, ring_count + 2, milliseconds);
    bool is_live = false;
    for (size_t i = 0; i < ring_count; i++) {
        struct event_ring *ring = &events->cpus.items[i / RING_KINDS].rings[i % RING_KINDS];
        if (polled[i].revents & POLLHUP)
            skip_hung_up(events, ring);
        is_live |= ring->owner >= 0 && !ring->has_hung_up && !ring->stand_in;
    }
    if (polled[ring_count].revents) {
        close(events->target_end);
        events->target_end = -1;
    }
    free(polled);
    return is_live;
}
