#include "tools/record/trace/discovery.h"

#include "common/jitdump.h"
#include "common/procfs.h"
#include "common/text.h"
#include "tools/base/files.h"
#include "tools/formats/trace.h"
#include "tools/record/trace/process_log.h"
#include "tools/space/manifest.h"
#include "tools/target/running_process.h"

#include <stdio.h>
#include <unistd.h>

#define LOOK_INTERVAL (20 * NANOSECONDS_PER_MILLISECOND)

/* What /proc told of a process when we first heard of it. */
struct sighting {
    uid_t uid;
    uint64_t wall_start;
    char *jitdump;
    bool agent_writes_map;
    bool was_listed; /* as a runtime without names */
};

static uint64_t wall_start_of(const struct machine *machine, const struct process *process)
{
    if (process->start_time)
        return machine_wall_time(machine, process->start_time);
    uint64_t tick = NANOSECONDS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    return clock_now(CLOCK_REALTIME) - clock_now(CLOCK_BOOTTIME) +
           procfs_start_ticks(PROCESS_PATH(process->pid, "stat")) * tick;
}

static bool is_elsewhere(const struct container *container)
{
    return container->root || container->pid_namespace;
}

/* A process that is gone already keeps the container that it inherited. */
static void find_container(struct discovery *discovery, struct process *process)
{
    pid_t pid = (pid_t)process->pid;
    struct container container = {.pid_namespace = process_pid_namespace(pid)};
    struct process_ids ids;
    bool is_there = container.pid_namespace &&
                    root_of_process(discovery->machine->modules.roots, pid, &container.root) &&
                    process_read_ids(pid, &ids);
    struct sighting sighting = {.uid = is_there ? ids.uid : geteuid(),
                                .wall_start = wall_start_of(discovery->machine, process)};
    pointer_map_put(&discovery->sightings, process->pid, copy_bytes(&sighting, sizeof sighting));
    if (!is_there)
        return;
    if (container.pid_namespace == discovery->machine->sources.pid_namespace)
        container.pid_namespace = 0;
    container.inner_pid = container.pid_namespace ? (uint32_t)ids.inner_pid : 0;
    if (is_elsewhere(&container) || is_elsewhere(&process->container))
        manifest_add_container(discovery->trace, process->pid, process->start_time, &container);
    process->container = container;
}

static void look_at_process(void *context, struct process *process)
{
    struct discovery *discovery = context;
    find_container(discovery, process);
    services_look_at(&discovery->services, process);
}

void discovery_note_thread(struct discovery *discovery, uint32_t pid, uint32_t tid)
{
    const struct process *process = pointer_map_get(&discovery->machine->processes, pid);
    struct process_ids ids;
    if (process && process->container.pid_namespace && process_read_ids((pid_t)tid, &ids))
        manifest_add_inner_tid(discovery->trace, tid, process->container.pid_namespace,
                               (uint32_t)ids.inner_pid);
}

static void watch_directory(struct discovery *discovery, const struct process *process,
                            const char *inside)
{
    struct code_sources *sources = &discovery->machine->sources;
    char *directory = path_in_root(process->container.root, inside);
    if (code_sources_add_log_directory(sources, directory)) {
        manifest_add_log_directory(discovery->trace, directory);
        code_sources_scan(sources);
    }
    free(directory);
}

void discovery_seek_log(struct discovery *discovery, uint32_t pid)
{
    const struct machine *machine = discovery->machine;
    const struct process *process = pointer_map_get(&machine->processes, pid);
    if (!process || !process->has_agent)
        return;
    struct process_log log = process_log_find((pid_t)pid, machine->sources.directories.items->path);
    char *directory = log.path ? path_directory(log.path) : NULL;
    if (directory)
        watch_directory(discovery, process, directory);
    free(directory);
    free(log.path);
}

