#include "tools/space/manifest.h"

#include "tools/base/scan.h"
#include "tools/formats/trace.h"

#define OWN_NAMESPACE "pid-namespace"
#define WHOLE_MACHINE "whole-machine"
#define CONTAINER "place"
#define INNER_TID "inner-tid"
#define FORK_ORIGIN "heritage"
#define ATTRIBUTES "attributes"
#define LOG_DIRECTORY "log-directory"
#define CODE_FILE "code-file"
#define STAMP "stamp"

enum {
    LARGEST_CODE_FILE = 1 << 30
};

void manifest_add_own_namespace(const char *trace, uint32_t pid_namespace)
{
    trace_print_entry(trace, OWN_NAMESPACE, "%u", pid_namespace);
}

void manifest_add_whole_machine(const char *trace)
{
    trace_add_entry(trace, WHOLE_MACHINE, "1");
}

void manifest_add_container(const char *trace, uint32_t pid, uint64_t time,
                            const struct container *container)
{
    const struct root *root = container->root ? container->root : &(struct root){0};
    trace_print_entry(trace, CONTAINER, "%u %llu %u %u %d %llu %s", pid, (unsigned long long)time,
                      container->pid_namespace, container->inner_pid, root->pid,
                      (unsigned long long)root->start_ticks, root->name);
}

void manifest_add_inner_tid(const char *trace, uint32_t tid, uint32_t pid_namespace,
                            uint32_t inner_tid)
{
    trace_print_entry(trace, INNER_TID, "%u %u %u", tid, pid_namespace, inner_tid);
}

void manifest_add_fork_origin(const char *trace, uint32_t pid,
                              const struct fork_origin *fork_origin)
{
    trace_print_entry(trace, FORK_ORIGIN, "%u %u %llu %llu", pid, fork_origin->log_pid,
                      (unsigned long long)fork_origin->log_created,
                      (unsigned long long)fork_origin->fork_time);
}

void manifest_add_attributes(const char *trace, uint32_t pid, uint64_t time, const char *text)
{
    char *value = format_string("%u %llu %s", pid, (unsigned long long)time, text);
    trace_add_entry(trace, ATTRIBUTES, value);
    free(value);
}

void manifest_add_log_directory(const char *trace, const char *directory)
{
    trace_add_entry(trace, LOG_DIRECTORY, directory);
}

void manifest_add_code_file(const char *trace, uint32_t pid, const char *path)
{
    trace_print_entry(trace, CODE_FILE, "%u %s", pid, path);
}

void manifest_add_stamp(const char *trace, const struct file_stamp *stamp)
{
    trace_print_entry(trace, STAMP, "%llu %llu %llu", (unsigned long long)stamp->contents,
                      (unsigned long long)stamp->attributes,
                      (unsigned long long)stamp->change_time);
}

/* Returns the text after them, or NULL if they are not all there. */
static const char *read_numbers(const char *value, uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!scan_decimal(&value, &numbers[i]))
            return NULL;
        value += *value == ' ';
    }
    return value;
}

static bool is_this_boot(const struct machine *machine)
{
    char boot_id[BOOT_ID_SIZE];
    procfs_boot_id(boot_id);
    return strcmp(boot_id, machine->sources.boot_id) == 0;
}

static void apply_container(void *context, const char *value)
{
    struct machine *machine = context;
    uint64_t numbers[6];
    const char *root = read_numbers(value, numbers, COUNT_OF(numbers));
    if (!root)
        return;
    pid_t holder = *root && is_this_boot(machine) ? (pid_t)numbers[4] : 0;
    machine_expect_container(
        machine, (uint32_t)numbers[0], numbers[1],
        (struct container){*root ? root_named(machine->modules.roots, root, holder, numbers[5])
                                 : NULL,
                           (uint32_t)numbers[2], (uint32_t)numbers[3]});
}

static void apply_inner_tid(void *context, const char *value)
{
    struct machine *machine = context;
    uint64_t numbers[3];
    if (read_numbers(value, numbers, COUNT_OF(numbers)) && numbers[0])
        word_map_put(&machine->outer_tids, word_of_pair((uint32_t)numbers[1], (uint32_t)numbers[2]),
                     numbers[0]);
}

static void apply_fork_origin(void *context, const char *value)
{
    struct machine *machine = context;
    uint64_t numbers[4];
    if (!read_numbers(value, numbers, COUNT_OF(numbers)))
        return;
    struct fork_origin fork_origin = {(uint32_t)numbers[1], numbers[2], numbers[3]};
    free(pointer_map_get(&machine->fork_origins, (uint32_t)numbers[0]));
    pointer_map_put(&machine->fork_origins, (uint32_t)numbers[0],
                    copy_bytes(&fork_origin, sizeof fork_origin));
}

static void apply_attributes(void *machine, const char *value)
{
    uint64_t numbers[2];
    const char *text = read_numbers(value, numbers, COUNT_OF(numbers));
    if (text)
        machine_set_attributes(machine, (uint32_t)numbers[0], numbers[1], text);
}

static void apply_stamp(void *stamps, const char *value)
{
    uint64_t numbers[3];
    if (!read_numbers(value, numbers, COUNT_OF(numbers)) || pointer_map_get(stamps, numbers[0]))
        return;
    struct file_stamp stamp = {numbers[0], numbers[1], numbers[2]};
    pointer_map_put(stamps, stamp.contents, copy_bytes(&stamp, sizeof stamp));
}

static void apply_log_directory(void *sources, const char *value)
{
    code_sources_add_log_directory(sources, value);
}

/* A copy in the trace comes first, because the file may be another process's by now. */
static void apply_code_file(void *context, const char *value)
{
    struct code_sources *sources = context;
    uint64_t pid;
    uint32_t named_pid;
    struct stat status;
    const char *path = read_numbers(value, &pid, 1);
    if (!path || !path_status(path_split(sources->roots, path), &status) ||
        code_sources_have(sources, (uint32_t)pid, source_format_of(base_name(path), &named_pid)))
        return;
    /* A file with holes costs its maker nothing, and a copy of it would fill our disk. */
    if (status.st_size > LARGEST_CODE_FILE)
        warn_to(sources->warnings, "%s is larger than %d MB, so it is not used", path,
                LARGEST_CODE_FILE >> 20);
    else
        code_sources_add_file(sources, path, (uint32_t)pid);
}

void manifest_apply(const char *trace, struct machine *machine)
{
    struct code_sources *sources = &machine->sources;
    sources->pid_namespace = (uint32_t)trace_number(trace, OWN_NAMESPACE);
    machine->start_time = trace_number(trace, MANIFEST_START);
    machine->is_whole = trace_number(trace, WHOLE_MACHINE);
    trace_each_entry(trace, CONTAINER, apply_container, machine);
    trace_each_entry(trace, INNER_TID, apply_inner_tid, machine);
    trace_each_entry(trace, FORK_ORIGIN, apply_fork_origin, machine);
    trace_each_entry(trace, ATTRIBUTES, apply_attributes, machine);
    trace_each_entry(trace, STAMP, apply_stamp, &machine->modules.recorded_stamps);
    if (!is_this_boot(machine)) {
        machine->modules.needs_stamps = machine->modules.recorded_stamps.count > 0;
        return;
    }
    trace_each_entry(trace, LOG_DIRECTORY, apply_log_directory, sources);
    code_sources_scan(sources);
    trace_each_entry(trace, CODE_FILE, apply_code_file, sources);
}
