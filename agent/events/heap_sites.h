/* The sites that followed objects come from. A site is a type and a stack, which is logged once,
 * with a number by which later events tell its live bytes. The stacks that were used last are known
 * again without a walk. The caller holds the lock of heap.c. */
#ifndef AGENT_EVENTS_HEAP_SITES_H
#define AGENT_EVENTS_HEAP_SITES_H

#include "agent/events/stack_marks.h"

/* What has become of some objects so far, in bytes. */
struct heap_history {
    _Atomic uint64_t allocated, survived;
};

/* Of objects whose like has nearly always died young, only one in a few is followed, and weighs
 * that much more. Returns its bytes then, or 0. */
uint64_t heap_history_weigh(struct heap_history *history, uint64_t bytes, uint64_t *random);

/* Where an object is being allocated. It is a known site if it has that site's key and marks. */
struct heap_origin {
    uint64_t key;          /* 0 if it cannot be known again */
    const uint64_t *words; /* of the stack; as many for every origin with this key */

    /* For a new site, which copies what it needs. */
    const struct jitagent_event *event; /* with the stack, and text fields such as the type */
    struct stack_marks marks;
    struct heap_history *history; /* one more to tell of its survivors, or NULL */
};

enum {
    KNOWN_SETS = 128,
    KNOWN_IN_A_SET = 8,
};

/* All zeros at first. */
struct heap_sites {
    struct heap_site *known[KNOWN_SETS][KNOWN_IN_A_SET]; /* the last used comes first */
    size_t known_size;
    size_t next_to_forget;
    struct heap_site *changed; /* a list */
    bool is_silent;
};

/* NULL if it is not known and has no event, or memory has run out. */
struct heap_site *heap_sites_hold(struct heap_sites *sites, const struct heap_origin *origin);
void heap_sites_release(struct heap_sites *sites, struct heap_site *site);

void heap_sites_count(struct heap_sites *sites, struct heap_site *site, int64_t bytes, int samples);
struct heap_history *heap_site_history(struct heap_site *site);
void heap_site_note_survivor(struct heap_site *site, uint64_t bytes);

/* It also frees the changed sites that nothing holds any more. */
void heap_sites_log_changes(struct heap_sites *sites);

void heap_sites_forget_stacks(struct heap_sites *sites);

#endif
