/* The processes and threads of a machine, which its records and its code logs both change. */
#ifndef TOOLS_SPACE_STATE_H
#define TOOLS_SPACE_STATE_H

#include "tools/space/code_source.h"
#include "tools/space/guest_code.h"
#include "tools/space/module.h"

/* In the `misc` of a mapping that was found after the fact, when code may be logged in it already.
 */
#define MAPPING_WAS_FOUND_LATE (1 << 11)

enum {
    THREAD_NAME_SIZE = 64
};

/* The code that a fork child has from the log of another process, until it starts its own. */
struct fork_origin {
    uint32_t log_pid; /* 0 if it has none */
    uint64_t log_created;
    uint64_t fork_time;
};

/* One image of a process: exec starts another. */
struct process {
    unsigned references;
    unsigned live_threads;
    uint32_t pid;
    uint32_t parent_pid; /* 0 if its fork was not seen */
    char name[THREAD_NAME_SIZE];
    uint64_t start_time; /* of the fork or the exec; 0 if that was before the recording */
    bool was_forked;
    struct fork_origin fork_origin;
    struct container container;
    struct range_map mappings; /* to a module, with the address of its offset 0 as `extra` */
    struct jit_map jit;
    struct guest_code guest;
    bool has_guest;      /* while it is recorded: a second JIT seems to be at work in it */
    uint32_t generation; /* a number that no other state of any process's memory has had */
    const struct code_source *source;
    struct code_stream *stream;
    uint64_t unlogged_at; /* the last moment for which it had no log */
    bool is_timeless;     /* all of its code was loaded at once */

    /* What it has mapped itself. */
    const struct runtime *runtime;
    const struct module *bundle; /* the single-file app that it runs, or NULL */
    bool has_agent;
    bool has_plugin;
    bool has_stub_memory;
    struct module *anonymous_stubs; /* what its anonymous memory counts as without that, or NULL */

    uint32_t tag; /* free for the machine's owner */
};

struct thread {
    uint32_t tid;
    char name[THREAD_NAME_SIZE];
    struct process *process;
    bool exited;
    uint32_t tag;
};

/* All of these are optional. */
struct machine_observer {
    void *context;
    /* Not for code that a fork child inherits. */
    void (*code_compiled)(void *context, struct thread *, const struct code_record *);
    void (*event)(void *context, struct thread *, const struct code_record *);
    void (*process_started)(void *context, struct process *);
    void (*file_mapped)(void *context, const struct process *, const struct module *);
    void (*runtime_mapped)(void *context, const struct process *);
    void (*process_ending)(void *context, const struct process *);
};

/* Zero it, then set what is known of the recording. */
struct machine {
    struct modules modules;
    struct code_sources sources;
    struct machine_observer observer;
    int64_t wall_clock_offset;
    uint64_t latest_wall_time;    /* stands in for the time of a record where there is no offset */
    bool is_timeless;             /* the records' times are not CLOCK_MONOTONIC */
    bool is_whole;                /* the recording is of every process, whoever started it */
    uint64_t start_time;          /* of the recording, or 0 */
    uint64_t end_time;            /* of the recording, or 0 */
    struct word_map containers;   /* of the processes that are still to start; see facts.h */
    struct word_map fork_origins; /* by pid, of those that were forked before the recording */
    struct word_map attributes;   /* of services, as text; see machine.h */
    struct word_map outer_tids;   /* by PID namespace and inner tid */

    uint32_t last_generation;
    struct word_map processes;
    struct word_map threads;
    /* A thread can be sampled after its exit record, so the last ones are kept. */
    uint32_t recently_exited[256];
    size_t exit_count;
    struct strings rooted_names;
    VECTOR(char *) rooted_paths; /* the same, where they do not move */
};

/* Before the first record. Without them, no file in a container is found. */
static inline void machine_use_roots(struct machine *machine, struct roots *roots)
{
    machine->sources.roots = machine->modules.roots = roots;
}

#define NO_REAL_TID (1U << 30)

/* The recording's id for a thread of a log; one with NO_REAL_TID if that was never learnt. */
static inline uint32_t machine_outer_tid(const struct machine *machine, uint32_t pid_namespace,
                                         uint32_t tid)
{
    uint64_t outer =
        pid_namespace ? word_map_get(&machine->outer_tids, word_of_pair(pid_namespace, tid)) : tid;
    return outer ? (uint32_t)outer : tid | NO_REAL_TID;
}

/* Takes the place of any earlier thread with that id. */
struct thread *machine_start_thread(struct machine *machine, struct process *process, uint32_t tid);

void machine_forget_thread(struct machine *machine, uint32_t tid);
void process_release(struct process *process);

#endif
