#include "tools/report/html/stacks.h"

#include "tools/formats/requests.h"

#include <limits.h>

enum frame_role {
    ROLE_OWN,
    ROLE_INLINED,
    ROLE_INLINED_DETAIL, /* shown only with lines */
    ROLE_MARKER,         /* a process, a label, or "[truncated]" */
};

/* The page's frames for one of the profile's: its inlined functions, from the inside, and itself.
 */
struct frame_run {
    uint32_t first;
    uint32_t count;
};

struct known_stack {
    uint32_t root;
    uint32_t node;
};

struct builder {
    struct page_stacks *stacks;
    struct pack *pack;
    const struct profile *profile;
    struct pack_table frames;
    struct pack_table codes;
    uint32_t frame_count;
    uint32_t truncated;
    struct tree tree;
    VECTOR(uint32_t) path;
    /* By the profile's numbers; 0 until first used. */
    uint32_t *strings;
    uint32_t *code_numbers;
    uint32_t *process_frames;
    struct frame_run *runs;
    struct known_stack *known;
};

uint32_t pack_source_place(struct pack *pack, const struct profile *profile, uint32_t position,
                           uint32_t il_offset)
{
    char buffer[PATH_MAX];
    struct text place = text_over(buffer, sizeof buffer);
    add_source_place(&place, profile, &profile->positions.items[position], il_offset);
    return place.length ? pack_string(pack, place.data) : 0;
}

static uint32_t add_string(struct builder *builder, uint32_t string)
{
    if (string && !builder->strings[string])
        builder->strings[string] =
            pack_string(builder->pack, profile_string(builder->profile, string));
    return builder->strings[string];
}

static uint32_t add_method_name(struct builder *builder, uint32_t name, unsigned kind)
{
    const char *text = profile_string(builder->profile, name);
    if (kind != CODE_KERNEL)
        return *text ? add_string(builder, name) : pack_string(builder->pack, "[unknown]");
    char *marked = format_string("%s_[k]", text);
    uint32_t number = pack_string(builder->pack, marked);
    free(marked);
    return number;
}

static uint32_t add_code(struct builder *builder, uint32_t number)
{
    if (builder->code_numbers[number])
        return builder->code_numbers[number];
    const struct profile *profile = builder->profile;
    const struct profile_code *code = &profile->codes.items[number];
    uint32_t name = add_method_name(builder, code->name, code->kind);
    uint32_t module = add_string(builder, profile->modules.items[code->module].name);
    pack_add_row(builder->codes, name, module, add_string(builder, code->tier),
                 page_kind(code->kind), (code->flags & CODE_IS_UNNAMED) != 0,
                 (code->flags & CODE_IS_MANAGED) != 0, code->size,
                 page_time(profile, code->load_time));
    builder->code_numbers[number] = (uint32_t)builder->stacks->codes.count;
    vector_push(&builder->stacks->codes, (struct page_code){number, 0});
    return builder->code_numbers[number];
}

static uint32_t add_marker(struct builder *builder, const char *name)
{
    pack_add_row(builder->frames, pack_string(builder->pack, *name ? name : "[unknown]"), 0, 0,
                 ROLE_MARKER, 0, 0);
    return builder->frame_count++;
}

static struct frame_run add_frames(struct builder *builder, const struct profile_frame *frame)
{
    const struct profile *profile = builder->profile;
    const struct profile_code *code = &profile->codes.items[frame->code];
    if (code->flags & CODE_IS_MARK)
        return (struct frame_run){add_marker(builder, profile_string(profile, code->name)), 1};
    enum frame_role inlined = always_shows_inlined(code) ? ROLE_INLINED : ROLE_INLINED_DETAIL;
    uint32_t code_number = add_code(builder, frame->code);
    vector_push(&builder->stacks->sites, word_of_pair(code_number, frame->offset));
    struct frame_run run = {builder->frame_count, 0};
    uint32_t number = frame->position;
    do {
        const struct profile_position *position = &profile->positions.items[number];
        uint32_t function = position->caller ? position->function : 0;
        uint32_t name = add_method_name(builder, function ? function : code->name, code->kind);
        uint32_t place = pack_source_place(builder->pack, profile, number, frame->il_offset);
        pack_add_row(builder->frames, name, code_number, frame->offset,
                     position->caller ? inlined : ROLE_OWN, place,
                     add_string(builder, position->text));
        run.count++;
        number = position->caller;
    } while (number);
    builder->frame_count += run.count;
    return run;
}

