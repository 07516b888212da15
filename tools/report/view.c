#include "tools/report/view.h"

#include "tools/formats/name_parts.h"
#include "tools/formats/origins.h"
#include "tools/formats/stack_end.h"
#include "tools/report/filter.h"
#include "tools/report/terminal/names.h"

#include <stdio.h>

/* A frame stands for several names when its inlined functions are shown. */
struct frame_names {
    uint32_t innermost;
    uint32_t outer; /* where the list of the others starts */
};

/* The node that a stack became when it was last seen, and under which process and mark. */
struct seen_stack {
    uint32_t root;
    uint32_t node;
};

struct builder {
    struct view *view;
    struct frame_names *of_frame;
    uint32_t *name_of_code;       /* without lines, the frames of a code share its name */
    VECTOR(uint32_t) outer_names; /* lists that end with 0 */
    VECTOR(uint32_t) path;
};

static uint32_t add_name(struct view *view, const char *name, struct name_facts facts)
{
    uint32_t number = strings_intern(&view->names, name);
    while (view->facts.count <= number)
        vector_push(&view->facts, view->facts.count == number ? facts : (struct name_facts){0});
    struct name_facts *known = &view->facts.items[number];
    known->module = known->module == facts.module ? facts.module : 0;
    known->is_own |= facts.is_own;
    return number;
}

void add_source_place(struct text *text, const struct profile *profile,
                      const struct profile_position *position, uint32_t il_offset)
{
    if (position->line) {
        text_add(text, source_file_name(profile_string(profile, position->file)));
        text_add_char(text, ':');
        text_add_number(text, position->line, 10);
    } else if (il_offset != NO_IL_OFFSET && !position->caller) {
        char offset[24];
        snprintf(offset, sizeof offset, "IL_%04x", il_offset);
        text_add(text, offset);
    }
}

static uint32_t name_of(struct view *view, const struct profile_frame *frame,
                        const struct profile_position *position)
{
    char buffer[1 << 17];
    const struct profile *profile = view->profile;
    const struct profile_code *code = &profile->codes.items[frame->code];
    struct text name = text_over(buffer, sizeof buffer);
    text_add(&name, profile_string(profile, position->function ? position->function : code->name));
    if (view->options->tiers && code->tier && code->kind != CODE_STUB) {
        text_add(&name, " [");
        text_add(&name, profile_string(profile, code->tier));
        text_add_char(&name, ']');
    }
    if (view->options->lines &&
        (position->line || (frame->il_offset != NO_IL_OFFSET && !position->caller))) {
        text_add(&name, " (");
        add_source_place(&name, profile, position, frame->il_offset);
        text_add_char(&name, ')');
    }
    if (code->kind == CODE_KERNEL && strcmp(name.data, KERNEL_GROUP) != 0)
        text_add(&name, "_[k]");
    uint32_t number = (uint32_t)(position - profile->positions.items);
    struct name_facts facts = {
        code->flags & CODE_IS_UNNAMED ? 0 : shown_function(profile, frame->code, number).module,
        code->flags & CODE_IS_UNNAMED ? code->kind : CODE_UNKNOWN,
        origin_of(profile, frame->code, number) == ORIGIN_OWN};
    return add_name(view, name.length ? name.data : "[unknown]", facts);
}

static struct frame_names name_frame(struct builder *builder, const struct profile_frame *frame)
{
    struct view *view = builder->view;
    const struct profile_position *positions = view->profile->positions.items;
    const struct profile_position *position = &positions[frame->position];
    bool has_inlined =
        position->caller && always_shows_inlined(&view->profile->codes.items[frame->code]);
    if (!view->options->lines && !has_inlined) {
        uint32_t *name = &builder->name_of_code[frame->code];
        if (!*name)
            *name = name_of(view, frame, &positions[0]);
        return (struct frame_names){*name, 0};
    }
    struct frame_names names = {name_of(view, frame, position),
                                (uint32_t)builder->outer_names.count};
    while (position->caller) {
        position = &positions[position->caller];
        uint32_t name = name_of(view, frame, position);
        vector_push(&builder->outer_names, name);
    }
    vector_push(&builder->outer_names, 0);
    return names;
}

static uint32_t node_of_sample(struct builder *builder, const struct profile_sample *sample,
                               uint32_t process_name)
{
    struct view *view = builder->view;
    const struct tree_node *stacks = view->profile->stacks.nodes.items;
    builder->path.count = 0;
    for (uint32_t stack = sample->stack; stack; stack = stacks[stack].parent) {
        struct frame_names names = builder->of_frame[stacks[stack].label];
        vector_push(&builder->path, names.innermost);
        for (const uint32_t *outer = builder->outer_names.items + names.outer; *outer; outer++)
            vector_push(&builder->path, *outer);
    }
    if (profile_lacks_cut_mark(view->profile, sample->end))
        vector_push(&builder->path, view->truncated);
    vector_push(&builder->path, process_name);
    return tree_add_path(&view->tree, builder->path.items, builder->path.count);
}

