/* Reads this process's code back from the journal, for sinks that keep nothing themselves. It takes
 * no lock. */
#ifndef AGENT_LOG_REPLAY_H
#define AGENT_LOG_REPLAY_H

#include "agent/log/journal.h"
#include "common/image/image.h"

struct replay {
    struct image image; /* the record of a module that is gone has the type of an unload */
    bool is_partial;    /* records were lost */
    struct journal_view view;
};

void replay_begin(struct replay *replay);
void replay_end(struct replay *replay);

#endif