static uint32_t add_stack(struct builder *builder, const struct profile_sample *sample)
{
    const struct profile *profile = builder->profile;
    const struct tree_node *nodes = profile->stacks.nodes.items;
    uint32_t process = profile->threads.items[sample->thread].process;
    uint32_t *process_frame = &builder->process_frames[process];
    if (!*process_frame)
        *process_frame =
            add_marker(builder, profile_string(profile, profile->processes.items[process].name));
    struct known_stack *known = &builder->known[sample->stack];
    uint32_t root = *process_frame * 2 + profile_lacks_cut_mark(builder->profile, sample->end);
    if (known->root == root)
        return known->node;

    builder->path.count = 0;
    for (uint32_t stack = sample->stack; stack; stack = nodes[stack].parent) {
        struct frame_run *run = &builder->runs[nodes[stack].label];
        if (!run->count)
            *run = add_frames(builder, &profile->frames.items[nodes[stack].label]);
        for (uint32_t i = 0; i < run->count; i++)
            vector_push(&builder->path, run->first + i);
    }
    if (profile_lacks_cut_mark(builder->profile, sample->end))
        vector_push(&builder->path, builder->truncated);
    vector_push(&builder->path, *process_frame);
    uint32_t node = tree_add_path(&builder->tree, builder->path.items, builder->path.count);
    *known = (struct known_stack){root, node};
    return node;
}

static void add_samples(struct builder *builder, const bool *thread_is_chosen)
{
    const struct profile *profile = builder->profile;
    struct page_stacks *stacks = builder->stacks;
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        if (!thread_is_chosen[sample->thread])
            continue;
        stacks->node_of_sample[i] = add_stack(builder, sample);
        struct profile_sample logical = sample_logical(sample);
        stacks->logical_node_of_sample[i] =
            sample->logical_stack ? add_stack(builder, &logical) : stacks->node_of_sample[i];
        uint32_t leaf = profile->stacks.nodes.items[sample->stack].label;
        stacks->codes.items[builder->code_numbers[profile->frames.items[leaf].code]].samples++;
    }
    uint32_t *numbers = pack_add_tree(builder->pack, &builder->tree);
    for (size_t i = 0; i < profile->samples.count; i++) {
        stacks->node_of_sample[i] = numbers[stacks->node_of_sample[i]];
        stacks->logical_node_of_sample[i] = numbers[stacks->logical_node_of_sample[i]];
    }
    free(numbers);
}

void page_stacks_build(struct page_stacks *stacks, struct pack *pack, const struct view *view)
{
    const struct profile *profile = view->profile;
    *stacks = (struct page_stacks){
        .node_of_sample = allocate(profile->samples.count, sizeof(uint32_t)),
        .logical_node_of_sample = allocate(profile->samples.count, sizeof(uint32_t)),
    };
    struct builder builder = {
        .stacks = stacks,
        .pack = pack,
        .profile = profile,
        .frame_count = 1,
        .strings = allocate(strings_count(&profile->strings), sizeof *builder.strings),
        .code_numbers = allocate(profile->codes.count, sizeof *builder.code_numbers),
        .process_frames = allocate(profile->processes.count, sizeof *builder.process_frames),
        .runs = allocate(profile->frames.count, sizeof *builder.runs),
        .known = allocate(profile->stacks.nodes.count, sizeof *builder.known),
    };
    builder.frames = pack_add_table(pack, "frame", "name code offset role place source");
    builder.codes =
        pack_add_table(pack, "code", "name module tier kind unnamed managed size loaded");
    pack_add_row(builder.frames, 0, 0, 0, ROLE_MARKER, 0, 0);
    pack_add_row(builder.codes, 0);
    vector_push(&stacks->codes, (struct page_code){0});
    builder.truncated = add_marker(&builder, TRUNCATED_NAME);
    tree_init(&builder.tree);
    add_samples(&builder, view->thread_is_chosen);
    vector_sort(&stacks->sites, compare_first_word);

    tree_free(&builder.tree);
    vector_free(&builder.path);
    free(builder.strings);
    free(builder.code_numbers);
    free(builder.process_frames);
    free(builder.runs);
    free(builder.known);
}

void page_stacks_free(struct page_stacks *stacks)
{
    free(stacks->node_of_sample);
    free(stacks->logical_node_of_sample);
    vector_free(&stacks->codes);
    vector_free(&stacks->sites);
}
