#include "tools/merge/joins/merger.h"

#include "tools/base/progress.h"
#include "tools/merge/joins/runtime_work.h"
#include "tools/merge/names/listing.h"

static uint32_t name_number(struct profile *profile, uint32_t known, const char *name)
{
    return strcmp(profile_string(profile, known), name) == 0 ? known
                                                             : profile_intern(profile, name);
}

uint32_t sample_merger_thread(struct sample_merger *merger, struct thread *thread)
{
    struct profile *profile = merger->profile;
    struct process *process = thread->process;
    if (!process->tag) {
        process->tag = (uint32_t)profile->processes.count;
        uint32_t attributes =
            profile_intern(profile, machine_attributes(&merger->machine, process));
        vector_push(&profile->processes,
                    (struct profile_process){.pid = process->pid, .attributes = attributes});
    }
    if (!thread->tag) {
        thread->tag = (uint32_t)profile->threads.count;
        vector_push(&profile->threads, (struct profile_thread){process->tag, thread->tid, 0});
    }
    uint32_t *process_name = &profile->processes.items[process->tag].name;
    uint32_t *thread_name = &profile->threads.items[thread->tag].name;
    *process_name = name_number(profile, *process_name, process->name);
    *thread_name = name_number(profile, *thread_name, thread->name);
    return thread->tag;
}

/* Returns 0 outside all executable memory. */
static uint32_t resolve(struct sample_merger *merger, const struct process *process,
                        uint64_t address)
{
    struct site site;
    if (!process_find(process, address, &site))
        return 0;
    if (!site.code && site.module->is_memory) {
        word_map_put(&merger->has_unknown_code, process->tag, true);
        /* Unlogged code is a stub only if every method was logged. */
        if (site.module->role == ROLE_STUBS && !process_has_all_code(process))
            site.module = modules_get(&merger->machine.modules, "//anon", NULL, 0);
    }
    uint32_t frame = symbolize_site(&merger->symbolizer, &site);
    if (site.code && process->runtime && process->runtime->has_source_maps)
        source_maps_rename(&merger->source_maps, merger->profile,
                           merger->profile->frames.items[frame].code, &merger->machine, process);
    const struct arch *arch = arch_of(&merger->header);
    if (arch)
        listing_add(arch, &merger->symbolizer, process, &site, address, frame);
    return frame;
}

uint32_t sample_merger_caller(struct sample_merger *merger, const struct process *process,
                              uint64_t address, uint32_t frame)
{
    uint32_t callee = merger->frames.count ? merger->frames.items[merger->frames.count - 1] : 0;
    return inlined_callers_find(&merger->inlined_callers, &merger->symbolizer.lines, process,
                                address, frame, callee);
}

/* A frame-pointer chain runs on into garbage where a function keeps no frame pointer, so a stack
 * is cut at its first return address outside code. */
void sample_merger_name_walk(struct sample_merger *merger, const struct process *process,
                             size_t first_caller)
{
    struct walk *walk = &merger->walk;
    struct frame_cache *cache = &merger->cache;
    frame_cache_grow_if_crowded(cache);
    for (size_t i = first_caller; i < walk->count; i++)
        __builtin_prefetch(frame_cache_slot(cache, process->generation, walk->addresses[i] - 1));
    for (size_t i = 0; i < walk->count; i++) {
        bool is_caller = i >= first_caller;
        uint64_t address = walk->addresses[i] - is_caller;
        uint32_t frame = is_caller ? frame_cache_get(cache, process->generation, address) : 0;
        if (!frame && (frame = resolve(merger, process, address)) && is_caller)
            frame_cache_put(cache, process->generation, address, frame);
        if (!frame && is_caller) {
            walk->count = i;
            walk->end = walk->end == STACK_WHOLE ? STACK_BAD_RETURN_ADDRESS : walk->end;
            return;
        }
        if (is_caller)
            frame = sample_merger_caller(merger, process, address, frame);
        frame = frame ? frame : symbolize_nowhere(&merger->symbolizer);
        vector_push(&merger->frames, frame);
    }
}

void sample_merger_complete(struct sample_merger *merger, struct thread *thread,
                            struct profile_sample *sample)
{
    struct profile *profile = merger->profile;
    if (profile->samples.count % 64 == 0)
        progress_show("merging, %zu samples so far", profile->samples.count);
    if (merger->frames.count == 0) {
        uint32_t unknown = symbolize_nowhere(&merger->symbolizer);
        vector_push(&merger->frames, unknown);
    }
    sample->thread = sample_merger_thread(merger, thread);
    sample->stack = tree_add_path(&profile->stacks, merger->frames.items, merger->frames.count);
    sample->kind = (uint8_t)runtime_work_at(profile, thread, sample->stack);
    merger->frames.count = 0;
}

void sample_merger_add(struct sample_merger *merger, struct thread *thread,
                       struct profile_sample sample)
{
    sample_merger_complete(merger, thread, &sample);
    vector_push(&merger->profile->samples, sample);
}

uint32_t sample_merger_stack(struct sample_merger *merger, struct thread *thread,
                             const uint64_t *return_addresses, size_t count, uint8_t *end)
{
    struct walk *walk = &merger->walk;
    walk->count = SMALLER(count, MOST_FRAMES);
    walk->end = count > MOST_FRAMES ? STACK_TOO_DEEP : (enum stack_end)(*end);
    for (size_t i = 0; i < walk->count; i++)
        walk->addresses[i] = return_addresses[i];
    sample_merger_thread(merger, thread);
    sample_merger_name_walk(merger, thread->process, 0);
    *end = (uint8_t)walk->end;
    struct profile_sample sample;
    sample_merger_complete(merger, thread, &sample);
    return sample.stack;
}
