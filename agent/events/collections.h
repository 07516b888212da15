/* Makes one event of each garbage collection, from the starts, ends and pauses that a runtime
 * tells of. A background collection spans several pauses, and others may run inside it. No pause
 * is counted twice. Only `collections_pause_ended` and `collections_flush` call the agent, so the
 * rest may be called while the program's threads are stopped. */
#ifndef AGENT_EVENTS_COLLECTIONS_H
#define AGENT_EVENTS_COLLECTIONS_H

#include "agent/events/emit.h"

enum {
    MOST_HEAP_SIZES = 6
};

struct collection {
    uint64_t number;
    uint32_t generation;
    const char *reason; /* a literal, like the names of the sizes */
    struct jitagent_field sizes[MOST_HEAP_SIZES];
    uint32_t size_count;
};

void collections_begin(const struct collection *collection);

/* Adds the sizes of `ended` to the running collection with its number, if there is one. */
void collections_end(const struct collection *ended);

/* Charges the pause, and logs the collections that ended in it.
 * `stack`, or NULL, is that of the thread that set them off. */
void collections_pause_ended(uint64_t start, uint64_t end, const struct event_stack *stack);

/* Logs a background collection that has ended outside a pause. */
void collections_flush(void);

/* For when the runtime's events are turned off, since the ends will not come. */
void collections_forget(void);

#endif
