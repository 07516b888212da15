#include "agent/log/replay.h"

#include "common/log_reader.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct cursor map_log(struct replay *replay, const char *directory,
                             const struct jitagent_log_identity *process)
{
    char path[PATH_MAX + 128];
    snprintf(path, sizeof path, "%s/" JITAGENT_LOG_NAME_FORMAT, directory, process->pid,
             (unsigned long long)process->start_ticks, process->exec_count);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return (struct cursor){.failed = true};
    struct stat status = {0};
    void *bytes = MAP_FAILED;
    if (replay->mapping_count < REPLAY_MOST_LOGS && fstat(descriptor, &status) == 0)
        bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return (struct cursor){.failed = true};
    return replay->mappings[replay->mapping_count++] = cursor_over(bytes, (size_t)status.st_size);
}

static void mark_unloaded(struct image *image, uint64_t id)
{
    for (struct image_module *module = image->modules; module; module = module->earlier) {
        if (module->record.module.id == id)
            module->record.type = JITAGENT_LOG_MODULE_UNLOAD;
    }
}

/* A fork child's log brings its ancestors' code along. */
static bool replay_up_to(struct replay *replay, const char *directory,
                         const struct jitagent_log_identity *process, uint64_t limit)
{
    struct log_reader log;
    if (!log_reader_open(&log, map_log(replay, directory, process))) {
        replay->is_partial = true;
        return false;
    }
    if (log.header.parent.pid)
        replay_up_to(replay, directory, &log.header.parent, log.header.parent_committed);
    /* What is logged from now on may lie beyond the mapping. */
    log.limit = limit < log.header.committed ? limit : log.header.committed;
    for (struct code_record record; log_reader_next(&log, &record);) {
        image_apply(&replay->image, &record);
        if (record.type == JITAGENT_LOG_MODULE_UNLOAD)
            mark_unloaded(&replay->image, record.module.id);
    }
    replay->is_partial |= log.damage || log.header.dropped;
    return true;
}

bool replay_log(struct replay *replay, const char *directory,
                const struct jitagent_log_identity *process)
{
    return replay_up_to(replay, directory, process, UINT64_MAX);
}

void replay_end(struct replay *replay)
{
    image_free(&replay->image);
    for (size_t i = 0; i < replay->mapping_count; i++)
        munmap((void *)replay->mappings[i].data, replay->mappings[i].size);
}
