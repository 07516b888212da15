#include "tools/record/trace/services.h"

#include "tools/space/manifest.h"
#include "tools/target/process_attributes.h"
#include "tools/target/running_process.h"

#include <sys/stat.h>
#include <sys/utsname.h>

#define UNKNOWN_SERVICE "unknown_service" /* OpenTelemetry's name */
#define KERNEL_SERVICE "kernel"
#define OUTSIDE_SERVICE "outside_pid_namespace"

struct member {
    uint32_t pid;
    uint64_t start_time; /* as the current trace has it */
    bool is_provisional; /* it was in the middle of an exec */
    struct attributes attributes;
};

static void free_member(struct member *member)
{
    if (member)
        attributes_free(&member->attributes);
    free(member);
}

static void note(const struct services *services, const struct member *member)
{
    char *text = attributes_text(&member->attributes);
    manifest_add_attributes(services->trace, member->pid, member->start_time, text);
    free(text);
}

static bool differs(const struct attributes *own, const struct attributes *parents, const char *key)
{
    const char *value = attributes_get(own, key);
    const char *theirs = attributes_get(parents, key);
    return value && (!theirs || strcmp(value, theirs) != 0);
}

/* The tools that a service runs count towards it, or each would be a series in the store. On a
 * whole machine that holds only below a runtime, since everything descends from init. */
static bool is_helper(const struct services *services, const struct attributes *own,
                      const struct attributes *parents)
{
    return (!services->is_whole_machine || attributes_get(parents, ATTRIBUTE_RUNTIME)) &&
           !differs(own, parents, ATTRIBUTE_SERVICE) && !differs(own, parents, ATTRIBUTE_CONTAINER);
}

/* NULL for a program. Inside a PID namespace, all processes outside it have the pid 0. */
static const char *name_by_pid(pid_t pid)
{
    enum {
        KERNEL_THREAD_DAEMON = 2
    };
    struct stat ours;
    if (stat("/proc/self/ns/pid", &ours) == 0 && ours.st_ino != FIRST_PID_NAMESPACE)
        return pid ? NULL : OUTSIDE_SERVICE;
    struct process_ids ids;
    bool is_of_kernel =
        !pid || (process_read_ids(pid, &ids) && ids.state != 'Z' &&
                 (pid == KERNEL_THREAD_DAEMON || ids.parent == KERNEL_THREAD_DAEMON));
    return is_of_kernel ? KERNEL_SERVICE : NULL;
}

/* For a process that has no command line, most likely because it has ended. */
static void guess(const struct services *services, pid_t pid, struct attributes *attributes)
{
    char *name = services->is_whole_machine ? NULL : service_of_command(services->command);
    const char *special = name_by_pid(pid);
    attributes_set(attributes, ATTRIBUTE_SERVICE, special ? special : name);
    free(name);
    attributes_set_all(attributes, &services->options->defaults);
}

static void read_attributes(const struct services *services, const struct process *process,
                            const char *name, struct attributes *attributes)
{
    pid_t pid = (pid_t)process->pid;
    struct attributes stated = {0};
    struct process_ids ids = {0};
    process_add_surroundings(attributes, pid, process->container.root);
    process_add_stated(&stated, pid);
    attributes_set_all(attributes, &stated);
    if (!process->parent_pid)
        process_read_ids(pid, &ids);
    const struct member *parent = pointer_map_get(
        &services->members, process->parent_pid ? process->parent_pid : (uint32_t)ids.parent);
    attributes_set_all(attributes, &services->options->overrides);
    if (parent && !process->runtime && is_helper(services, attributes, &parent->attributes)) {
        attributes_free(attributes);
        attributes_set_all(attributes, &parent->attributes);
    } else {
        attributes_set(attributes, ATTRIBUTE_SERVICE, name);
        attributes_set_all(attributes, &services->options->defaults);
        attributes_set_all(attributes, &stated);
    }
    attributes_free(&stated);
}

static void add_unless_there(struct attributes *attributes, const char *key, const char *value)
{
    if (!attributes_get(attributes, key))
        attributes_set(attributes, key, value);
}

static void complete(const struct services *services, const struct process *process,
                     struct attributes *attributes)
{
    struct utsname system = {0};
    uname(&system);
    add_unless_there(attributes, ATTRIBUTE_SERVICE, UNKNOWN_SERVICE);
    add_unless_there(attributes, ATTRIBUTE_HOST, system.nodename);
    if (process->runtime)
        attributes_set(attributes, ATTRIBUTE_RUNTIME, process->runtime->title);
    attributes_set_all(attributes, &services->options->overrides);
}

void services_look_at(struct services *services, const struct process *process)
{
    if (!services->options)
        return;
    struct member *member = pointer_map_get(&services->members, process->pid);
    const struct member *parent =
        process->parent_pid ? pointer_map_get(&services->members, process->parent_pid) : NULL;
    const struct member *known = member ? member : parent;
    bool is_in_exec = process_stage((pid_t)process->pid) == STAGE_IN_EXEC;
    char **command = process_command_line((pid_t)process->pid);
    char *name = service_of_command(command);
    struct attributes attributes = {0};
    if (name)
        read_attributes(services, process, name, &attributes);
    else if (known)
        attributes_set_all(&attributes, &known->attributes);
    else
        guess(services, (pid_t)process->pid, &attributes);
    complete(services, process, &attributes);
    if (!member) {
        member = allocate(1, sizeof *member);
        *member = (struct member){.pid = process->pid, .start_time = process->start_time};
        pointer_map_put(&services->members, process->pid, member);
    }
    attributes_free(&member->attributes);
    member->attributes = attributes;
    member->is_provisional = is_in_exec;
    note(services, member);
    free(name);
    free(command);
}

void services_look_again(struct services *services, const struct process *process)
{
    const struct member *member = pointer_map_get(&services->members, process->pid);
    if (member && member->is_provisional && process_stage((pid_t)process->pid) == STAGE_RUNNING)
        services_look_at(services, process);
}

void services_forget(struct services *services, const struct process *process)
{
    free_member(pointer_map_get(&services->members, process->pid));
    word_map_remove(&services->members, process->pid);
}

void services_begin_trace(struct services *services, const char *trace)
{
    services->trace = trace;
    pointer_map_each (struct member, member, &services->members) {
        member->start_time = 0;
        note(services, member);
    }
}

void services_free(struct services *services)
{
    pointer_map_each (struct member, member, &services->members)
        free_member(member);
    word_map_free(&services->members);
}
