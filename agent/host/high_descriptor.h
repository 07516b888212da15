/* The host may close a descriptor of ours just before we write to it. The kernel gives out the
 * lowest free number, so a high one is then still not any file of the host's. */
#ifndef AGENT_HOST_HIGH_DESCRIPTOR_H
#define AGENT_HOST_HIGH_DESCRIPTOR_H

#include "common/basics.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    USUAL_DESCRIPTOR_LIMIT = 1024,
    DESCRIPTORS_TO_SPARE = 32,
};

/* As dup, and never to a standard stream's number. */
static inline int copy_to_high_descriptor(int descriptor)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    int high = (int)SMALLER(limit.rlim_cur, USUAL_DESCRIPTOR_LIMIT) - DESCRIPTORS_TO_SPARE;
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, LARGER(high, STDERR_FILENO + 1));
    return copy < 0 && errno == EMFILE ? fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                       : copy;
}

/* The kernel takes milliseconds to grow the table of a process that has a second thread. */
static inline void make_room_for_high_descriptors(void)
{
    int root = open("/", O_PATH | O_CLOEXEC);
    int copy = copy_to_high_descriptor(root);
    if (copy >= 0)
        close(copy);
    if (root >= 0)
        close(root);
}

#endif
