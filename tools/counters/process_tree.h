/* Who is whose, from /proc. */
#ifndef TOOLS_COUNTERS_PROCESS_TREE_H
#define TOOLS_COUNTERS_PROCESS_TREE_H

#include <sys/types.h>

/* These return 0 if there is no such task. */
pid_t process_of_thread(pid_t tid);
pid_t process_parent(pid_t pid);

/* The id that it has in its own PID namespace. */
pid_t process_innermost_id(pid_t pid);

#endif
