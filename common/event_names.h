/* The names of runtime events and of their groups, for the agent and the tools. */
#ifndef COMMON_EVENT_NAMES_H
#define COMMON_EVENT_NAMES_H

#include "agent/include/jitagent_events.h"

#include <stdbool.h>

#define EVENT_GROUP_LIST                                                                           \
    "gc, exceptions, locks, alloc, loader, threads, eventsource, all, heap and none"

/* Following objects makes collections longer, so that has to be asked for by name. */
#define EVENT_GROUPS_OF_ALL (((1u << JITAGENT_GROUP_COUNT) - 1) & ~(1u << JITAGENT_GROUP_HEAP))

const char *event_group_name(unsigned group);

/* Adds the groups that a word stands for to `groups`. False if it is not in EVENT_GROUP_LIST. */
bool event_groups_add(unsigned *groups, const char *word, size_t length);

static inline bool event_groups_have(unsigned groups, enum jitagent_event_group group)
{
    return groups >> group & 1;
}

static inline bool event_type_is_known(unsigned type)
{
    return type >= JITAGENT_EVENT_GC && type < JITAGENT_EVENT_TYPE_COUNT;
}

/* `type` is a known one. */
const char *event_type_name(unsigned type);
enum jitagent_event_group event_type_group(unsigned type);

/* The first field of this name: 0 or "" where it is missing or of another kind. */
uint64_t event_number(const struct jitagent_event *event, const char *name);
const char *event_text(const struct jitagent_event *event, const char *name);

#endif
