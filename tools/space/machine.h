/* Every process's threads and address space as they are at one moment of a recording.
 *
 * Records are applied in time order and a process's code log is replayed up to each of its samples,
 * so an address always resolves to the code that was there when it was sampled. */
#ifndef TOOLS_SPACE_MACHINE_H
#define TOOLS_SPACE_MACHINE_H

#include "tools/space/code_source.h"
#include "tools/space/jit_code.h"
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
    char name[THREAD_NAME_SIZE];
    uint64_t start_time; /* of the fork or the exec; 0 if that was before the recording */
    bool was_forked;
    struct fork_origin fork_origin;
    struct container container;
    struct range_map mappings; /* to a module, with the address of its offset 0 as `extra` */
    struct jit_map jit;
    uint32_t generation; /* a number that no other state of any process's memory has had */
    const struct code_source *source;
    struct code_stream *stream;
    bool is_timeless; /* all of its code was loaded at once */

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
    uint64_t end_time;            /* of the recording, or 0 */
    struct word_map containers;   /* of the processes that are still to start; see facts.h */
    struct word_map fork_origins; /* by pid, of those that were forked before the recording */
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

/* Where an address lies: in logged code or, failing that, in a module. */
struct site {
    struct jit_code *code;
    struct module *module;
    uint64_t offset; /* in the code if there is any, otherwise in the module's file */
};

/* Takes in a mapping, a name, a fork or an exit, and ignores other records. */
void machine_apply(struct machine *machine, const struct perf_record *record);

/* The thread of a sample, with its process's code brought up to `time`. */
struct thread *machine_thread_at(struct machine *machine, uint32_t pid, uint32_t tid,
                                 uint64_t time);

/* Takes the place of any earlier thread with that id. */
struct thread *machine_start_thread(struct machine *machine, struct process *process, uint32_t tid);

/* Says where the image of `pid` that starts at `time` will live. */
void machine_expect_container(struct machine *machine, uint32_t pid, uint64_t time,
                              struct container container);

/* The wall time of a record's time, or a later one; 0 if nothing is known. */
uint64_t machine_wall_time(const struct machine *machine, uint64_t time);

/* Ends every process that is left, with its log replayed up to `end_time`. */
void machine_finish(struct machine *machine);
void machine_free(struct machine *machine);

/* Whether its log, or the one it inherited, is whole, so that code which is not in it is no method.
 */
static inline bool process_has_all_code(const struct process *process)
{
    const struct code_stream *stream = process->stream;
    return stream ? stream->format == SOURCE_LOG && !process->jit.ambiguous.blocks.count &&
                        !stream->log.damage && !stream->log.header.dropped
                  : process->jit.code.blocks.count > 0;
}

/* These are false outside all executable memory. The second does not look at JIT code. */
bool process_find(const struct process *process, uint64_t address, struct site *site);
bool process_find_mapped(const struct process *process, uint64_t address, struct site *site);

/* One word that stands for the instruction, in any process and for the whole recording. */
static inline uint64_t site_key(const struct site *site)
{
    if (site->code)
        return word_of_pair(site->code->id, (uint32_t)site->offset);
    return word_of_pair(site->module->id, site->module->is_memory ? 0 : (uint32_t)site->offset);
}

#endif
