#include "tools/record/attach.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/record/diagnostics_socket.h"
#include "tools/space/code_stream.h"
#include "tools/space/module.h"
#include "tools/target/libraries.h"
#include "tools/target/running_process.h"

#include <errno.h>
#include <unistd.h>

struct inspection {
    struct attachment *attachment;
    struct modules modules;
};

static void inspect_mapping(void *context, const struct perf_mapping *mapping)
{
    struct inspection *inspection = context;
    struct attachment *attachment = inspection->attachment;
    uint32_t pid;
    enum source_format format = source_format_of(base_name(mapping->path), &pid);
    bool names_code = format == SOURCE_LOG || format == SOURCE_JITDUMP;
    char **file = format == SOURCE_LOG ? &attachment->log : &attachment->jitdump;
    if (names_code && !*file && pid == (uint32_t)attachment->pid)
        *file = copy_string(mapping->path);
    const struct module *module =
        mapping->executable ? modules_get(&inspection->modules, mapping->path, NULL, 0) : NULL;
    if (module && module->role == ROLE_RUNTIME)
        attachment->runtime = module->plugin;
}

static bool read_mappings(struct attachment *attachment)
{
    struct inspection inspection = {.attachment = attachment};
    free(attachment->log);
    attachment->log = NULL;
    bool is_readable = process_each_mapping(attachment->pid, inspect_mapping, &inspection);
    int cause = errno;
    modules_free(&inspection.modules);
    errno = cause;
    return is_readable;
}

static bool status_of(pid_t pid, const char *entry, struct stat *status)
{
    char *path = format_string("/proc/%d/%s", pid, entry);
    bool found = stat(path, status) == 0;
    free(path);
    return found;
}

static bool shares(pid_t pid, const char *entry)
{
    struct stat theirs;
    struct stat ours;
    return !status_of(pid, entry, &theirs) || !status_of(getpid(), entry, &ours) ||
           (theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino);
}

bool attach_inspect(struct attachment *attachment, pid_t pid)
{
    *attachment = (struct attachment){.pid = pid};
    if (!read_mappings(attachment))
        return errno == ENOENT
                   ? fail("there is no process %d", pid)
                   : fail("cannot look into process %d: %s; record it as its user or as root", pid,
                          strerror(errno));
    /* Its paths and pids would mean other things to us. */
    if (!shares(pid, "root") || !shares(pid, "ns/pid") || !shares(pid, "root/tmp"))
        return fail(
            "process %d is in a container or has a /tmp of its own; run jitagent in there, for "
            "example with 'nsenter -a -t %d'",
            pid, pid);
    return true;
}

static void load_plugin(struct attachment *attachment, const char *log_directory)
{
    /* Another user could not write into our trace, and the option list has no quoting. */
    struct stat status;
    bool can_write = status_of(attachment->pid, ".", &status) && status.st_uid == geteuid() &&
                     !strchr(log_directory, ',');
    char *order = format_string(PLUGIN_ATTACH_START "output=none%s%s", can_write ? ",dir=" : "",
                                can_write ? log_directory : "");
    char *library = find_library(attachment->runtime->library);
    char *problem = library ? diagnostics_load_profiler(attachment->pid, library, order) : NULL;
    if (problem)
        warn("cannot attach to %s in process %d: %s", attachment->runtime->title, attachment->pid,
             problem);
    if (library && !problem)
        attachment->loaded_library = copy_string(library);
    read_mappings(attachment);
    free(problem);
    free(library);
    free(order);
}

char *attach_start(struct attachment *attachment, const char *log_directory, bool may_load)
{
    const struct plugin *runtime = attachment->runtime;
    /* A log may be what a killed recorder left running, and a preloaded plugin ignores the order.
     */
    if (runtime && runtime->attaches_by_socket && may_load)
        load_plugin(attachment, log_directory);
    if (attachment->log || attachment->jitdump)
        return path_directory(attachment->log ? attachment->log : attachment->jitdump);
    char *map = format_string("/tmp/perf-%d.map", attachment->pid);
    char *directory = path_exists(map) ? path_directory(map) : NULL;
    char *agent = runtime && !directory && may_load ? find_library(AGENT_LIBRARY) : NULL;
    if (agent)
        warn(
            "the %s code in process %d will have no names; start it as 'LD_PRELOAD=%s COMMAND' and "
            "attach again",
            runtime->title, attachment->pid, agent);
    free(agent);
    free(map);
    return directory;
}

void attach_stop(struct attachment *attachment)
{
    /* A process that has ended meanwhile needs no telling. */
    if (attachment->loaded_library)
        free(diagnostics_load_profiler(attachment->pid, attachment->loaded_library,
                                       PLUGIN_ATTACH_STOP));
    free(attachment->loaded_library);
    free(attachment->log);
    free(attachment->jitdump);
    *attachment = (struct attachment){0};
}
