#include "tools/record/timer/attach.h"

#include "tools/base/message.h"
#include "tools/record/attach/dotnet/diagnostics_socket.h"
#include "tools/record/attach/staged_libraries.h"
#include "tools/target/running_process.h"

#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define OTHER_WAY "start it under 'jitagent record --sampler timer -- COMMAND'"

enum {
    ANSWER_MILLISECONDS = 5000
};

static bool shares_namespace(pid_t pid, const char *kind)
{
    struct stat status[2];
    for (int i = 0; i < 2; i++) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/ns/%s", i ? pid : getpid(), kind);
        if (stat(path, &status[i]) != 0)
            return true;
    }
    return status[0].st_ino == status[1].st_ino;
}

bool timer_attach_check(pid_t pid, const struct runtime *runtime, uid_t *user)
{
    if (!runtime || strcmp(runtime->title, ".NET") != 0)
        return fail("the timer sampler can join a running process only on .NET, and process %d is "
                    "not; " OTHER_WAY,
                    pid);
    if (process_is_stopped(pid))
        return fail("process %d is stopped; let it run, and try again", pid);
    if (!shares_namespace(pid, "pid") || !shares_namespace(pid, "ipc"))
        return fail("the timer sampler cannot reach into the container of process %d; run jitagent "
                    "in there, for example with 'nsenter -a -t %d'",
                    pid, pid);
    struct process_ids ids;
    *user = process_read_ids(pid, &ids) ? ids.uid : geteuid();
    return true;
}

static bool load_library(const struct timer_reader *reader)
{
    char *library = stage_library(reader->only_pid, TIMER_LIBRARY);
    if (!library)
        return fail("cannot get the timer sampler to process %d; " OTHER_WAY, reader->only_pid);
    char *address = timer_reader_address(reader);
    char *problem = diagnostics_load_profiler(reader->only_pid, library, address);
    bool is_loaded = !problem || fail("cannot load the timer sampler into process %d: %s; "
                                      "otherwise " OTHER_WAY,
                                      reader->only_pid, problem);
    free(problem);
    free(address);
    free(library);
    return is_loaded;
}

bool timer_attach(struct timer_reader *reader)
{
    if (!load_library(reader))
        return false;
    /* One that is starting has mapped the ring by now, and one that is not has answered. */
    for (int waited = 0; !atomic_load(&reader->ring->answer) && timer_reader_has_writers(reader) &&
                         waited < ANSWER_MILLISECONDS;
         waited++)
        poll(NULL, 0, 1);
    switch (atomic_load(&reader->ring->answer)) {
    case TIMER_STARTED: return true;
    case TIMER_BUSY:
        return fail("process %d is being recorded with the timer sampler already; end that "
                    "recording first",
                    reader->only_pid);
    default:
        return fail("the timer sampler did not start in process %d, which needs shared memory, a "
                    "thread and /proc for it; " OTHER_WAY,
                    reader->only_pid);
    }
}
