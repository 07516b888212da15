#include "tools/merge/earlier_names.h"

#include "tools/merge/frame_copies.h"

struct frame_list {
    VECTOR(uint32_t) leaf_first;
};

struct restoration {
    struct profile *profile;
    const struct profile *earlier;
    struct frame_copies copies;
    struct word_map stacks; /* by the pair of nodes: the restored one, plus one */
    struct frame_list ours, theirs;
    bool has_taken;
};

static const struct profile_code *code_of(const struct profile *profile, uint32_t frame)
{
    return &profile->codes.items[profile->frames.items[frame].code];
}

static bool is_named(const struct profile *profile, uint32_t frame)
{
    return !(code_of(profile, frame)->flags & CODE_IS_UNNAMED);
}

static bool has_line(const struct profile *profile, uint32_t frame)
{
    return profile->frames.items[frame].position != 0;
}

static const char *name_of(const struct profile *profile, uint32_t frame)
{
    return profile_string(profile, code_of(profile, frame)->name);
}

static uint64_t frame_key(const struct profile *profile, uint32_t frame)
{
    const char *name = name_of(profile, frame);
    uint64_t address = code_of(profile, frame)->address + profile->frames.items[frame].offset;
    return hash_bytes(name, strlen(name)) ^ hash_word(address);
}

/* Spares the usual merge, which has lost nothing, the walk over all samples. */
static bool lacks_anything(const struct profile *profile, const struct profile *earlier)
{
    struct word_map known = {0};
    for (uint32_t frame = 1; frame < profile->frames.count; frame++) {
        uint64_t key = frame_key(profile, frame);
        if (has_line(profile, frame) || !word_map_get(&known, key))
            word_map_put(&known, key, 1 + (uint64_t)has_line(profile, frame));
    }
    bool lacks = false;
    for (uint32_t frame = 1; frame < earlier->frames.count && !lacks; frame++)
        lacks = is_named(earlier, frame) &&
                word_map_get(&known, frame_key(earlier, frame)) <= has_line(earlier, frame);
    word_map_free(&known);
    return lacks;
}

/* Returns how many of them have names. */
static size_t list_frames(struct frame_list *list, const struct profile *profile, uint32_t node)
{
    size_t named = 0;
    list->leaf_first.count = 0;
    for (; node; node = profile->stacks.nodes.items[node].parent) {
        vector_push(&list->leaf_first, profile->stacks.nodes.items[node].label);
        named += is_named(profile, profile->stacks.nodes.items[node].label);
    }
    return named;
}

static bool was_better(const struct restoration *restoration, uint32_t ours, uint32_t theirs)
{
    const struct profile *profile = restoration->profile;
    const struct profile *earlier = restoration->earlier;
    if (!is_named(earlier, theirs))
        return false;
    return !is_named(profile, ours) ||
           (has_line(earlier, theirs) && !has_line(profile, ours) &&
            strcmp(name_of(profile, ours), name_of(earlier, theirs)) == 0);
}

/* Stacks differ in depth where the missing file had unwind rules or inlined frames. Then frames
 * cannot be paired, and the stack with more names is taken whole. */
static uint32_t combine_stacks(struct restoration *restoration, uint32_t ours, uint32_t theirs)
{
    size_t named = list_frames(&restoration->ours, restoration->profile, ours);
    size_t named_earlier = list_frames(&restoration->theirs, restoration->earlier, theirs);
    uint32_t *frames = restoration->theirs.leaf_first.items;
    size_t count = restoration->theirs.leaf_first.count;
    bool are_paired = count == restoration->ours.leaf_first.count;
    if (!count || (!are_paired && named >= named_earlier))
        return ours;
    bool is_changed = false;
    for (size_t i = 0; i < count; i++) {
        uint32_t own = are_paired ? restoration->ours.leaf_first.items[i] : 0;
        bool takes = !are_paired || was_better(restoration, own, frames[i]);
        frames[i] = takes ? frame_copies_get(&restoration->copies, frames[i]) : own;
        is_changed |= takes;
    }
    return is_changed ? tree_add_path(&restoration->profile->stacks, frames, count) : ours;
}

