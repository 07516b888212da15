#include "tools/report/shape/shape.h"

#include "tools/formats/name_parts.h"
#include "tools/formats/origins.h"

enum {
    WAIT_OUTSIDE = ORIGIN_COUNT /* in place of an origin, which for a wait is always the kernel */
};

/* What one of the old frames has become: a part of `runs`, outermost first. */
struct run {
    uint32_t first, count;
    bool is_known;
};

struct rewriter {
    struct profile *profile;
    const struct shape *shape;
    struct run *run_of_frame;
    VECTOR(uint32_t) runs;
    VECTOR(uint32_t) chain;
    struct word_map groups;      /* frames, by name and whether they are the kernel's */
    struct word_map by_function; /* the same, by the code and by the inlined position */
    uint32_t of_origin[ORIGIN_COUNT + 1];
    struct tree stacks;
    uint32_t *nodes; /* the new one for each old one */
};

static uint32_t add_frame(struct profile *profile, struct profile_frame frame)
{
    vector_push(&profile->frames, frame);
    return (uint32_t)profile->frames.count - 1;
}

static uint32_t add_code(struct profile *profile, struct profile_code code, enum code_origin origin)
{
    while (profile->code_origins.count < profile->codes.count)
        vector_push(&profile->code_origins, ORIGIN_UNKNOWN);
    vector_push(&profile->code_origins, origin);
    vector_push(&profile->codes, code);
    return (uint32_t)profile->codes.count - 1;
}

static uint32_t group_frame(struct rewriter *rewriter, uint32_t code, uint32_t position)
{
    struct profile *profile = rewriter->profile;
    uint64_t function =
        word_of_pair(code, profile->positions.items[position].caller ? position : 0);
    uint32_t frame = (uint32_t)word_map_get(&rewriter->by_function, function);
    if (frame)
        return frame;
    char *name = group_name(profile, rewriter->shape->grouping, code, position);
    struct profile_code group = {.name = profile_intern(profile, name),
                                 .kind = profile->codes.items[code].kind,
                                 .flags = profile->codes.items[code].flags & CODE_IS_MANAGED};
    free(name);
    uint64_t key = word_of_pair(group.name, group.kind == CODE_KERNEL);
    frame = (uint32_t)word_map_get(&rewriter->groups, key);
    if (!frame) {
        uint32_t added = add_code(profile, group, origin_of(profile, code, position));
        frame = add_frame(profile, (struct profile_frame){added, 0, 0, NO_IL_OFFSET});
        word_map_put(&rewriter->groups, key, frame);
    }
    word_map_put(&rewriter->by_function, function, frame);
    return frame;
}

/* A method that was inlined into one that is left out needs a code of its own. */
static uint32_t freed_frame(struct profile *profile, uint32_t code, uint32_t position)
{
    struct shown_function function = shown_function(profile, code, position);
    const struct profile_code *outer = &profile->codes.items[code];
    struct profile_code freed = {.name = function.name,
                                 .module = function.module,
                                 .tier = outer->tier,
                                 .kind = outer->kind,
                                 .flags = CODE_IS_MANAGED};
    struct profile_position line = profile->positions.items[position];
    line.function = line.caller = line.module = 0;
    vector_push(&profile->positions, line);
    return add_frame(profile,
                     (struct profile_frame){add_code(profile, freed, ORIGIN_OWN), 0,
                                            (uint32_t)profile->positions.count - 1, NO_IL_OFFSET});
}

static void add_run(struct rewriter *rewriter, uint32_t number)
{
    struct profile *profile = rewriter->profile;
    struct profile_frame frame = profile->frames.items[number];
    unsigned flags = profile->codes.items[frame.code].flags;
    if (flags & CODE_IS_MARK) {
        vector_push(&rewriter->runs, number);
        return;
    }
    rewriter->chain.count = 0;
    for (uint32_t at = frame.position;; at = profile->positions.items[at].caller) {
        vector_push(&rewriter->chain, at);
        if (!profile->positions.items[at].caller)
            break;
    }
    size_t first = rewriter->runs.count;
    bool is_unbroken = true;
    for (size_t i = rewriter->chain.count; i-- > 0;) {
        uint32_t position = rewriter->chain.items[i];
        uint32_t made = 0;
        if (rewriter->shape->mine && origin_of(profile, frame.code, position) != ORIGIN_OWN) {
            is_unbroken = false;
        } else if (rewriter->shape->grouping) {
            made = group_frame(rewriter, frame.code, flags & CODE_IS_MANAGED ? position : 0);
        } else if (is_unbroken) { /* the frame stays, with what was inlined up to here */
            rewriter->runs.count = first;
            frame.position = position;
            made = i ? add_frame(profile, frame) : number;
        } else {
            made = freed_frame(profile, frame.code, position);
        }
        if (made)
            vector_push(&rewriter->runs, made);
    }
}

