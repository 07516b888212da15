/* Follows sampled objects through weak handles until they die, and logs for each allocation stack
 * how many bytes were alive after the last collection.
 *
 * Memory is bounded: when too many objects are followed, the light ones are let go at random and
 * those that stay weigh more for it, so that every sum keeps its expected value. */
#ifndef AGENT_EVENTS_HEAP_H
#define AGENT_EVENTS_HEAP_H

#include "agent/events/heap_sites.h"

/* A runtime's weak handles. */
struct heap_handles {
    void *(*create)(void *object); /* NULL if it cannot */
    bool (*is_alive)(void *handle);
    void (*destroy)(void *handle);
    /* For a runtime that may stop a thread in those three, and then waits for the others. */
    void (*reach_safepoint)(void);
};

/* It may be on already. Stacks are then logged anew, for a reader that has just come. */
void heap_start(const struct heap_handles *handles);

/* Destroys every handle and frees all memory. */
void heap_stop(void);

/* Follows an object that stands for `bytes`. False, and nothing is done, if `origin` has no event
 * and its stack is not a known one. */
bool heap_follow(const struct heap_origin *origin, void *object, uint64_t bytes);

/* These two take no lock, so the program's threads may be stopped anywhere. */
void heap_collection_begins(void);
void heap_code_is_gone(void); /* the addresses of a known stack may come to mean another */

/* Looks at what was allocated before the last collection began. Older objects are looked at only
 * now and then, unless the collection `was_full`. */
void heap_collection_ended(bool was_full);

/* Takes the objects for dead whose handles are chosen. */
void heap_let_go(bool (*is_chosen)(void *handle, void *context), void *context);

#endif
