/* Every process's threads and address space as they are at one moment of a recording.
 *
 * Records are applied in time order and a process's code log is replayed up to each of its samples,
 * so an address always resolves to the code that was there when it was sampled. */
#ifndef TOOLS_SPACE_MACHINE_H
#define TOOLS_SPACE_MACHINE_H

#include "tools/space/state.h"

/* Where an address lies: in logged code or, failing that, in a module. */
struct site {
    struct jit_code *code;
    struct module *module;
    uint64_t offset;           /* in the code if there is any, otherwise in the module's file */
    const struct jit_map *map; /* that has the code */
};

/* Takes in a mapping, a name, a fork or an exit, and ignores other records. */
void machine_apply(struct machine *machine, const struct perf_record *record);

/* The thread of a sample, with its process's code brought up to `time`. */
struct thread *machine_thread_at(struct machine *machine, uint32_t pid, uint32_t tid,
                                 uint64_t time);

/* Says where the image of `pid` that starts at `time` will live. */
void machine_expect_container(struct machine *machine, uint32_t pid, uint64_t time,
                              struct container container);

/* Keeps the attributes of the image of `pid` that starts at `time`, and finds them; or NULL. */
void machine_set_attributes(struct machine *machine, uint32_t pid, uint64_t time, const char *text);
const char *machine_attributes(const struct machine *machine, const struct process *process);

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
