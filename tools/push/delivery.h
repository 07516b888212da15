/* Sends what is in the spool, oldest window first, and backs off while the store cannot take it.
 * Times are CLOCK_MONOTONIC. */
#ifndef TOOLS_PUSH_DELIVERY_H
#define TOOLS_PUSH_DELIVERY_H

#include "tools/push/client.h"

#include <stdatomic.h>

/* Of profiles. It lies in memory that the recorder shares with its forks. */
struct tally {
    atomic_size_t accepted, refused, dropped;
};

/* Trouble that lasts is told when it begins or changes, and then once a minute. */
struct reminder {
    uint64_t time;
    long status;
};

/* Set the first two, open the client, and zero the rest. */
struct delivery {
    const char *spool;
    struct tally *tally;
    struct client client;
    unsigned failures;     /* in a row */
    uint64_t paused_until; /* by the store's Retry-After */
    bool is_stuck;         /* the spool cannot be changed, so all would be sent again and again */
    struct reminder refusal, outage, warning;
};

/* Returns when to try again, or 0 if nothing is left. */
uint64_t deliver(struct delivery *delivery);

#endif
