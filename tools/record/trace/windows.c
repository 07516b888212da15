#include "tools/record/trace/windows.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/formats/trace.h"

#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define WINDOW_NAME "window-%06u"

bool windows_begin(struct windows *windows, struct recording *recording, uint64_t time)
{
    uint64_t length = windows->options->length;
    bool is_on_time = windows->count && time < windows->next_turn + length / 2;
    windows->next_turn = (is_on_time ? windows->next_turn : time) + length;
    char *path = format_string("%s/" WINDOW_NAME, windows->directory, ++windows->count);
    struct trace_claim claim;
    bool has_begun = trace_claim(&claim, path, recording->error);
    free(path);
    if (!has_begun)
        return false;
    trace_claim_keep(&claim, recording->error);
    has_begun = recording_begin_trace(recording, claim.path, time);
    free(claim.path);
    return has_begun;
}

static void keep_with_ancestors(struct strings *kept, const char *log)
{
    struct code_stream *stream = code_stream_open(log, false, &discarded_warnings);
    while (stream && !strings_find(kept, stream->path)) {
        strings_intern(kept, stream->path);
        struct code_stream *parent = code_stream_open_parent(stream);
        code_stream_release(stream);
        stream = parent;
    }
    code_stream_release(stream);
}

/* The window has its own copies, and no later one can need the logs of processes that had ended
 * by its `end`. */
static void remove_dead_logs(const struct windows *windows, const struct machine *machine,
                             uint64_t end)
{
    struct word_map live = {0};
    const struct process *process;
    for (size_t position = 0; (process = pointer_map_next(&machine->processes, &position));) {
        word_map_put(&live,
                     process->container.pid_namespace ? process->container.inner_pid : process->pid,
                     true);
        word_map_put(&live, process->fork_origin.log_pid, true);
    }
    struct strings kept = {0};
    const struct code_source *source;
    for (size_t position = 0; (source = pointer_map_next(&machine->sources.by_pid, &position));) {
        for (; source; source = source->next) {
            if (source->created > end || word_map_get(&live, source->pid))
                keep_with_ancestors(&kept, source->path);
        }
    }
    char *logs = path_join(windows->directory, TRACE_LOGS "/");
    for (size_t position = 0; (source = pointer_map_next(&machine->sources.by_pid, &position));) {
        for (; source; source = source->next) {
            if (starts_with(source->path, logs) && !strings_find(&kept, source->path))
                unlink(source->path);
        }
    }
    free(logs);
    strings_free(&kept);
    word_map_free(&live);
}

/* So that `jitagent report DIRECTORY` shows the newest window. */
static void link_profile(const struct windows *windows)
{
    char *target = format_string(WINDOW_NAME "/" TRACE_PROFILE, windows->count);
    char *link = path_join(windows->directory, TRACE_PROFILE);
    char *draft = format_string("%s.new", link);
    if (symlink(target, draft) != 0 || rename(draft, link) != 0)
        unlink(draft);
    free(draft);
    free(link);
    free(target);
}

static bool complete_window(const struct windows *windows, const struct recording *recording)
{
    const struct window_options *options = windows->options;
    bool is_complete = options->complete(options->context, recording->trace);
    if (is_complete)
        link_profile(windows);
    if (windows->count > options->keep) {
        char *oldest =
            format_string("%s/" WINDOW_NAME, windows->directory, windows->count - options->keep);
        if (path_exists(oldest))
            remove_tree(oldest, recording->error);
        free(oldest);
    }
    return is_complete;
}

static bool is_idle(struct windows *windows, int flags)
{
    int status = 0;
    if (windows->completer && waitpid(windows->completer, &status, flags) == 0)
        return false;
    windows->has_failed |= status != 0;
    windows->completer = 0;
    return true;
}

bool windows_turn(struct windows *windows, struct recording *recording, uint64_t time)
{
    /* On a machine too busy to merge in time, windows grow longer and no work piles up. */
    if (!is_idle(windows, WNOHANG) || time < windows->next_turn)
        return true;
    if (!recording_end_trace(recording, time))
        return false;
    fflush(NULL);
    windows->completer = fork();
    if (windows->completer == 0) {
        bool is_complete = complete_window(windows, recording);
        remove_dead_logs(windows, &recording->machine, time);
        _exit(!is_complete);
    }
    if (windows->completer < 0) {
        windows->completer = 0;
        return error_set(recording->error, "cannot start to merge %s: %s", recording->trace,
                         strerror(errno));
    }
    recording_forget_the_past(recording);
    return windows_begin(windows, recording, time);
}

void windows_wait(struct windows *windows)
{
    is_idle(windows, 0);
}

bool windows_finish(struct windows *windows, struct recording *recording)
{
    return complete_window(windows, recording) && !windows->has_failed;
}