/* The agent may not have logged anything yet, so this goes by where it will. */
static void watch_agents_directory(struct discovery *discovery, const struct process *process)
{
    pid_t pid = (pid_t)process->pid;
    const struct sighting *sighting = pointer_map_get(&discovery->sightings, process->pid);
    char *directory = process_variable(pid, "JITAGENT_DIR");
    /* One that is gone already had our own settings if we started it, and else we can only guess.
     */
    if ((!directory || !*directory) &&
        (discovery->machine->is_whole || process_pid_namespace(pid))) {
        free(directory);
        directory = format_string("/tmp/jitagent-%u", process_inner_uid(pid, sighting->uid));
    }
    if (directory && directory[0] == '/')
        watch_directory(discovery, process, directory);
    free(directory);
}

static void follow_to_other_user(struct discovery *discovery, const struct process *process)
{
    char *directory = other_users_directory(&discovery->other_users, process);
    if (directory)
        watch_directory(discovery, process, directory);
    free(directory);
}

/* Only an agent that was attached is not set up by the process's variables. */
static bool agent_writes_map(pid_t pid)
{
    char *outputs = process_variable(pid, "JITAGENT_OUTPUT");
    char *preloaded = process_variable(pid, "LD_PRELOAD");
    bool writes = outputs ? strcasestr(outputs, "perfmap") != NULL
                          : preloaded && strstr(preloaded, AGENT_LIBRARY);
    free(preloaded);
    free(outputs);
    return writes;
}

static void note_stamp(struct discovery *discovery, const struct module *module)
{
    if (module->stamp.change_time && module->id > discovery->last_stamped) {
        manifest_add_stamp(discovery->trace, &module->stamp);
        discovery->last_stamped = module->id;
    }
}

/* Has the machine follow each that has got its first record. */
static void follow_jitdumps(struct discovery *discovery)
{
    const off_t least_size = sizeof(struct jitdump_header) + sizeof(struct jitdump_record);
    size_t kept = 0;
    vector_each (pid, &discovery->awaited) {
        const struct sighting *sighting = pointer_map_get(&discovery->sightings, *pid);
        struct stat status;
        if (!sighting || !sighting->jitdump ||
            !path_status(path_split(discovery->machine->sources.roots, sighting->jitdump), &status))
            continue;
        if (status.st_size < least_size)
            discovery->awaited.items[kept++] = *pid;
        else
            code_sources_add_file(&discovery->machine->sources, sighting->jitdump, *pid);
    }
    discovery->awaited.count = kept;
}

/* A runtime maps its jitdump as code, so that a profiler hears of it. */
static void look_at_file(void *context, const struct process *process, const struct module *module)
{
    struct discovery *discovery = context;
    struct sighting *sighting = pointer_map_get(&discovery->sightings, process->pid);
    uint32_t pid;
    note_stamp(discovery, module);
    if (module->role == ROLE_AGENT) {
        watch_agents_directory(discovery, process);
        sighting->agent_writes_map = agent_writes_map((pid_t)process->pid);
    } else if (module->role == ROLE_PLUGIN && process->start_time) {
        discovery_seek_log(discovery, process->pid);
        follow_to_other_user(discovery, process);
    } else if (!sighting->jitdump && source_format_of(module->name, &pid) == SOURCE_JITDUMP) {
        sighting->jitdump = copy_string(module->path);
        manifest_add_code_file(discovery->trace, process->pid, module->path);
        vector_push(&discovery->awaited, process->pid);
        follow_jitdumps(discovery);
    }
}

static bool environment_has(uint32_t pid, const char *entry)
{
    const char *wanted = strchr(entry, '=') + 1;
    char *name = format_string("%.*s", (int)(wanted - 1 - entry), entry);
    char *theirs = process_variable((pid_t)pid, name);
    /* A process that is gone already most likely had our own. */
    const char *value = theirs ? theirs : getenv(name);
    bool found = value && strcmp(value, wanted) == 0;
    free(theirs);
    free(name);
    return found;
}