static bool restore_stack(struct restoration *restoration, uint32_t *stack, uint32_t theirs)
{
    uint64_t key = word_of_pair(*stack, theirs);
    if (!word_map_get(&restoration->stacks, key))
        word_map_put(&restoration->stacks, key,
                     (uint64_t)combine_stacks(restoration, *stack, theirs) + 1);
    uint32_t restored = (uint32_t)(word_map_get(&restoration->stacks, key) - 1);
    bool is_changed = restored != *stack;
    *stack = restored;
    restoration->has_taken |= is_changed;
    return is_changed;
}

static uint64_t moment_key(const struct profile *profile, uint64_t time, uint32_t thread,
                           uint32_t name)
{
    const char *text = profile_string(profile, name);
    return hash_word(hash_word(time) + profile->threads.items[thread].tid) ^
           hash_bytes(text, strlen(text));
}

static uint64_t sample_key(const struct profile *profile, const struct profile_sample *sample)
{
    return moment_key(profile, sample->time, sample->thread,
                      profile->events.items[sample->event].name);
}

/* Of two with one key, neither can be told from the other. */
static void add_unique(struct word_map *places, uint64_t key, size_t place)
{
    word_map_put(places, key, word_map_get(places, key) ? UINT64_MAX : place + 1);
}

static void restore_samples(struct restoration *restoration)
{
    const struct profile *earlier = restoration->earlier;
    struct profile *profile = restoration->profile;
    struct word_map places = {0};
    for (size_t i = 0; i < earlier->samples.count; i++)
        add_unique(&places, sample_key(earlier, &earlier->samples.items[i]), i);
    vector_each (sample, &profile->samples) {
        uint64_t place = word_map_get(&places, sample_key(profile, sample)) - 1;
        if (!sample->time || place >= earlier->samples.count)
            continue;
        const struct profile_sample *theirs = &earlier->samples.items[place];
        bool had_name = is_named(profile, profile->stacks.nodes.items[sample->stack].label);
        if (!restore_stack(restoration, &sample->stack, theirs->stack))
            continue;
        sample->end = theirs->end;
        if (!had_name && is_named(earlier, earlier->stacks.nodes.items[theirs->stack].label))
            sample->kind = theirs->kind;
    }
    word_map_free(&places);
}

static void restore_events(struct restoration *restoration)
{
    const struct profile *earlier = restoration->earlier;
    struct profile *profile = restoration->profile;
    struct word_map places = {0};
    for (size_t i = 0; i < earlier->runtime_events.count; i++) {
        const struct profile_runtime_event *event = &earlier->runtime_events.items[i];
        add_unique(&places, moment_key(earlier, event->time, event->thread, event->name), i);
    }
    vector_each (event, &profile->runtime_events) {
        uint64_t place =
            word_map_get(&places, moment_key(profile, event->time, event->thread, event->name)) - 1;
        if (place < earlier->runtime_events.count &&
            restore_stack(restoration, &event->stack, earlier->runtime_events.items[place].stack))
            event->end = earlier->runtime_events.items[place].end;
    }
    word_map_free(&places);
}

bool keep_earlier_names(struct profile *profile, const struct profile *earlier)
{
    if (!lacks_anything(profile, earlier))
        return false;
    struct restoration restoration = {profile, earlier, .copies = {.to = profile, .from = earlier}};
    restore_samples(&restoration);
    restore_events(&restoration);
    frame_copies_free(&restoration.copies);
    word_map_free(&restoration.stacks);
    vector_free(&restoration.ours.leaf_first);
    vector_free(&restoration.theirs.leaf_first);
    return restoration.has_taken;
}
