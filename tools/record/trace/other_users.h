/* A command may become another user, who cannot write into the trace. The agent then logs in that
 * user's usual directory, and this follows it there and brings the logs home. */
#ifndef TOOLS_RECORD_TRACE_OTHER_USERS_H
#define TOOLS_RECORD_TRACE_OTHER_USERS_H

#include "tools/space/machine.h"

/* All zeros to begin with. */
struct other_users {
    struct word_map start_times; /* of their processes, by pid */
};

/* The directory that the process logs in if it is such a one, to be freed; or NULL. */
char *other_users_directory(struct other_users *users, const struct process *process);

/* Forgets the processes that have ended and left no log. */
void other_users_forget_ended(struct other_users *users, const struct machine *machine);

/* Moves the logs of those that have ended into `logs`, and frees `users`. */
void other_users_finish(struct other_users *users, const struct code_sources *sources,
                        const char *logs);

#endif
