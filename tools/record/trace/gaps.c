#include "tools/record/trace/gaps.h"

void gaps_check_process(const struct gaps *gaps, const struct process *process,
                        const struct warnings *warnings)
{
    const struct runtime *runtime = process->runtime;
    if (gaps->event_groups && runtime && !(runtime->event_groups & gaps->event_groups))
        warn_to(warnings, "--events records nothing of %s, for which jitagent has %s",
                runtime->title, runtime->event_groups ? "only other groups" : "no runtime events");
}

/* A program that starts with other privileges loses its events in the middle of the exec. The
 * kernel then reports its end, before it has mapped even its own file. */
void gaps_follow(struct gaps *gaps, const struct machine *machine, const struct perf_record *record,
                 const struct warnings *warnings)
{
    if (gaps->has_kernels_records && record->type == PERF_RECORD_COMM &&
        record->misc & PERF_RECORD_MISC_COMM_EXEC && record->time)
        word_map_put(&gaps->in_exec, record->pid, true);
    if (record->mapping.path)
        word_map_remove(&gaps->in_exec, record->pid);
    if (record->type != PERF_RECORD_EXIT || record->pid != record->tid)
        return;
    const struct process *process = pointer_map_get(&machine->processes, record->pid);
    if (process && !machine->is_whole && word_map_get(&gaps->in_exec, record->pid))
        warn_to(warnings,
                "the kernel stopped sampling %s before it had been loaded, so neither it nor its "
                "children have samples. It does that to a program that is set-user-ID, has file "
                "capabilities (see getcap) or cannot be read; record such a one as root, with -p "
                "or -a",
                process->name);
    word_map_remove(&gaps->in_exec, record->pid);
    if (process)
        gaps_check_process(gaps, process, warnings);
}

void gaps_free(struct gaps *gaps)
{
    word_map_free(&gaps->in_exec);
}
