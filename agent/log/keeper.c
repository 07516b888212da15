#include "agent/log/keeper.h"

#include "agent/host/lock.h"
#include "agent/host/thread.h"
#include "agent/log/log_file.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAUSE_MILLISECONDS = 500,
    LOADS_BETWEEN_TRIES = 64,
};

static atomic_bool wanted;
static atomic_uint loads;
static _Atomic pid_t running_in;

static bool has_threads(unsigned count)
{
    struct stat status;
    return stat("/proc/self/task", &status) == 0 && status.st_nlink >= 2 + count;
}

/* A main thread that has ended is still counted, so two others are needed to show that the process
 * does not live for this one alone. */
static void *keep(void *unused)
{
    prctl(PR_SET_NAME, "jitagent-log");
    for (bool is_needed = true; is_needed;) {
        poll(NULL, 0, PAUSE_MILLISECONDS);
        struct entry entry;
        if (lock_enter(&entry) && lock_process_is_ready())
            log_file_tend();
        lock_leave(&entry);
        is_needed = wanted && lock_process_is_ready() && has_threads(3);
    }
    running_in = 0;
    return unused;
}

void keeper_reset(bool is_wanted)
{
    wanted = is_wanted;
    loads = 0;
}

void keeper_start_if_due(void)
{
    if (!wanted || loads++ % LOADS_BETWEEN_TRIES)
        return;
    int saved_errno = errno;
    pid_t pid = getpid();
    if (running_in != pid && has_threads(2) && atomic_exchange(&running_in, pid) != pid &&
        !thread_start(keep))
        running_in = 0;
    errno = saved_errno;
}