static void add_samples(struct view *view)
{
    const struct profile *profile = view->profile;
    struct builder builder = {
        .view = view,
        .of_frame = allocate(profile->frames.count, sizeof *builder.of_frame),
        .name_of_code = allocate(profile->codes.count, sizeof *builder.name_of_code),
    };
    vector_push(&builder.outer_names, 0);
    for (size_t i = 0; i < profile->frames.count; i++)
        builder.of_frame[i] = name_frame(&builder, &profile->frames.items[i]);
    uint32_t *name_of_process = allocate(profile->processes.count, sizeof *name_of_process);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const char *name = profile_string(profile, profile->processes.items[i].name);
        name_of_process[i] = add_name(view, *name ? name : "[unknown]", (struct name_facts){0});
    }
    struct seen_stack *seen_stacks = allocate(profile->stacks.nodes.count, sizeof *seen_stacks);
    hash_index_reserve(&view->tree.index, profile->stacks.nodes.count);
    vector_each (sample, &profile->samples) {
        if (!view_has_sample(view, sample))
            continue;
        uint32_t process = profile->threads.items[sample->thread].process;
        struct seen_stack *seen = &seen_stacks[sample->stack];
        uint32_t root =
            name_of_process[process] * 2 + profile_lacks_cut_mark(view->profile, sample->end);
        if (seen->root != root)
            *seen = (struct seen_stack){root,
                                        node_of_sample(&builder, sample, name_of_process[process])};
        uint32_t node = seen->node;
        view->node_of_sample[sample - profile->samples.items] = node;
        while (view->self.count < view->tree.nodes.count)
            vector_push(&view->self, 0);
        uint64_t weight = profile_weight(profile, sample);
        view->self.items[node] += weight;
        view->total += weight;
    }
    free(seen_stacks);
    free(name_of_process);
    free(builder.of_frame);
    free(builder.name_of_code);
    vector_free(&builder.outer_names);
    vector_free(&builder.path);
    hash_index_free(&view->tree.index);
}

bool view_build(struct view *view, const struct profile *profile,
                const struct report_options *options, struct error *error)
{
    *view = (struct view){.profile = profile, .options = options, .error = error};
    view->thread_is_chosen = choose_threads(profile, options, error);
    if (!view->thread_is_chosen || !choose_event(profile, options, &view->event, error)) {
        free(view->thread_is_chosen);
        return false;
    }
    tree_init(&view->tree);
    view->node_of_sample = allocate(profile->samples.count, sizeof *view->node_of_sample);
    vector_push(&view->self, 0);
    view->truncated = add_name(view, TRUNCATED_NAME, (struct name_facts){0});
    add_samples(view);
    return true;
}

void view_free(struct view *view)
{
    free(view->thread_is_chosen);
    free(view->node_of_sample);
    tree_free(&view->tree);
    strings_free(&view->names);
    vector_free(&view->facts);
    vector_free(&view->self);
}

bool view_ranks_own_waits(const struct view *view)
{
    return view_kind(view) == VIEW_OFF_CPU && !view->options->method &&
           profile_has_own_code(view->profile);
}

static int compare_weights(const void *left, const void *right)
{
    const struct name_weight *a = left;
    const struct name_weight *b = right;
    return a->self != b->self     ? COMPARE(b->self, a->self)
           : a->total != b->total ? COMPARE(b->total, a->total)
                                  : COMPARE(a->name, b->name);
}

static int compare_totals(const void *left, const void *right)
{
    const struct name_weight *a = left;
    const struct name_weight *b = right;
    return a->total != b->total ? COMPARE(b->total, a->total) : compare_weights(left, right);
}

struct name_weight *view_weigh_names(const struct view *view, size_t *count)
{
    const struct tree_node *nodes = view->tree.nodes.items;
    size_t name_count = strings_count(&view->names);
    struct name_weight *weights = allocate(name_count, sizeof *weights);
    uint32_t *counted_for = allocate(name_count, sizeof *counted_for);
    for (uint32_t leaf = 1; leaf < view->self.count; leaf++) {
        uint64_t weight = view->self.items[leaf];
        weights[nodes[leaf].label].self += view_is_frame(view, leaf) ? weight : 0;
        for (uint32_t node = leaf; weight && view_is_frame(view, node); node = nodes[node].parent) {
            if (counted_for[nodes[node].label] != leaf)
                weights[nodes[node].label].total += weight;
            counted_for[nodes[node].label] = leaf;
        }
    }
    free(counted_for);
    *count = 0;
    for (uint32_t name = 0; name < name_count; name++) {
        weights[name].name = name;
        if (weights[name].total && name != view->truncated)
            weights[(*count)++] = weights[name];
    }
    qsort(weights, *count, sizeof *weights,
          view->options->sorts_by_total ? compare_totals : compare_weights);
    return weights;
}