/* Only now can we see why a plugin will not load; merge explains it later. */
static void note_blocker(struct discovery *discovery, const struct process *process)
{
    const struct runtime *runtime = process->runtime;
    for (size_t i = 0; i < COUNT_OF(runtime->blockers) && runtime->blockers[i]; i++) {
        if (!discovery->noted_blocker && environment_has(process->pid, runtime->blockers[i])) {
            trace_add_entry(discovery->trace, MANIFEST_BLOCKER, runtime->blockers[i]);
            discovery->noted_blocker = true;
        }
    }
}

static void look_at_runtime(void *context, const struct process *process)
{
    struct discovery *discovery = context;
    note_blocker(discovery, process);
    services_look_at(&discovery->services, process);
}

/* Anybody can make a file of that name, and an earlier process with the pid may have. Returns its
 * path, to be freed; or NULL. */
static char *find_perf_map(const struct discovery *discovery, const struct process *process,
                           const struct sighting *sighting)
{
    const uint64_t coarseness = 50 * NANOSECONDS_PER_MILLISECOND;
    const struct container *container = &process->container;
    char *path = format_string("%s/tmp/perf-%u.map", container->root ? container->root->name : "",
                               container->pid_namespace ? container->inner_pid : process->pid);
    struct stat status;
    bool is_its_own = path_status(path_split(discovery->machine->sources.roots, path), &status) &&
                      S_ISREG(status.st_mode) &&
                      (status.st_uid == sighting->uid || status.st_uid == 0) &&
                      nanoseconds_of(status.st_mtim) + coarseness >= sighting->wall_start;
    if (is_its_own)
        return path;
    free(path);
    return NULL;
}

static void look_again(struct discovery *discovery, struct process *process)
{
    services_look_again(&discovery->services, process);
    follow_to_other_user(discovery, process);
    struct sighting *sighting = pointer_map_get(&discovery->sightings, process->pid);
    struct process_ids ids;
    if (!process->stream || process->has_guest)
        return;
    if (process_read_ids((pid_t)process->pid, &ids))
        sighting->uid = ids.uid;
    char *map = sighting->agent_writes_map ? NULL : find_perf_map(discovery, process, sighting);
    process->has_guest = map || (sighting->jitdump && process->stream->format == SOURCE_LOG);
    free(map);
}

void discovery_refresh(struct discovery *discovery, uint64_t now)
{
    if (now - discovery->last_look >= LOOK_INTERVAL) {
        discovery->last_look = now;
        pointer_map_each (struct process, process, &discovery->machine->processes)
            look_again(discovery, process);
    }
    code_sources_scan(&discovery->machine->sources);
    follow_jitdumps(discovery);
}

const struct runtime *discovery_unnamed_runtime(struct discovery *discovery, uint32_t pid)
{
    const struct process *process = pointer_map_get(&discovery->machine->processes, pid);
    const struct sighting *sighting = pointer_map_get(&discovery->sightings, pid);
    if (!process || !sighting)
        return NULL;
    const struct code_source *source = code_sources_find(
        &discovery->machine->sources, pid, &process->container, process->start_time, UINT64_MAX);
    char *map = find_perf_map(discovery, process, sighting);
    if (map)
        manifest_add_code_file(discovery->trace, pid, map);
    bool has_names = source || sighting->jitdump || map;
    free(map);
    return has_names || !process->runtime || process->runtime->opt_in.flag ? NULL
                                                                           : process->runtime;
}

static void take_stock(struct discovery *discovery, const struct process *process)
{
    follow_to_other_user(discovery, process);
    const struct runtime *runtime = discovery_unnamed_runtime(discovery, process->pid);
    struct sighting *sighting = pointer_map_get(&discovery->sightings, process->pid);
    if (!runtime || !discovery->machine->is_whole || process->has_plugin || sighting->was_listed ||
        (discovery->is_attaching && runtime->attach_way != ATTACH_NOT_POSSIBLE))
        return;
    sighting->was_listed = true;
    vector_push(&discovery->unnamed,
                format_string("%s in %s (pid %u)", runtime->title, process->name, process->pid));
}

