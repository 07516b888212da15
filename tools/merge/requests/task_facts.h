/* The part of the replay that follows tasks. */
#ifndef TOOLS_MERGE_REQUESTS_TASK_FACTS_H
#define TOOLS_MERGE_REQUESTS_TASK_FACTS_H

#include "tools/merge/requests/replay_state.h"

void task_facts_take(struct fact_replay *replay, enum request_fact type, struct cursor data);

/* Ends the waits that are still open, at the end of a burst or of the profile. */
void task_facts_end_waits(struct fact_replay *replay, uint64_t time, bool are_cut);

#endif
