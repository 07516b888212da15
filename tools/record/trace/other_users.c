#include "tools/record/trace/other_users.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/target/running_process.h"

#include <glob.h>
#include <unistd.h>

#define USUAL_DIRECTORY "/tmp/jitagent-"

/* Nothing tells any more who a process was that has ended. */
static char *directory_with_log_of(uint32_t pid)
{
    char *pattern = format_string(USUAL_DIRECTORY "[0-9]*/jit-%u-*.log", pid);
    glob_t found;
    char *directory =
        glob(pattern, 0, NULL, &found) == 0 ? path_directory(found.gl_pathv[0]) : NULL;
    globfree(&found);
    free(pattern);
    return directory;
}

char *other_users_directory(struct other_users *users, const struct process *process)
{
    if (geteuid() != 0 || !process->start_time ||
        !(process->has_plugin || process->fork_origin.log_pid))
        return NULL;
    pid_t pid = (pid_t)process->pid;
    struct process_ids ids;
    char *directory = NULL;
    if (!process_read_ids(pid, &ids))
        directory = process->source ? NULL : directory_with_log_of(process->pid);
    else if (ids.uid != 0)
        directory = format_string(USUAL_DIRECTORY "%u", process_inner_uid(pid, ids.uid));
    if (directory && !word_map_get(&users->start_times, process->pid))
        word_map_put(&users->start_times, process->pid, process->start_time);
    return directory;
}

void other_users_forget_ended(struct other_users *users, const struct machine *machine)
{
    struct word_map old = users->start_times;
    users->start_times = (struct word_map){0};
    for (size_t i = 0; i < old.capacity; i++) {
        const struct word_entry *slot = &old.slots[i];
        if (slot->value && (word_map_get(&machine->processes, slot->key) ||
                            word_map_get(&machine->sources.by_pid, slot->key)))
            word_map_put(&users->start_times, slot->key, slot->value);
    }
    word_map_free(&old);
}

static void move_log(const char *path, const char *logs)
{
    char *target = path_join(logs, base_name(path));
    struct mapped_file file;
    if (mapped_file_open(&file, path) &&
        write_whole_file(target, file.data, file.size, &(struct error){0}))
        unlink(path);
    mapped_file_close(&file);
    free(target);
}

void other_users_finish(struct other_users *users, const struct code_sources *sources,
                        const char *logs)
{
    pointer_map_each (const struct code_source, source, &sources->by_pid) {
        for (; source; source = source->next) {
            uint64_t start_time = word_map_get(&users->start_times, source->key);
            if (start_time && source->format == SOURCE_LOG && source->created >= start_time &&
                starts_with(source->path, USUAL_DIRECTORY) && !starts_with(source->path, logs) &&
                process_has_ended((pid_t)source->pid))
                move_log(source->path, logs);
        }
    }
    word_map_free(&users->start_times);
}
