#include "tools/record/trace/thread_roots.h"

#include "common/text.h"

enum {
    /* __libc_start_main and _start. Any deeper, exit and the like could have other callers. */
    MOST_ROOT_FRAMES = 2,
    NO_CALLER = 1,
};

static uint64_t key_of(const struct process *process, uint64_t address)
{
    return hash_word(process->start_time + process->pid) ^ address;
}

static bool is_in_libc(const struct process *process, uint64_t return_address)
{
    struct site site;
    return process_find_mapped(process, return_address - 1, &site) &&
           starts_with(site.module->name, "libc.so");
}

static void learn(struct word_map *callers, const struct process *process, const struct walk *walk)
{
    const uint64_t *root = &walk->addresses[walk->count - 1];
    word_map_put(callers, key_of(process, *root), NO_CALLER);
    for (size_t i = 1; i <= MOST_ROOT_FRAMES && is_in_libc(process, *(root - i)); i++)
        word_map_put(callers, key_of(process, *(root - i)), *(root - i + 1));
}

static void complete(const struct word_map *callers, const struct process *process,
                     struct walk *walk)
{
    for (size_t count = walk->count; count <= walk->count + MOST_ROOT_FRAMES; count++) {
        uint64_t caller = word_map_get(callers, key_of(process, walk->addresses[count - 1]));
        if (caller == NO_CALLER) {
            walk->count = count;
            walk->end = STACK_WHOLE;
        }
        if (caller <= NO_CALLER || count == MOST_FRAMES)
            return;
        walk->addresses[count] = caller;
    }
}

void thread_roots_apply(struct word_map *callers, const struct process *process, struct walk *walk)
{
    if (walk->end == STACK_WHOLE && walk->count > MOST_ROOT_FRAMES + 1)
        learn(callers, process, walk);
    else if (walk->end == STACK_TOO_DEEP && walk->used_chain)
        complete(callers, process, walk);
}
