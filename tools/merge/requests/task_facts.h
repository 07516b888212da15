/* The part of the replay that follows tasks. */
#ifndef TOOLS_MERGE_REQUESTS_TASK_FACTS_H
#define TOOLS_MERGE_REQUESTS_TASK_FACTS_H

#include "tools/merge/requests/replay_state.h"

void task_facts_take(struct fact_replay *replay, enum request_fact type, struct cursor data);

/* Ends the waits that are still open, for the tasks from `first` on. */
void task_facts_finish(struct fact_replay *replay, size_t first);

#endif
