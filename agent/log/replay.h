/* Reads this process's code back from its log, for sinks that keep nothing themselves. It takes no
 * lock. All zeros is an empty replay. */
#ifndef AGENT_LOG_REPLAY_H
#define AGENT_LOG_REPLAY_H

#include "common/image/image.h"

enum {
    REPLAY_MOST_LOGS = 16 /* the process's own and those of its ancestors */
};

struct replay {
    struct image image; /* the record of a module that is gone has the type of an unload */
    bool is_partial;    /* a log is missing or damaged, or has dropped records */
    struct cursor mappings[REPLAY_MOST_LOGS];
    size_t mapping_count;
};

/* False if the process has no log in `directory`. Either way, `replay_end` must follow. */
bool replay_log(struct replay *replay, const char *directory,
                const struct jitagent_log_identity *process);
void replay_end(struct replay *replay);

#endif
