#include "tools/record/trace/spent_logs.h"

#include "common/log_files.h"
#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/formats/trace.h"

#include <fcntl.h>
#include <unistd.h>

static void keep_with_ancestors(struct strings *kept, const struct roots *roots, const char *log)
{
    struct code_stream *stream = code_stream_open(roots, log, false, &discarded_warnings);
    while (stream && !strings_find(kept, stream->path)) {
        strings_intern(kept, stream->path);
        struct code_stream *parent = code_stream_open_parent(stream);
        code_stream_release(stream);
        stream = parent;
    }
    code_stream_release(stream);
}

/* Those of processes that had ended by `end`. */
static void remove_dead_logs(const char *logs, const struct machine *machine, uint64_t end)
{
    struct word_map live = {0};
    pointer_map_each (const struct process, process, &machine->processes) {
        word_map_put(&live,
                     process->container.pid_namespace ? process->container.inner_pid : process->pid,
                     true);
        word_map_put(&live, process->fork_origin.log_pid, true);
    }
    struct strings kept = {0};
    pointer_map_each (const struct code_source, source, &machine->sources.by_pid) {
        for (; source; source = source->next) {
            if (source->created > end || word_map_get(&live, source->pid))
                keep_with_ancestors(&kept, machine->sources.roots, source->path);
        }
    }
    pointer_map_each (const struct code_source, source, &machine->sources.by_pid) {
        for (; source; source = source->next) {
            if (starts_with(source->path, logs) && !strings_find(&kept, source->path))
                unlink(source->path);
        }
    }
    strings_free(&kept);
    word_map_free(&live);
}

/* Those that ended before `end`, unless another recorder or a fork child holds them. */
static void remove_old_segments(const char *logs, const struct code_sources *sources, uint64_t end)
{
    int directory = open(logs, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return;
    pointer_map_each (const struct code_source, source, &sources->by_pid) {
        for (; source; source = source->next) {
            struct code_stream *stream =
                starts_with(source->path, logs)
                    ? code_stream_open(NULL, source->path, false, &discarded_warnings)
                    : NULL;
            if (stream && stream->log.header.ended && stream->log.header.ended < end)
                log_remove_segment(directory, base_name(source->path));
            code_stream_release(stream);
        }
    }
    close(directory);
}

void remove_spent_logs(const char *directory, struct machine *machine, uint64_t end)
{
    char *logs = path_join(directory, TRACE_LOGS "/");
    code_sources_hold(&machine->sources, end);
    remove_dead_logs(logs, machine, end);
    remove_old_segments(logs, &machine->sources, end);
    free(logs);
}
