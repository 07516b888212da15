#include "tools/record/attach/attachments.h"

#include "tools/base/message.h"
#include "tools/formats/trace.h"
#include "tools/target/running_process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LOOK_MILLISECONDS = 100,
    STARTING_MILLISECONDS = 3000, /* how long a runtime may take to open its socket */
    MOST_HELPERS = 4,
};

void attachments_add(struct attachments *attachments, struct attachment attachment)
{
    if (attachments->settings && attach_is_possible(&attachment))
        attach_start(&attachment, attachments->log_directory, attachments->settings, NULL,
                     attachments->error);
    vector_push(&attachments->all, (struct attached_process){.attachment = attachment});
}

static void keep_last_warning(void *context, const char *message)
{
    char **last = context;
    free(*last);
    *last = copy_string(message);
}

/* Any other agent may be there for another recorder, and its log would end with that one. */
static bool preloads_agent(pid_t pid)
{
    char *libraries = process_variable(pid, "LD_PRELOAD");
    bool has_agent = libraries && strstr(libraries, AGENT_LIBRARY);
    free(libraries);
    return has_agent;
}

/* In a helper, since the rings would overflow while a runtime makes up its mind. One that ends
 * meanwhile, or loads the plugin by itself, is worth no warning. */
static bool attach_once_ready(const struct attachments *attachments, pid_t pid, struct claim claim,
                              int complaint)
{
    char *warning = NULL;
    struct warnings warnings = {keep_last_warning, &warning};
    uint64_t end = clock_now(CLOCK_MONOTONIC) + STARTING_MILLISECONDS * NANOSECONDS_PER_MILLISECOND;
    do {
        poll(NULL, 0, LOOK_MILLISECONDS);
        struct attachment attachment;
        bool is_open = attach_inspect(&attachment, attachments->roots, pid);
        if (!is_open && errno == EACCES && !process_has_ended(pid))
            dprintf(complaint, "cannot attach to process %d: it is closed to us", pid);
        if (!is_open || !attach_is_possible(&attachment) ||
            (attachment.library && preloads_agent(pid)))
            return false;
        attachment.claim = claim;
        attach_start(&attachment, attachments->log_directory, attachments->settings, &warnings,
                     attachments->error);
        if (attachment.is_started)
            return true;
    } while (clock_now(CLOCK_MONOTONIC) < end);
    if (warning)
        dprintf(complaint, "%.*s", PIPE_BUF, warning);
    return false;
}

/* The window in which the helper began may have been merged by now. */
static void note_complaint(const struct attachments *attachments, int complaint)
{
    char warning[PIPE_BUF + 1] = "";
    if (read(complaint, warning, PIPE_BUF) > 0)
        trace_add_entry(attachments->discovery->trace, MANIFEST_WARNING, warning);
    close(complaint);
}

/* False while it is still at work. */
static bool collect_helper(const struct attachments *attachments, struct attached_process *attached,
                           int flags)
{
    int status = 1;
    if (attached->helper && waitpid(attached->helper, &status, flags) == 0)
        return false;
    if (attached->helper)
        note_complaint(attachments, attached->complaint);
    attached->helper = 0;
    struct attachment *attachment = &attached->attachment;
    struct claim claim = attachment->claim;
    if (status == 0 && attach_inspect(attachment, attachment->roots, attachment->pid)) {
        attachment->is_started = attach_is_possible(attachment) && attachment->library;
        claim_log(&claim, attachment->pid, attachment->roots, attachment->root,
                  attachments->log_directory);
    }
    attachment->claim = claim;
    return true;
}

static bool is_known(const struct attachments *attachments, const struct process *process)
{
    vector_each (attached, &attachments->all) {
        if (attached->attachment.pid == (pid_t)process->pid &&
            attached->start_time == process->start_time &&
            (attached->start_time || attach_is_possible(&attached->attachment)))
            return true;
    }
    return false;
}

static bool needs_attach(const struct attachments *attachments, const struct process *process)
{
    return attachments->settings && process->runtime &&
           process->runtime->attach_way != ATTACH_NOT_POSSIBLE && !is_known(attachments, process) &&
           !(process->has_agent &&
             (attachments->is_for_launch || preloads_agent((pid_t)process->pid)));
}

static void start_helper(struct attachments *attachments, const struct process *process)
{
    int complaint[2];
    if (pipe2(complaint, O_CLOEXEC | O_NONBLOCK) != 0)
        return;
    struct claim claim = claim_process((pid_t)process->pid);
    pid_t helper = fork();
    if (helper == 0)
        _exit(!attach_once_ready(attachments, (pid_t)process->pid, claim, complaint[1]));
    close(complaint[1]);
    struct attachment attachment = {.pid = (pid_t)process->pid,
                                    .roots = attachments->roots,
                                    .runtime = process->runtime,
                                    .claim = claim};
    if (helper > 0) {
        vector_push(&attachments->all, (struct attached_process){attachment, process->start_time,
                                                                 helper, complaint[0]});
        return;
    }
    close(complaint[0]);
    claim_release(&claim, attachments->log_directory, attachments->error);
}

void attachments_follow(struct attachments *attachments, uint64_t now)
{
    struct discovery *discovery = attachments->discovery;
    if (now - attachments->last_look < LOOK_MILLISECONDS * NANOSECONDS_PER_MILLISECOND)
        return;
    attachments->last_look = now;
    size_t helpers = 0;
    vector_each (attached, &attachments->all)
        helpers += !collect_helper(attachments, attached, WNOHANG);
    const struct machine *machine = discovery->machine;
    const struct process *process;
    for (size_t position = 0; (process = pointer_map_next(&machine->processes, &position));) {
        if (helpers < MOST_HELPERS && needs_attach(attachments, process)) {
            start_helper(attachments, process);
            helpers++;
        }
        /* A plugin is mapped before its log is, and no record tells of the log. */
        if (process->has_plugin && process->start_time &&
            (!attachments->is_for_launch || is_known(attachments, process)) &&
            !code_sources_find(&machine->sources, process->pid, &process->container,
                               process->start_time, UINT64_MAX))
            discovery_seek_log(discovery, process->pid);
    }
}

void attachments_drop_ended(struct attachments *attachments, const struct machine *machine)
{
    size_t kept = 0;
    vector_each (attached, &attachments->all) {
        const struct process *process =
            pointer_map_get(&machine->processes, (uint32_t)attached->attachment.pid);
        if (attached->helper || (process && process->start_time == attached->start_time)) {
            attachments->all.items[kept++] = *attached;
            continue;
        }
        attached->attachment.is_started = false; /* its pid may be another's by now */
        attach_stop(&attached->attachment, attachments->log_directory, attachments->error);
    }
    attachments->all.count = kept;
}

void attachments_stop(struct attachments *attachments)
{
    vector_each (attached, &attachments->all) {
        collect_helper(attachments, attached, 0);
        attach_stop(&attached->attachment, attachments->log_directory, attachments->error);
    }
    vector_free(&attachments->all);
    free(attachments->settings);
}
