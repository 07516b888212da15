#include "tools/space/facts.h"

#include "tools/base/scan.h"
#include "tools/formats/trace.h"

#define OWN_NAMESPACE "pid-namespace"
#define WHOLE_MACHINE "whole-machine"
#define PLACE "place"
#define INNER_TID "inner-tid"
#define HERITAGE "heritage"
#define LOG_DIRECTORY "log-directory"
#define CODE_FILE "code-file"

enum {
    LARGEST_CODE_FILE = 1 << 30
};

void fact_own_namespace(const char *trace, uint32_t pid_namespace)
{
    trace_print_fact(trace, OWN_NAMESPACE, "%u", pid_namespace);
}

void fact_whole_machine(const char *trace)
{
    trace_add_fact(trace, WHOLE_MACHINE, "1");
}

void fact_place(const char *trace, uint32_t pid, uint64_t time, const struct place *place)
{
    const struct root *root = place->root ? place->root : &(struct root){0};
    trace_print_fact(trace, PLACE, "%u %llu %u %u %d %llu %s", pid, (unsigned long long)time,
                     place->pid_namespace, place->inner_pid, root->pid,
                     (unsigned long long)root->start_ticks, root->name);
}

void fact_inner_tid(const char *trace, uint32_t tid, uint32_t pid_namespace, uint32_t inner_tid)
{
    trace_print_fact(trace, INNER_TID, "%u %u %u", tid, pid_namespace, inner_tid);
}

void fact_heritage(const char *trace, uint32_t pid, const struct heritage *heritage)
{
    trace_print_fact(trace, HERITAGE, "%u %u %llu %llu", pid, heritage->log_pid,
                     (unsigned long long)heritage->log_created,
                     (unsigned long long)heritage->fork_time);
}

void fact_log_directory(const char *trace, const char *directory)
{
    trace_add_fact(trace, LOG_DIRECTORY, directory);
}

void fact_code_file(const char *trace, uint32_t pid, const char *path)
{
    trace_print_fact(trace, CODE_FILE, "%u %s", pid, path);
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

static void apply_place(void *machine, const char *value)
{
    uint64_t numbers[6];
    const char *root = read_numbers(value, numbers, COUNT_OF(numbers));
    if (!root)
        return;
    pid_t holder = *root && is_this_boot(machine) ? (pid_t)numbers[4] : 0;
    machine_expect_place(machine, (uint32_t)numbers[0], numbers[1],
                         (struct place){*root ? root_named(root, holder, numbers[5]) : NULL,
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

static void apply_heritage(void *context, const char *value)
{
    struct machine *machine = context;
    uint64_t numbers[4];
    if (!read_numbers(value, numbers, COUNT_OF(numbers)))
        return;
    struct heritage heritage = {(uint32_t)numbers[1], numbers[2], numbers[3]};
    free(pointer_map_get(&machine->heritages, (uint32_t)numbers[0]));
    pointer_map_put(&machine->heritages, (uint32_t)numbers[0],
                    copy_bytes(&heritage, sizeof heritage));
}

static void apply_log_directory(void *sources, const char *value)
{
    code_sources_add_log_directory(sources, value);
}

/* A copy in the trace comes first, because the file may be another process's by now. */
static void apply_code_file(void *sources, const char *value)
{
    uint64_t pid;
    uint32_t named_pid;
    struct stat status;
    const char *path = read_numbers(value, &pid, 1);
    if (!path || !path_status(path, &status) ||
        source_format_of(base_name(path), &named_pid) <=
            code_sources_best_format(sources, (uint32_t)pid))
        return;
    /* A file with holes costs its synthesizer nothing, and a copy of it would fill our disk. */
    if (status.st_size > LARGEST_CODE_FILE)
        warn("%s is larger than %d MB, so it is not used", path, LARGEST_CODE_FILE >> 20);
    else
        code_sources_add_file(sources, path, (uint32_t)pid);
}

void facts_apply(const char *trace, struct machine *machine)
{
    struct code_sources *sources = &machine->sources;
    sources->pid_namespace = (uint32_t)trace_number(trace, OWN_NAMESPACE);
    machine->is_whole = trace_number(trace, WHOLE_MACHINE);
    trace_each_fact(trace, PLACE, apply_place, machine);
    trace_each_fact(trace, INNER_TID, apply_inner_tid, machine);
    trace_each_fact(trace, HERITAGE, apply_heritage, machine);
    if (!is_this_boot(machine))
        return;
    trace_each_fact(trace, LOG_DIRECTORY, apply_log_directory, sources);
    code_sources_scan(sources);
    trace_each_fact(trace, CODE_FILE, apply_code_file, sources);
}
