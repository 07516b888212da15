#include "tools/merge/joins/unsampled.h"

#include "tools/merge/joins/periods.h"

static uint32_t get_stack(struct sample_merger *merger)
{
    struct profile *profile = merger->profile;
    if (merger->unsampled_stack)
        return merger->unsampled_stack;
    uint32_t frame = (uint32_t)profile->frames.count;
    struct profile_code code = {.name = profile_intern(profile, UNSAMPLED_NAME),
                                .kind = CODE_UNSAMPLED};
    vector_push(&profile->frames,
                (struct profile_frame){(uint32_t)profile->codes.count, 0, 0, NO_IL_OFFSET});
    vector_push(&profile->codes, code);
    return merger->unsampled_stack = tree_add_path(&profile->stacks, &frame, 1);
}

static uint32_t get_thread(struct sample_merger *merger, const struct perf_record *record)
{
    struct profile *profile = merger->profile;
    struct thread *first =
        machine_thread_at(&merger->machine, record->pid, record->tid, record->time);
    sample_merger_thread(merger, first);
    uint32_t process = first->process->tag;
    if (!word_map_get(&merger->unsampled_threads, process)) {
        uint32_t name = profile_intern(profile, UNSAMPLED_NAME);
        word_map_put(&merger->unsampled_threads, process, profile->threads.count);
        vector_push(&profile->threads, (struct profile_thread){.process = process, .name = name});
    }
    return (uint32_t)word_map_get(&merger->unsampled_threads, process);
}

bool unsampled_take(struct sample_merger *merger, const struct perf_record *record)
{
    if (!merger->header.own_version || !(record->misc & PERF_OWN_UNSAMPLED))
        return false;
    struct profile_sample sample = {.time = record->time,
                                    .stack = get_stack(merger),
                                    .thread = get_thread(merger, record),
                                    .kind = CODE_UNSAMPLED};
    periods_add_sample(merger, record, &sample);
    return true;
}
