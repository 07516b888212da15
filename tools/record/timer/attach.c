#include "tools/record/timer/attach.h"

#include "common/text.h"
#include "tools/record/attach/methods.h"
#include "tools/record/attach/staged_libraries.h"
#include "tools/target/running_process.h"

#include <poll.h>
#include <unistd.h>

#define OTHER_WAY "start it under 'jitagent record --sampler timer -- COMMAND'"

enum {
    ANSWER_MILLISECONDS = 5000
};

static bool shares_namespace(pid_t pid, const char *kind)
{
    uint32_t ours = process_namespace(getpid(), kind);
    uint32_t theirs = process_namespace(pid, kind);
    return !ours || !theirs || ours == theirs;
}

bool timer_attach_check(pid_t pid, const struct runtime *runtime, uid_t *user, struct error *error)
{
    if (!runtime || !runtime->attaches_timer) {
        char buffer[128];
        struct text titles = text_over(buffer, sizeof buffer);
        for (size_t i = 0; i < runtime_count; i++) {
            if (runtimes[i].attaches_timer)
                text_add_item(&titles, " or ", runtimes[i].title);
        }
        return error_set(
            error,
            "the timer sampler can join a running process only on %s, and process %d is "
            "not; " OTHER_WAY,
            buffer, pid);
    }
    if (process_is_stopped(pid))
        return error_set(error, "process %d is stopped; let it run, and try again", pid);
    if (!shares_namespace(pid, "pid") || !shares_namespace(pid, "ipc"))
        return error_set(
            error,
            "the timer sampler cannot reach into the container of process %d; run jitagent "
            "in there, for example with 'nsenter -a -t %d'",
            pid, pid);
    struct process_ids ids;
    *user = process_read_ids(pid, &ids) ? ids.uid : geteuid();
    return true;
}

static bool load_library(const struct timer_reader *reader, const struct runtime *runtime,
                         struct error *error)
{
    char *library = stage_library(reader->only_pid, TIMER_LIBRARY, NULL, error);
    if (!library)
        return error_set(error, "cannot get the timer sampler to process %d; " OTHER_WAY,
                         reader->only_pid);
    char *address = timer_reader_address(reader);
    char *problem = attach_method_of(runtime)->load(reader->only_pid, library, address);
    bool is_loaded = !problem || error_set(error,
                                           "cannot load the timer sampler into process %d: %s; "
                                           "otherwise " OTHER_WAY,
                                           reader->only_pid, problem);
    free(problem);
    free(address);
    free(library);
    return is_loaded;
}

bool timer_attach(struct timer_reader *reader, const struct runtime *runtime, struct error *error)
{
    if (!load_library(reader, runtime, error))
        return false;
    /* One that is starting has mapped the ring by now, and one that is not has answered. */
    for (int waited = 0; !atomic_load(&reader->ring->answer) && timer_reader_has_writers(reader) &&
                         waited < ANSWER_MILLISECONDS;
         waited++)
        poll(NULL, 0, 1);
    switch (atomic_load(&reader->ring->answer)) {
    case TIMER_STARTED: return true;
    case TIMER_BUSY:
        return error_set(error,
                         "process %d is being recorded with the timer sampler already; end that "
                         "recording first",
                         reader->only_pid);
    default:
        return error_set(
            error,
            "the timer sampler did not start in process %d, which needs shared memory, a "
            "thread and /proc for it; " OTHER_WAY,
            reader->only_pid);
    }
}
