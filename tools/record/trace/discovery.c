#include "tools/record/finder.h"

#include "common/jitdump.h"
#include "common/text.h"
#include "tools/base/files.h"
#include "tools/formats/trace.h"
#include "tools/space/facts.h"
#include "tools/target/running_process.h"

#include <stdio.h>
#include <unistd.h>

/* What /proc told of a process when we first heard of it. */
struct sighting {
    uid_t uid;
    uint64_t wall_start;
    char *jitdump;
};

static uint64_t wall_start_of(const struct machine *machine, const struct process *process)
{
    if (process->start_time)
        return machine_wall_time(machine, process->start_time);
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/stat", process->pid);
    uint64_t tick = NANOSECONDS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    return clock_now(CLOCK_REALTIME) - clock_now(CLOCK_BOOTTIME) + procfs_start_ticks(path) * tick;
}

static bool is_elsewhere(const struct place *place)
{
    return place->root || place->pid_namespace;
}

/* A process that is gone already keeps the place that it inherited. */
static void look_at_process(void *context, struct process *process)
{
    struct finder *finder = context;
    pid_t pid = (pid_t)process->pid;
    struct place place = {.pid_namespace = process_pid_namespace(pid)};
    struct process_ids ids;
    bool is_there =
        place.pid_namespace && root_of_process(pid, &place.root) && process_read_ids(pid, &ids);
    struct sighting sighting = {is_there ? ids.uid : geteuid(),
                                wall_start_of(finder->machine, process), NULL};
    pointer_map_put(&finder->sightings, process->pid, copy_bytes(&sighting, sizeof sighting));
    if (!is_there)
        return;
    if (place.pid_namespace == finder->machine->sources.pid_namespace)
        place.pid_namespace = 0;
    place.inner_pid = place.pid_namespace ? (uint32_t)ids.inner_pid : 0;
    if (is_elsewhere(&place) || is_elsewhere(&process->place))
        fact_place(finder->trace, process->pid, process->start_time, &place);
    process->place = place;
}

void finder_note_thread(struct finder *finder, uint32_t pid, uint32_t tid)
{
    const struct process *process = pointer_map_get(&finder->machine->processes, pid);
    struct process_ids ids;
    if (process && process->place.pid_namespace && process_read_ids((pid_t)tid, &ids))
        fact_inner_tid(finder->trace, tid, process->place.pid_namespace, (uint32_t)ids.inner_pid);
}

static void watch_directory(struct finder *finder, const struct process *process,
                            const char *inside)
{
    struct code_sources *sources = &finder->machine->sources;
    char *directory = path_in_root(process->place.root, inside);
    if (code_sources_add_log_directory(sources, directory)) {
        fact_log_directory(finder->trace, directory);
        code_sources_scan(sources);
    }
    free(directory);
}

struct search {
    struct finder *finder;
    const struct process *process;
};

static void watch_mapped_log(void *context, const struct perf_mapping *mapping)
{
    const struct search *search = context;
    uint32_t pid;
    if (source_format_of(base_name(mapping->path), &pid) != SOURCE_LOG)
        return;
    char *directory = path_directory(mapping->path);
    watch_directory(search->finder, search->process, directory);
    free(directory);
}

void finder_seek_log(struct finder *finder, uint32_t pid)
{
    const struct process *process = pointer_map_get(&finder->machine->processes, pid);
    if (process && process->has_agent)
        process_each_mapping((pid_t)pid, watch_mapped_log, &(struct search){finder, process});
}

/* The agent may not have logged anything yet, so this goes by where it will. */
static void watch_agents_directory(struct finder *finder, const struct process *process)
{
    pid_t pid = (pid_t)process->pid;
    const struct sighting *sighting = pointer_map_get(&finder->sightings, process->pid);
    char *directory = process_variable(pid, "JITAGENT_DIR");
    /* One that is gone already had our own settings if we started it, and else we can only guess.
     */
    if ((!directory || !*directory) && (finder->machine->is_whole || process_pid_namespace(pid))) {
        free(directory);
        directory = format_string("/tmp/jitagent-%u", process_inner_uid(pid, sighting->uid));
    }
    if (directory && directory[0] == '/')
        watch_directory(finder, process, directory);
    free(directory);
}

/* A runtime maps its jitdump as code, so that a profiler hears of it. */
static void look_at_file(void *context, const struct process *process, const struct module *module)
{
    struct finder *finder = context;
    struct sighting *sighting = pointer_map_get(&finder->sightings, process->pid);
    uint32_t pid;
    if (module->role == ROLE_AGENT) {
        watch_agents_directory(finder, process);
    } else if (module->role == ROLE_PLUGIN && process->start_time) {
        finder_seek_log(finder, process->pid);
    } else if (!sighting->jitdump && source_format_of(module->name, &pid) == SOURCE_JITDUMP) {
        sighting->jitdump = copy_string(module->path);
        fact_code_file(finder->trace, process->pid, module->path);
        vector_push(&finder->awaited, process->pid);
        finder_follow_jitdumps(finder);
    }
}

