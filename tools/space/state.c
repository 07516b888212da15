#include "tools/space/state.h"

void process_release(struct process *process)
{
    if (process && --process->references == 0)
        free(process);
}

void machine_forget_thread(struct machine *machine, uint32_t tid)
{
    struct thread *thread = pointer_map_get(&machine->threads, tid);
    if (!thread)
        return;
    thread->process->live_threads -= !thread->exited;
    process_release(thread->process);
    word_map_remove(&machine->threads, tid);
    free(thread);
}

struct thread *machine_start_thread(struct machine *machine, struct process *process, uint32_t tid)
{
    process->references++;
    machine_forget_thread(machine, tid);
    struct thread *thread = allocate(1, sizeof *thread);
    thread->tid = tid;
    thread->process = process;
    memcpy(thread->name, process->name, sizeof thread->name);
    process->live_threads++;
    pointer_map_put(&machine->threads, tid, thread);
    return thread;
}
