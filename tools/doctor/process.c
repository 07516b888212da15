/* Whether `record -p` would work on a process. It is only looked at, through /proc. */
#include "tools/doctor/checks.h"

#include "common/text.h"
#include "tools/base/roots.h"
#include "tools/record/attach/methods.h"
#include "tools/space/code_stream.h"
#include "tools/space/module.h"
#include "tools/target/running_process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct patient {
    pid_t pid;
    struct process_ids ids;
    struct roots roots;
    const struct root *root;
    struct modules modules;
    const struct runtime *runtime;
    char *log;
    bool has_jitdump;
};

static void note_mapping(void *context, const struct perf_mapping *mapping)
{
    struct patient *patient = context;
    uint32_t pid;
    enum source_format format = source_format_of(base_name(mapping->path), &pid);
    bool is_removed_log =
        starts_with(base_name(mapping->path), "jit-") && ends_with(mapping->path, ".log (deleted)");
    if (!patient->log &&
        (is_removed_log || (format == SOURCE_LOG && (pid_t)pid == patient->ids.inner_pid)))
        patient->log = copy_string(mapping->path);
    patient->has_jitdump |= format == SOURCE_JITDUMP;
    if (!mapping->executable)
        return;
    /* An update of the runtime may have replaced its files since. */
    char *path = copy_string(mapping->path);
    if (ends_with(path, " (deleted)"))
        *strrchr(path, ' ') = '\0';
    struct perf_mapping loaded = *mapping;
    loaded.path = path;
    const struct module *module = modules_get_in(&patient->modules, patient->root, &loaded, 0);
    if (module->role == ROLE_RUNTIME && !(patient->runtime && module->runtime->opt_in.flag))
        patient->runtime = module->runtime;
    free(path);
}

/* Whether the path, as the process sees it, is a file of that type. */
static bool sees(const struct patient *patient, const char *path, mode_t type)
{
    struct stat status;
    return path_status((struct rooted_path){patient->root, path}, &status) &&
           (status.st_mode & S_IFMT) == type;
}

static bool check_access(struct findings *findings, struct patient *patient)
{
    root_of_process(&patient->roots, patient->pid, &patient->root);
    if (!process_each_mapping(patient->pid, note_mapping, patient)) {
        finding(findings, BROKEN, "its memory map is closed to you (%s); it runs as uid %u",
                strerror(errno), patient->ids.uid);
        remedy("sudo jitagent record -p %d   (in a container, with '--cap-add SYS_PTRACE')",
               patient->pid);
        return false;
    }
    int cause = probe_sampling(patient->pid);
    if (!cause) {
        finding(findings, FINE, "perf_event can sample it (threads: %u)", patient->ids.threads);
    } else {
        finding(findings, LIMITED, "perf_event cannot sample it: %s", strerror(cause));
        remedy("sudo jitagent record -p %d, or start it with 'jitagent record -- COMMAND'",
               patient->pid);
    }
    if (patient->ids.inner_pid != patient->pid)
        finding(findings, FINE, "it is in a container, where its pid is %d",
                patient->ids.inner_pid);
    return true;
}

static void check_log(struct findings *findings, const struct patient *patient)
{
    if (!sees(patient, patient->log, S_IFREG)) {
        finding(findings, BROKEN, "its code log cannot be read: %s", patient->log);
        remedy("if it was removed, the agent begins another as the program runs on; keep "
               "JITAGENT_DIR out of the reach of whatever cleans /tmp");
        return;
    }
    int file = path_open((struct rooted_path){patient->root, patient->log},
                         O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct jitagent_log_header header = {0};
    if (read(file, &header, sizeof header) > 0 && header.dropped) {
        finding(findings, LIMITED, "the agent has dropped %llu records from %s",
                (unsigned long long)header.dropped, patient->log);
        remedy("make room on that disk, and start it again with a higher JITAGENT_MAX_SIZE");
    } else {
        finding(findings, FINE, "the agent is loaded, and writes %s", patient->log);
    }
    if (file >= 0)
        close(file);
}

static void check_socket(struct findings *findings, const struct patient *patient,
                         const struct attach_method *method)
{
    char *path = method->socket_path(patient->pid);
    if (!path) {
        finding(findings, FINE, "record -p loads the plugin through its %s", method->socket_name);
    } else if (sees(patient, path, S_IFSOCK)) {
        finding(findings, FINE, "record -p loads the plugin through %s", path);
    } else {
        finding(findings, BROKEN, "it has no %s at %s", method->socket_name, path);
        char *reason = method->explain_missing_socket(patient->pid, path);
        remedy("%s", reason);
        free(reason);
    }
    free(path);
}

static void check_without_agent(struct findings *findings, const struct patient *patient)
{
    char *map = format_string("/tmp/perf-%d.map", patient->ids.inner_pid);
    char *agent = own_library_path(AGENT_LIBRARY);
    const char *variable = patient->runtime->opt_in.variable;
    bool has_names = patient->has_jitdump || sees(patient, map, S_IFREG);
    if (has_names)
        finding(findings, LIMITED, "it has no agent, so names come from its %s",
                patient->has_jitdump ? "jitdump" : "perf map");
    else if (variable)
        finding(findings, LIMITED,
                "its plugin is off, so its stacks would have only native frames");
    else
        finding(findings, BROKEN,
                "it has no agent and cannot be given one, so its code would have no names");
    remedy("start it as: %s%sLD_PRELOAD=%s COMMAND", variable ? variable : "",
           variable ? "=1 " : "", agent);
    free(agent);
    free(map);
}

static void check_names(struct findings *findings, const struct patient *patient)
{
    const struct runtime *runtime = patient->runtime;
    const struct attach_method *method = attach_method_of(runtime);
    if (runtime)
        finding(findings, FINE, "it runs %s", runtime->title);
    if (patient->log)
        check_log(findings, patient);
    else if (!runtime)
        finding(findings, FINE,
                "it runs no JIT that is known; its native code is named from its files");
    else if (!check_blockers(findings, runtime, patient->pid))
        return;
    else if (!method)
        check_without_agent(findings, patient);
    else if (method->socket_path)
        check_socket(findings, patient, method);
    else
        finding(findings, FINE, "record -p will ask it to load the plugin");
}

void check_process(struct findings *findings, pid_t pid)
{
    char name[64];
    process_thread_name(pid, pid, name, sizeof name);
    heading(findings, "Process %d%s%s", pid, *name ? ": " : "", name);
    struct patient patient = {.pid = pid, .modules.roots = &patient.roots};
    if (!process_read_ids(pid, &patient.ids) || patient.ids.state == 'Z') {
        finding(findings, BROKEN, "there is no such process");
        remedy("find its pid with 'pgrep -a NAME', run where jitagent runs");
        return;
    }
    if (patient.ids.process != pid) {
        finding(findings, BROKEN, "that is a thread");
        remedy("use -p %d, its process", patient.ids.process);
        return;
    }
    if (patient.ids.state == 'T') {
        finding(findings, BROKEN, "it is stopped, so it would neither answer nor be sampled");
        remedy("kill -CONT %d", pid);
    }
    if (check_access(findings, &patient))
        check_names(findings, &patient);
    modules_free(&patient.modules);
    roots_free(&patient.roots);
    free(patient.log);
}