void finder_follow_jitdumps(struct finder *finder)
{
    const off_t least_size = sizeof(struct jitdump_header) + sizeof(struct jitdump_record);
    size_t kept = 0;
    vector_each (pid, &finder->awaited) {
        const struct sighting *sighting = pointer_map_get(&finder->sightings, *pid);
        struct stat status;
        if (!sighting || !sighting->jitdump || !path_status(sighting->jitdump, &status))
            continue;
        if (status.st_size < least_size)
            finder->awaited.items[kept++] = *pid;
        else
            code_sources_add_file(&finder->machine->sources, sighting->jitdump, *pid);
    }
    finder->awaited.count = kept;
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
static void note_blocker(void *context, const struct process *process)
{
    struct finder *finder = context;
    const struct plugin *plugin = process->runtime;
    for (size_t i = 0; i < COUNT_OF(plugin->blockers) && plugin->blockers[i]; i++) {
        if (!finder->noted_blocker && environment_has(process->pid, plugin->blockers[i])) {
            trace_add_fact(finder->trace, TRACE_FACT_BLOCKER, plugin->blockers[i]);
            finder->noted_blocker = true;
        }
    }
}

/* Anybody can make a file of that name, and an earlier process with the pid may have. */
static bool note_perf_map(struct finder *finder, const struct process *process,
                          const struct sighting *sighting)
{
    const uint64_t coarseness = 50 * NANOSECONDS_PER_MILLISECOND;
    const struct place *place = &process->place;
    char *path = format_string("%s/tmp/perf-%u.map", place->root ? place->root->name : "",
                               place->pid_namespace ? place->inner_pid : process->pid);
    struct stat status;
    bool is_its_own = path_status(path, &status) && S_ISREG(status.st_mode) &&
                      (status.st_uid == sighting->uid || status.st_uid == 0) &&
                      nanoseconds_of(status.st_mtim) + coarseness >= sighting->wall_start;
    if (is_its_own)
        fact_code_file(finder->trace, process->pid, path);
    free(path);
    return is_its_own;
}

const struct plugin *finder_unnamed_runtime(struct finder *finder, uint32_t pid)
{
    const struct process *process = pointer_map_get(&finder->machine->processes, pid);
    const struct sighting *sighting = pointer_map_get(&finder->sightings, pid);
    if (!process || !sighting)
        return NULL;
    const struct code_source *source = code_sources_find(
        &finder->machine->sources, pid, &process->place, process->start_time, UINT64_MAX);
    bool has_names = source || sighting->jitdump || note_perf_map(finder, process, sighting);
    return has_names || !process->runtime || process->runtime->opt_in.flag ? NULL
                                                                           : process->runtime;
}

static void take_stock(struct finder *finder, const struct process *process)
{
    const struct plugin *runtime = finder_unnamed_runtime(finder, process->pid);
    if (runtime && finder->machine->is_whole && !process->has_plugin)
        vector_push(&finder->unnamed, format_string("%s in %s (pid %u)", runtime->title,
                                                    process->name, process->pid));
}

static void forget_process(void *context, const struct process *process)
{
    struct finder *finder = context;
    take_stock(finder, process);
    struct sighting *sighting = pointer_map_get(&finder->sightings, process->pid);
    word_map_remove(&finder->sightings, process->pid);
    free(sighting->jitdump);
    free(sighting);
}

void finder_init(struct finder *finder, struct machine *machine)
{
    *finder = (struct finder){.machine = machine};
    machine->sources.pid_namespace = process_pid_namespace(getpid());
    machine->observer = (struct machine_observer){
        finder, .process_started = look_at_process, .file_mapped = look_at_file,
        .runtime_mapped = note_blocker, .process_ending = forget_process};
}

void finder_begin_trace(struct finder *finder, const char *trace)
{
    const struct machine *machine = finder->machine;
    finder->trace = trace;
    fact_own_namespace(trace, machine->sources.pid_namespace);
    if (machine->is_whole)
        fact_whole_machine(trace);
    char *own_logs = path_join(trace, TRACE_LOGS);
    vector_each (directory, &machine->sources.directories) {
        if (strcmp(directory->path, own_logs) != 0)
            fact_log_directory(trace, directory->path);
    }
    free(own_logs);
    const struct process *process;
    for (size_t position = 0; (process = pointer_map_next(&machine->processes, &position));) {
        const struct sighting *sighting = pointer_map_get(&finder->sightings, process->pid);
        if (is_elsewhere(&process->place))
            fact_place(trace, process->pid, 0, &process->place);
        if (process->heritage.log_pid && !process->source)
            fact_heritage(trace, process->pid, &process->heritage);
        if (sighting->jitdump)
            fact_code_file(trace, process->pid, sighting->jitdump);
    }
}

static void warn_of_unnamed(struct finder *finder)
{
    const size_t most_named = 12;
    char buffer[2048];
    struct text list = text_over(buffer, sizeof buffer);
    for (size_t i = 0; i < finder->unnamed.count; i++) {
        if (i <= most_named) {
            text_add(&list, i ? ", " : "");
            text_add(&list, i < most_named ? finder->unnamed.items[i] : "...");
        }
        free(finder->unnamed.items[i]);
    }
    if (finder->unnamed.count)
        warn("the compiled code of %zu %s has no names: %s. --attach names a runtime that can be "
             "attached to; start any other with " AGENT_LIBRARY " in LD_PRELOAD",
             finder->unnamed.count, finder->unnamed.count == 1 ? "process" : "processes", buffer);
    vector_free(&finder->unnamed);
}

void finder_end_trace(struct finder *finder)
{
    const struct process *process;
    code_sources_scan(&finder->machine->sources);
    for (size_t position = 0; (process = pointer_map_next(&finder->machine->processes, &position));)
        take_stock(finder, process);
    warn_of_unnamed(finder);
    finder->noted_blocker = false;
}

void finder_free(struct finder *finder)
{
    struct sighting *sighting;
    for (size_t position = 0; (sighting = pointer_map_next(&finder->sightings, &position));) {
        free(sighting->jitdump);
        free(sighting);
    }
    word_map_free(&finder->sightings);
    vector_free(&finder->awaited);
}
