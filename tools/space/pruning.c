#include "tools/space/pruning.h"

static void mark(struct word_map *used, const void *thing)
{
    if (thing)
        word_map_put(used, (uintptr_t)thing, true);
}

static bool uses_root(void *used, const struct root *root)
{
    return word_map_get(used, (uintptr_t)root);
}

static bool uses_source(void *used, const struct code_source *source)
{
    return word_map_get(used, (uintptr_t)source);
}

static bool uses_module(void *used, const struct module *module)
{
    return word_map_get(used, (uintptr_t)module);
}

void machine_prune(struct machine *machine)
{
    struct word_map used = {0};
    pointer_map_each (const struct process, process, &machine->processes) {
        mark(&used, process->container.root);
        mark(&used, process->source);
        mark(&used, process->bundle);
        mark(&used, process->anonymous_stubs);
        const struct range *range;
        for (uint64_t at = 0; (range = range_map_first_ending_after(&process->mappings, at));
             at = range->end)
            mark(&used, range->value);
    }
    modules_prune(&machine->modules, uses_module, &used);
    struct word_map held = {0};
    vector_each (module, &machine->modules.all) {
        if ((*module)->held_key)
            word_map_put(&held, (*module)->held_key, true);
    }
    held_files_release(&machine->modules.roots->held_files, &held);
    word_map_free(&held);
    roots_release(machine->modules.roots, uses_root, &used);
    code_sources_prune(&machine->sources, uses_source, &used);
    word_map_free(&used);
}
