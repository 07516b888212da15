#include "tools/record/trace/selection.h"

#include "common/procfs.h"
#include "tools/base/files.h"
#include "tools/record/trace/vanished.h"

static bool remember(struct selection *selection, uint32_t pid, bool is_taken)
{
    if (is_taken)
        word_map_remove(&selection->left, pid);
    else
        word_map_put(&selection->left, pid, true);
    return is_taken;
}

bool selection_takes(struct selection *selection, uint32_t pid)
{
    return !selection->rules ||
           remember(selection, pid,
                    process_rules_judge(selection->rules, (pid_t)pid) == RULES_TAKE);
}

/* A child is what its parent is. But it may have started another program by now, and would be
 * stored under that one's name. */
static bool takes_child(struct selection *selection, const struct perf_record *fork)
{
    return remember(selection, fork->pid,
                    !word_map_get(&selection->left, fork->parent_pid) &&
                        process_rules_judge(selection->rules, (pid_t)fork->pid) != RULES_LEAVE);
}

bool selection_admits(struct selection *selection, const struct machine *machine,
                      const struct perf_record *record, const struct synthesizer *ending)
{
    if (!selection->rules || record->type == PERF_RECORD_LOST)
        return true;
    uint32_t pid = record->pid;
    bool is_fork = record->type == PERF_RECORD_FORK && pid != record->parent_pid;
    bool is_exec = record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
    if (!pid || !(is_fork || is_exec))
        return !word_map_get(&selection->left, pid) &&
               (pointer_map_get(&machine->processes, pid) || selection_takes(selection, pid));
    bool is_taken = is_fork ? takes_child(selection, record) : selection_takes(selection, pid);
    if (!is_taken)
        synthesize_end(machine, pid, ending);
    return is_taken;
}

void selection_forget_ended(struct selection *selection)
{
    struct word_map old = selection->left;
    selection->left = (struct word_map){0};
    for (size_t i = 0; i < old.capacity; i++) {
        const struct word_entry *slot = &old.slots[i];
        if (slot->value && path_exists(PROCESS_PATH((pid_t)slot->key, "stat")))
            word_map_put(&selection->left, slot->key, true);
    }
    word_map_free(&old);
}

void selection_free(struct selection *selection)
{
    word_map_free(&selection->left);
}
