#include "tools/record/trace/vanished.h"

#include "common/procfs.h"
#include "tools/base/files.h"

void synthesize_end(const struct machine *machine, uint32_t pid, const struct synthesizer *ending)
{
    const struct process *process = pointer_map_get(&machine->processes, pid);
    if (!process)
        return;
    VECTOR(pid_t) threads = {0};
    pointer_map_each (const struct thread, thread, &machine->threads) {
        if (thread->process == process && !thread->exited)
            vector_push(&threads, (pid_t)thread->tid);
    }
    vector_each (tid, &threads)
        synthesize_task(ending, PERF_RECORD_EXIT, (pid_t)pid, *tid, (pid_t)pid, *tid);
    vector_free(&threads);
}

static void apply_to_machine(void *machine, const struct perf_record *record)
{
    machine_apply(machine, record);
}

void end_vanished_processes(struct machine *machine)
{
    VECTOR(uint32_t) vanished = {0};
    pointer_map_each (struct process, process, &machine->processes) {
        bool is_gone = process->pid && !path_exists(PROCESS_PATH(process->pid, "stat"));
        if (is_gone && process->tag)
            vector_push(&vanished, process->pid);
        process->tag = is_gone;
    }
    struct synthesizer ending = {apply_to_machine, machine, 0, clock_now(CLOCK_MONOTONIC)};
    vector_each (pid, &vanished)
        synthesize_end(machine, *pid, &ending);
    vector_free(&vanished);
}