static void forget_process(void *context, const struct process *process)
{
    struct discovery *discovery = context;
    take_stock(discovery, process);
    services_forget(&discovery->services, process);
    struct sighting *sighting = pointer_map_get(&discovery->sightings, process->pid);
    word_map_remove(&discovery->sightings, process->pid);
    free(sighting->jitdump);
    free(sighting);
}

void discovery_init(struct discovery *discovery, struct machine *machine)
{
    *discovery = (struct discovery){.machine = machine};
    /* A sampler may have been running for a moment by now. */
    code_sources_hold(&machine->sources, clock_now(CLOCK_MONOTONIC) - NANOSECONDS_PER_SECOND);
    machine->sources.pid_namespace = process_pid_namespace(getpid());
    machine->observer = (struct machine_observer){
        discovery, .process_started = look_at_process, .file_mapped = look_at_file,
        .runtime_mapped = look_at_runtime, .process_ending = forget_process};
}

void discovery_begin_trace(struct discovery *discovery, const char *trace)
{
    const struct machine *machine = discovery->machine;
    discovery->trace = trace;
    services_begin_trace(&discovery->services, trace);
    manifest_add_own_namespace(trace, machine->sources.pid_namespace);
    if (machine->is_whole)
        manifest_add_whole_machine(trace);
    char *own_logs = path_join(trace, TRACE_LOGS);
    vector_each (directory, &machine->sources.directories) {
        if (strcmp(directory->path, own_logs) != 0)
            manifest_add_log_directory(trace, directory->path);
    }
    free(own_logs);
    discovery->last_stamped = 0;
    vector_each (module, &machine->modules.all)
        note_stamp(discovery, *module);
    pointer_map_each (const struct process, process, &machine->processes) {
        const struct sighting *sighting = pointer_map_get(&discovery->sightings, process->pid);
        if (is_elsewhere(&process->container))
            manifest_add_container(trace, process->pid, 0, &process->container);
        if (process->fork_origin.log_pid && !process->source)
            manifest_add_fork_origin(trace, process->pid, &process->fork_origin);
        if (sighting->jitdump)
            manifest_add_code_file(trace, process->pid, sighting->jitdump);
    }
}

static void warn_of_unnamed(struct discovery *discovery)
{
    const size_t most_named = 12;
    char buffer[2048];
    struct text list = text_over(buffer, sizeof buffer);
    for (size_t i = 0; i < discovery->unnamed.count; i++) {
        if (i <= most_named) {
            text_add(&list, i ? ", " : "");
            text_add(&list, i < most_named ? discovery->unnamed.items[i] : "...");
        }
        free(discovery->unnamed.items[i]);
    }
    if (discovery->unnamed.count)
        warn_to(
            discovery->machine->sources.warnings,
            "the compiled code of %zu %s has no names: %s. --attach names a runtime that can be "
            "attached to; start any other with " AGENT_LIBRARY " in LD_PRELOAD",
            discovery->unnamed.count, discovery->unnamed.count == 1 ? "process" : "processes",
            buffer);
    vector_free(&discovery->unnamed);
}

void discovery_end_trace(struct discovery *discovery)
{
    code_sources_scan(&discovery->machine->sources);
    pointer_map_each (const struct process, process, &discovery->machine->processes)
        take_stock(discovery, process);
    warn_of_unnamed(discovery);
    discovery->noted_blocker = false;
}

void discovery_forget_the_past(struct discovery *discovery)
{
    other_users_forget_ended(&discovery->other_users, discovery->machine);
}

void discovery_free(struct discovery *discovery)
{
    pointer_map_each (struct sighting, sighting, &discovery->sightings) {
        free(sighting->jitdump);
        free(sighting);
    }
    word_map_free(&discovery->sightings);
    vector_free(&discovery->awaited);
    services_free(&discovery->services);
}
