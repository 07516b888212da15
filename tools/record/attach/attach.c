#include "tools/record/attach/attach.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/record/attach/methods.h"
#include "tools/record/attach/staged_libraries.h"
#include "tools/space/code_stream.h"
#include "tools/space/module.h"
#include "tools/target/running_process.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct inspection {
    struct attachment *attachment;
    struct modules modules;
};

/* As opposed to one that may be loaded beside that of the process's runtime. */
static bool is_main_plugin(const struct module *module)
{
    return module->role == ROLE_PLUGIN && runtime_has_own_files(module->runtime) &&
           !module->runtime->opt_in.flag;
}

static void inspect_mapping(void *context, const struct perf_mapping *mapping)
{
    struct inspection *inspection = context;
    struct attachment *attachment = inspection->attachment;
    uint32_t pid;
    if (!attachment->log && source_format_of(base_name(mapping->path), &pid) == SOURCE_LOG)
        attachment->log = path_in_root(attachment->root, mapping->path);
    if (!mapping->executable)
        return;
    /* The loader knows a library by the path that it had, even if the file is gone by now. */
    struct perf_mapping loaded = *mapping;
    size_t length = strlen(mapping->path) -
                    (ends_with(mapping->path, DELETED_SUFFIX) ? strlen(DELETED_SUFFIX) : 0);
    char *path = format_string("%.*s", (int)length, mapping->path);
    loaded.path = path;
    const struct module *module =
        modules_get_in(&inspection->modules, attachment->root, &loaded, 0);
    if (module->role == ROLE_RUNTIME && !(attachment->runtime && module->runtime->opt_in.flag))
        attachment->runtime = module->runtime;
    if (is_main_plugin(module) && !attachment->library)
        attachment->library = copy_string(path);
    free(path);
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

bool attach_inspect(struct attachment *attachment, pid_t pid)
{
    *attachment = (struct attachment){.pid = pid};
    root_of_process(pid, &attachment->root);
    return read_mappings(attachment);
}

/* Another user could not write into our trace. NULL leaves the choice to the agent. */
static char *choose_log_directory(const struct attachment *attachment, const char *ours)
{
    struct process_ids ids;
    char *directory = NULL;
    if (!attachment->root && process_read_ids(attachment->pid, &ids) && ids.uid == geteuid())
        directory = copy_string(ours);
    else if (library_is_staged(attachment->library))
        directory = path_directory(attachment->library);
    if (directory && strchr(directory, ',')) { /* the option list has no quoting */
        free(directory);
        directory = NULL;
    }
    return directory;
}

/* A recorder holds a lock on the log that it asked for, which ends when the recorder does. It is of
 * another kind than the agent's own `flock`. */
void attach_claim_log(struct attachment *attachment)
{
    attachment->log_is_ours = true;
    attachment->claim = path_open(attachment->log, O_RDONLY | O_NONBLOCK);
    fcntl(attachment->claim, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
}

static bool is_claimed(const char *log)
{
    struct flock lock = {.l_type = F_WRLCK};
    int descriptor = log ? path_open(log, O_RDONLY | O_NONBLOCK) : -1;
    if (descriptor < 0)
        return false;
    bool is_locked = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
    return is_locked;
}

static char *send_request(const struct attachment *attachment, const char *request)
{
    return attach_method_of(attachment->runtime)
        ->load(attachment->pid, attachment->library, request);
}

/* A log may be what a killed recorder left running, and a preloaded plugin keeps its own. */
void attach_start(struct attachment *attachment, const char *log_directory, const char *options,
                  const struct warnings *warnings, struct error *error)
{
    const struct runtime *runtime = attachment->runtime;
    if (is_claimed(attachment->log)) {
        warn_to(warnings,
                "another jitagent is recording process %d, so its code log is shared: it has the "
                "events that the other asked for, and no code from after the other has ended",
                attachment->pid);
        return;
    }
    if (!attachment->library)
        attachment->library = stage_library(attachment->pid, runtime->library, warnings, error);
    if (!attachment->library)
        return;
    char *directory = choose_log_directory(attachment, log_directory);
    char *request = format_string(PLUGIN_ATTACH_START "%s%s%s", options, directory ? ",dir=" : "",
                                  directory ? directory : "");
    char *problem = process_is_stopped(attachment->pid)
                        ? copy_string("it is stopped; let it run, and try again")
                        : send_request(attachment, request);
    if (problem && !process_has_ended(attachment->pid))
        warn_to(warnings, "cannot attach to %s in process %d: %s", runtime->title, attachment->pid,
                problem);
    attachment->is_started = !problem;
    char *earlier_log = copy_string(attachment->log ? attachment->log : "");
    read_mappings(attachment);
    if (attachment->is_started && attachment->log && strcmp(attachment->log, earlier_log) != 0)
        attach_claim_log(attachment);
    free(earlier_log);
    free(problem);
    free(request);
    free(directory);
}

static void fetch_log(const char *log, const char *log_directory, struct error *error)
{
    char *copy = path_join(log_directory, base_name(log));
    char *directory = path_directory(log);
    struct mapped_file file;
    if (!path_exists(copy) && mapped_file_open(&file, log)) {
        int holder = write_whole_file(copy, file.data, file.size, error)
                         ? path_open(directory, O_PATH | O_DIRECTORY)
                         : -1;
        if (holder >= 0) {
            unlinkat(holder, base_name(log), 0);
            close(holder);
        }
        mapped_file_close(&file);
    }
    free(directory);
    free(copy);
}

void attach_stop(struct attachment *attachment, const char *log_directory, struct error *error)
{
    /* A process that has ended meanwhile needs no telling. */
    if (attachment->is_started)
        free(send_request(attachment, PLUGIN_ATTACH_STOP));
    if (attachment->log_is_ours)
        fetch_log(attachment->log, log_directory, error);
    if (attachment->log_is_ours && attachment->claim >= 0)
        close(attachment->claim);
    free(attachment->library);
    free(attachment->log);
    *attachment = (struct attachment){0};
}
