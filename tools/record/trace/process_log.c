#include "tools/record/trace/process_log.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/memory.h"
#include "tools/formats/trace.h"
#include "tools/space/code_stream.h"
#include "tools/target/running_process.h"

struct search {
    const char *own_directory;
    struct process_log best;
};

static enum log_home home_of(const char *path, const char *own_directory)
{
    char *directory = path_directory(path);
    char *above = path_directory(directory);
    struct stat theirs;
    struct stat ours;
    bool is_own = stat(directory, &theirs) == 0 && stat(own_directory, &ours) == 0 &&
                  theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
    bool is_in_trace = strcmp(base_name(directory), TRACE_LOGS) == 0 && trace_is_one(above);
    free(above);
    free(directory);
    return is_own ? LOG_IN_OWN_TRACE : is_in_trace ? LOG_IN_OTHER_TRACE : LOG_IN_SHARED_DIRECTORY;
}

static void look_at_mapping(void *context, const struct perf_mapping *mapping)
{
    struct search *search = context;
    uint32_t pid;
    if (source_format_of(base_name(mapping->path), &pid) != SOURCE_LOG)
        return;
    enum log_home home = home_of(mapping->path, search->own_directory);
    if (home <= search->best.home)
        return;
    free(search->best.path);
    search->best = (struct process_log){home, copy_string(mapping->path)};
}

struct process_log process_log_find(pid_t pid, const char *own_directory)
{
    struct search search = {.own_directory = own_directory};
    process_each_mapping(pid, look_at_mapping, &search);
    return search.best;
}
