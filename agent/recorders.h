/* The recorders that are attached to this process, and what each of them wants. The caller holds
 * the agent's lock, except for `recorder_is_alive`. */
#ifndef AGENT_RECORDERS_H
#define AGENT_RECORDERS_H

#include "agent/config.h"

enum {
    MOST_RECORDERS = 8
};

struct recorder {
    bool is_present;
    bool is_watched; /* it had its lock when it came */
    struct config wishes;
};

extern struct recorder recorders[MOST_RECORDERS];

#define each_recorder(item)                                                                        \
    for (struct recorder * (item) = recorders; (item) < recorders + MOST_RECORDERS; (item)++)      \
        if ((item)->is_present)

/* The one with this number, or NULL. */
struct recorder *recorder_find(uint64_t number);

/* It takes the place of any with its number. NULL if there are too many. */
struct recorder *recorder_add(const struct config *wishes);

unsigned recorders_count(void);
unsigned recorders_event_groups(void);
bool recorders_use_directory(const char *directory);

/* A recorder locks the byte with its number in this process's root directory, which both can open
 * in any container. The kernel ends the lock with the recorder. In doubt, it is alive. */
bool recorder_is_alive(uint64_t number);

#endif