static uint32_t move_node(struct rewriter *rewriter, struct tree_node old)
{
    struct run *run = &rewriter->run_of_frame[old.label];
    if (!run->is_known) {
        *run = (struct run){.first = (uint32_t)rewriter->runs.count, .is_known = true};
        add_run(rewriter, old.label);
        run->count = (uint32_t)rewriter->runs.count - run->first;
    }
    uint32_t node = rewriter->nodes[old.parent];
    for (uint32_t i = 0; i < run->count; i++) {
        uint32_t frame = rewriter->runs.items[run->first + i];
        if (!rewriter->shape->grouping || rewriter->stacks.nodes.items[node].label != frame)
            node = tree_add_child(&rewriter->stacks, node, frame);
    }
    return node;
}

/* A stack that has none of the program's frames keeps its weight, under where its time went. */
static uint32_t move_stack(struct rewriter *rewriter, uint32_t stack,
                           const struct profile_sample *sample)
{
    struct profile *profile = rewriter->profile;
    uint32_t node = rewriter->nodes[stack];
    uint32_t leaf = profile->frames.items[rewriter->stacks.nodes.items[node].label].code;
    if (!rewriter->shape->mine || (node && !(profile->codes.items[leaf].flags & CODE_IS_MARK)))
        return node;
    bool is_wait = profile->events.items[sample->event].view == VIEW_OFF_CPU;
    unsigned origin = is_wait ? WAIT_OUTSIDE : sample->origin;
    if (!rewriter->of_origin[origin]) {
        char *name = format_string("[%s]", is_wait ? "outside your code" : origin_name(origin));
        struct profile_code code = {.name = profile_intern(profile, name)};
        free(name);
        rewriter->of_origin[origin] =
            add_frame(profile, (struct profile_frame){add_code(profile, code, ORIGIN_UNKNOWN), 0, 0,
                                                      NO_IL_OFFSET});
    }
    return tree_add_child(&rewriter->stacks, node, rewriter->of_origin[origin]);
}

static void rewrite_stacks(struct profile *profile, const struct shape *shape)
{
    struct rewriter rewriter = {
        .profile = profile,
        .shape = shape,
        .run_of_frame = allocate(profile->frames.count, sizeof *rewriter.run_of_frame),
        .nodes = allocate(profile->stacks.nodes.count, sizeof *rewriter.nodes),
    };
    tree_init(&rewriter.stacks);
    for (size_t node = 1; node < profile->stacks.nodes.count; node++)
        rewriter.nodes[node] = move_node(&rewriter, profile->stacks.nodes.items[node]);
    vector_each (sample, &profile->samples) {
        sample->stack = move_stack(&rewriter, sample->stack, sample);
        if (sample->logical_stack)
            sample->logical_stack = move_stack(&rewriter, sample->logical_stack, sample);
    }
    vector_each (event, &profile->runtime_events)
        event->stack = rewriter.nodes[event->stack];
    tree_free(&profile->stacks);
    hash_index_free(&rewriter.stacks.index);
    profile->stacks = rewriter.stacks;
    free(rewriter.nodes);
    free(rewriter.run_of_frame);
    vector_free(&rewriter.runs);
    vector_free(&rewriter.chain);
    word_map_free(&rewriter.groups);
    word_map_free(&rewriter.by_function);
}

bool shape_choose(struct profile *profile, const struct shape *shape, struct error *error)
{
    if (shape->mine && *shape->mine) {
        origins_assign(profile, shape->mine);
        if (!profile_has_own_code(profile))
            return error_set(
                error,
                "no sampled code matches --mine='%s'; 'jitagent report --group module' "
                "lists what there is",
                shape->mine);
    }
    return keep_time_range(profile, shape->from, shape->to, error);
}

bool shape_profile(struct profile *profile, const struct shape *shape, struct error *error)
{
    if (!shape_choose(profile, shape, error))
        return false;
    if (shape->mine || shape->grouping)
        rewrite_stacks(profile, shape);
    return true;
}
