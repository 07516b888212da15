/* Where a process lives, as far as that differs from where the recorder does. */
#ifndef TOOLS_SPACE_CONTAINER_H
#define TOOLS_SPACE_CONTAINER_H

#include "tools/base/roots.h"

/* All zeros is the recorder's own. */
struct container {
    const struct root *root;
    uint32_t pid_namespace; /* its inode */
    uint32_t inner_pid;     /* what the process takes its pid for in there; 0 if that is unknown */
};

#endif
