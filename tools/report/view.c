#include "tools/report/view.h"

#include "common/text.h"
#include "tools/formats/stack_end.h"
#include "tools/report/filter.h"

#include <stdio.h>

/* A frame stands for several names when its inlined functions are shown. */
struct frame_names {
    uint32_t first;
    uint32_t count;
};

struct builder {
    struct view *view;
    struct frame_names *of_frame;
    uint32_t *name_of_code; /* without lines, the frames of a code share its name */
    VECTOR(uint32_t) names;
    /* The node that each stack node became when last seen, and under which root. */
    struct {
        uint32_t root;
        uint32_t node;
    } * of_stack;
    VECTOR(uint32_t) path;
};

static uint32_t add_name(struct view *view, const char *name, uint32_t code)
{
    uint32_t number = strings_intern(&view->names, name);
    while (view->code_of_name.count <= number)
        vector_push(&view->code_of_name, view->code_of_name.count == number ? code : 0);
    const struct profile_code *codes = view->profile->codes.items;
    if (codes[view->code_of_name.items[number]].module != codes[code].module)
        view->code_of_name.items[number] = 0;
    return number;
}

static const char *file_name(const char *path)
{
    const char *name = base_name(path);
    const char *backslash = strrchr(name, '\\'); /* built on Windows */
    return backslash ? backslash + 1 : name;
}

static void add_place(struct text *name, const struct profile *profile,
                      const struct profile_frame *frame, const struct profile_position *position)
{
    if (position->line) {
        text_add(name, " (");
        text_add(name, file_name(profile_string(profile, position->file)));
        text_add_char(name, ':');
        text_add_number(name, position->line, 10);
        text_add_char(name, ')');
    } else if (frame->il_offset != NO_IL_OFFSET) {
        char offset[24];
        snprintf(offset, sizeof offset, " (IL_%04x)", frame->il_offset);
        text_add(name, offset);
    }
}

static uint32_t name_of(struct view *view, const struct profile_frame *frame,
                        const struct profile_position *position)
{
    static char buffer[1 << 17];
    const struct profile *profile = view->profile;
    const struct profile_code *code = &profile->codes.items[frame->code];
    struct text name = text_over(buffer, sizeof buffer);
    text_add(&name, profile_string(profile, position->function ? position->function : code->name));
    if (view->options->tiers && code->tier && code->kind != CODE_STUB) {
        text_add(&name, " [");
        text_add(&name, profile_string(profile, code->tier));
        text_add_char(&name, ']');
    }
    if (view->options->lines)
        add_place(&name, profile, frame, position);
    if (code->kind == CODE_KERNEL)
        text_add(&name, "_[k]");
    return add_name(view, name.length ? name.data : "[unknown]", frame->code);
}

/* Innermost first. */
static struct frame_names names_of_frame(struct builder *builder, uint32_t number)
{
    struct view *view = builder->view;
    struct frame_names *names = &builder->of_frame[number];
    if (names->count)
        return *names;
    const struct profile_position *positions = view->profile->positions.items;
    const struct profile_frame *frame = &view->profile->frames.items[number];
    names->first = (uint32_t)builder->names.count;
    if (view->options->lines) {
        uint32_t position = frame->position;
        do {
            uint32_t name = name_of(view, frame, &positions[position]);
            vector_push(&builder->names, name);
            position = position ? positions[position].caller : 0;
        } while (position);
    } else {
        uint32_t *name = &builder->name_of_code[frame->code];
        if (!*name)
            *name = name_of(view, frame, &(struct profile_position){0});
        vector_push(&builder->names, *name);
    }
    names->count = (uint32_t)builder->names.count - names->first;
    return *names;
}

static uint32_t node_of_stack(struct builder *builder, uint32_t root, uint32_t stack)
{
    struct view *view = builder->view;
    const struct tree_node *stacks = view->profile->stacks.nodes.items;
    for (; stack && builder->of_stack[stack].root != root; stack = stacks[stack].parent)
        vector_push(&builder->path, stack);
    uint32_t node = stack ? builder->of_stack[stack].node : root;
    while (builder->path.count) {
        stack = builder->path.items[--builder->path.count];
        struct frame_names names = names_of_frame(builder, stacks[stack].label);
        while (names.count--)
            node = tree_child(&view->tree, node, builder->names.items[names.first + names.count]);
        builder->of_stack[stack].root = root;
        builder->of_stack[stack].node = node;
    }
    return node;
}

static void add_samples(struct view *view)
{
    const struct profile *profile = view->profile;
    struct builder builder = {
        .view = view,
        .of_frame = allocate(profile->frames.count, sizeof *builder.of_frame),
        .name_of_code = allocate(profile->codes.count, sizeof *builder.name_of_code),
        .of_stack = allocate(profile->stacks.nodes.count, sizeof *builder.of_stack),
    };
    uint32_t *node_of_process = allocate(profile->processes.count, sizeof *node_of_process);
    vector_each (sample, &profile->samples) {
        if (!view_has_sample(view, sample))
            continue;
        uint32_t process = profile->threads.items[sample->thread].process;
        if (!node_of_process[process]) {
            const char *name = profile_string(profile, profile->processes.items[process].name);
            node_of_process[process] =
                tree_child(&view->tree, 0, add_name(view, *name ? name : "[unknown]", 0));
        }
        uint32_t root = node_of_process[process];
        if (sample->end != STACK_WHOLE)
            root = tree_child(&view->tree, root, view->truncated);
        uint32_t node = node_of_stack(&builder, root, sample->stack);
        while (view->self.count < view->tree.nodes.count)
            vector_push(&view->self, 0);
        view->self.items[node]++;
        view->total++;
    }
    free(node_of_process);
    free(builder.of_frame);
    free(builder.name_of_code);
    free(builder.of_stack);
    vector_free(&builder.names);
    vector_free(&builder.path);
    hash_index_free(&view->tree.index);
}

bool view_build(struct view *view, const struct profile *profile,
                const struct report_options *options)
{
    *view = (struct view){.profile = profile, .options = options};
    view->thread_is_chosen = choose_threads(profile, options);
    if (!view->thread_is_chosen || !choose_event(profile, options, &view->event)) {
        free(view->thread_is_chosen);
        return false;
    }
    tree_init(&view->tree);
    vector_push(&view->self, 0);
    view->truncated = add_name(view, TRUNCATED_NAME, 0);
    add_samples(view);
    return true;
}

void view_free(struct view *view)
{
    free(view->thread_is_chosen);
    tree_free(&view->tree);
    strings_free(&view->names);
    vector_free(&view->code_of_name);
    vector_free(&view->self);
}

static int compare_weights(const void *left, const void *right)
{
    const struct name_weight *a = left;
    const struct name_weight *b = right;
    return a->self != b->self     ? COMPARE(b->self, a->self)
           : a->total != b->total ? COMPARE(b->total, a->total)
                                  : COMPARE(a->name, b->name);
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
    qsort(weights, *count, sizeof *weights, compare_weights);
    return weights;
}
