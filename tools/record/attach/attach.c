#include "tools/record/attach/attach.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/record/attach/methods.h"
#include "tools/record/attach/staged_libraries.h"
#include "tools/record/trace/mapped_files.h"
#include "tools/space/module.h"
#include "tools/target/running_process.h"

#include <errno.h>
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
    if (!mapping->executable)
        return;
    if (ends_with(mapping->path, DELETED_SUFFIX))
        hold_mapped_file(attachment->roots, attachment->root, attachment->pid, mapping, 0);
    const struct module *module =
        modules_get_in(&inspection->modules, attachment->root, mapping, 0);
    if (module->role == ROLE_RUNTIME && !(attachment->runtime && module->runtime->opt_in.flag))
        attachment->runtime = module->runtime;
    /* The loader knows a library by the path that it had, even if the file is gone by now. */
    if (is_main_plugin(module) && !attachment->library)
        attachment->library = copy_string(path_split(attachment->roots, module->path).inside);
}

static bool read_mappings(struct attachment *attachment)
{
    struct inspection inspection = {.attachment = attachment, .modules.roots = attachment->roots};
    bool is_readable = process_each_mapping(attachment->pid, inspect_mapping, &inspection);
    int cause = errno;
    modules_free(&inspection.modules);
    errno = cause;
    return is_readable;
}

bool attach_inspect(struct attachment *attachment, struct roots *roots, pid_t pid)
{
    *attachment = (struct attachment){.pid = pid, .roots = roots};
    root_of_process(roots, pid, &attachment->root);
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

static char *send_request(const struct attachment *attachment, const char *request)
{
    return attach_method_of(attachment->runtime)
        ->load(attachment->pid, attachment->library, request);
}

/* A preloaded plugin keeps its own log. */
void attach_start(struct attachment *attachment, const char *log_directory, const char *options,
                  const struct warnings *warnings, struct error *error)
{
    const struct runtime *runtime = attachment->runtime;
    if (!attachment->library)
        attachment->library = stage_library(attachment->pid, runtime->library, warnings, error);
    if (!attachment->library)
        return;
    char *directory = choose_log_directory(attachment, log_directory);
    if (!attachment->claim.number)
        attachment->claim = claim_process(attachment->pid);
    char *request = format_string(PLUGIN_ATTACH_START "%s,recorder=%llu%s%s", options,
                                  (unsigned long long)attachment->claim.number,
                                  directory ? ",dir=" : "", directory ? directory : "");
    char *problem = process_is_stopped(attachment->pid)
                        ? copy_string("it is stopped; let it run, and try again")
                        : send_request(attachment, request);
    if (problem && !process_has_ended(attachment->pid))
        warn_to(warnings, "cannot attach to %s in process %d: %s", runtime->title, attachment->pid,
                problem);
    attachment->is_started = !problem;
    if (attachment->is_started)
        claim_log(&attachment->claim, attachment->pid, attachment->roots, attachment->root,
                  log_directory);
    free(problem);
    free(request);
    free(directory);
}

void attach_stop(struct attachment *attachment, const char *log_directory, struct error *error)
{
    /* A process that has ended meanwhile needs no telling. */
    char *request = format_string(PLUGIN_ATTACH_STOP "recorder=%llu",
                                  (unsigned long long)attachment->claim.number);
    if (attachment->is_started)
        free(send_request(attachment, request));
    free(request);
    claim_release(&attachment->claim, log_directory, error);
    free(attachment->library);
    *attachment = (struct attachment){0};
}
