#include "tools/merge/joins/waits.h"

#include "common/text.h"

enum {
    MOST_PROBE_FRAMES = 12
};

/* Every wait ends in these functions, and in what they called to take the sample. Without them, its
 * leaf says what it waited for. */
static uint32_t without_scheduler(const struct profile *profile, uint32_t leaf)
{
    const struct tree_node *nodes = profile->stacks.nodes.items;
    uint32_t stack = leaf;
    for (int depth = 0; depth < MOST_PROBE_FRAMES && nodes[stack].parent;
         depth++, stack = nodes[stack].parent) {
        const struct profile_code *code =
            &profile->codes.items[profile->frames.items[nodes[stack].label].code];
        const char *name = profile_string(profile, code->name);
        if (code->kind != CODE_KERNEL)
            break;
        if (strcmp(name, "schedule") == 0 || strcmp(name, "__schedule") == 0 ||
            ends_with(name, "_sched_switch"))
            leaf = nodes[stack].parent;
    }
    return leaf;
}

void waits_set_stack(struct waits *waits, size_t place, const struct profile_sample *sample)
{
    waits->all.items[place].stack = without_scheduler(waits->merger->profile, sample->stack);
    waits->all.items[place].end = sample->end;
}

void waits_add(struct waits *waits, struct profile_sample seen, uint64_t time, uint64_t length)
{
    struct profile *profile = waits->merger->profile;
    if (!seen.stack) {
        uint32_t unknown = symbolize_nowhere(&waits->merger->symbolizer);
        seen = (struct profile_sample){
            .stack = tree_add_path(&profile->stacks, &unknown, 1),
            .thread = seen.thread,
            .end = STACK_NOT_SEEN,
        };
    }
    seen.stack = without_scheduler(profile, seen.stack);
    seen.time = time - length;
    seen.period = length;
    seen.details = 0;
    vector_push(&waits->all, seen);
}

void waits_explain_missing_stacks(const struct waits *waits)
{
    double all = 0;
    double unseen = 0;
    vector_each (wait, &waits->all) {
        all += (double)wait->period;
        unseen += wait->end == STACK_NOT_SEEN ? (double)wait->period : 0;
    }
    warn_to(
        &waits->merger->warnings,
        "the scheduler's switches were not sampled, so off-CPU stacks have no kernel frames, and "
        "short waits (%.1f%% of the blocked time) no stack at all; record --off-cpu as root or "
        "with kernel.perf_event_paranoid=1 to get both",
        all > 0 ? 100 * unseen / all : 0);
}

void waits_add_to_profile(struct waits *waits)
{
    struct profile *profile = waits->merger->profile;
    uint16_t event = (uint16_t)profile->events.count;
    struct profile_event added = {.name = profile_intern(profile, "off-cpu"), .view = VIEW_OFF_CPU};
    vector_push(&profile->events, added);
    vector_sort(&waits->all, compare_first_word);
    vector_each (wait, &waits->all) {
        wait->event = event;
        vector_push(&profile->samples, *wait);
    }
}
