#include "tools/report/html/stacks.h"

#include "tools/formats/origins.h"
#include "tools/formats/requests.h"
#include "tools/report/html/functions.h"

#include <limits.h>

enum frame_role {
    ROLE_OWN,
    ROLE_INLINED,
    ROLE_INLINED_DETAIL, /* shown only with lines */
    ROLE_MARKER,         /* a process, a label, or "[truncated]" */
    ROLE_ORIGIN,         /* such as "[framework]", for a stack without the program's own frames */
};

/* What "My code" does with a frame. */
enum frame_fate {
    FATE_HIDDEN,
    FATE_MARKER,
    FATE_MINE
};

/* The page's frames for one of the profile's: its inlined functions, from the inside, and itself.
 */
struct frame_run {
    uint32_t first;
    uint32_t count;
};

struct known_stack {
    uint64_t key; /* all that the leaf depends on besides the stack */
    struct page_leaf leaf;
};

struct builder {
    struct page_stacks *stacks;
    struct pack *pack;
    const struct profile *profile;
    struct pack_table frames;
    struct pack_table codes;
    struct page_functions functions;
    VECTOR(uint8_t) fates; /* for each of the page's frames */
    uint32_t origin_frames[ORIGIN_COUNT];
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
    return kind != CODE_KERNEL && *text ? add_string(builder, name)
                                        : pack_frame_name(builder->pack, text, kind);
}

static uint32_t add_code(struct builder *builder, uint32_t number)
{
    if (builder->code_numbers[number])
        return builder->code_numbers[number];
    const struct profile *profile = builder->profile;
    const struct profile_code *code = &profile->codes.items[number];
    uint32_t name = add_method_name(builder, code->name, code->kind);
    uint32_t module = add_string(builder, profile->modules.items[code->module].name);
    uint32_t function = page_function(&builder->functions, number, 0);
    pack_add_row(builder->codes, name, module, add_string(builder, code->tier),
                 page_kind(code->kind), (code->flags & CODE_IS_UNNAMED) != 0,
                 (code->flags & CODE_IS_MANAGED) != 0, code->size,
                 page_time(profile, code->load_time), function);
    builder->code_numbers[number] = (uint32_t)builder->stacks->codes.count;
    vector_push(&builder->stacks->codes, (struct page_code){number, 0});
    return builder->code_numbers[number];
}

static uint32_t add_bare_frame(struct builder *builder, const char *name, enum frame_role role)
{
    pack_add_row(builder->frames, pack_frame_name(builder->pack, name, CODE_UNKNOWN), 0, 0, role);
    vector_push(&builder->fates, FATE_MARKER);
    return (uint32_t)builder->fates.count - 1;
}

static uint32_t add_marker(struct builder *builder, const char *name)
{
    return add_bare_frame(builder, name, ROLE_MARKER);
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
    struct frame_run run = {(uint32_t)builder->fates.count, 0};
    uint32_t number = frame->position;
    do {
        const struct profile_position *position = &profile->positions.items[number];
        uint32_t function = position->caller ? position->function : 0;
        uint32_t name = add_method_name(builder, function ? function : code->name, code->kind);
        uint32_t place = pack_source_place(builder->pack, profile, number, frame->il_offset);
        uint32_t source = add_string(builder, position->text);
        pack_add_row(builder->frames, name, code_number, frame->offset,
                     position->caller ? inlined : ROLE_OWN, place, source,
                     position->caller ? page_function(&builder->functions, frame->code, number)
                                      : 0);
        bool is_mine = origin_of(profile, frame->code, number) == ORIGIN_OWN;
        vector_push(&builder->fates, is_mine ? FATE_MINE : FATE_HIDDEN);
        run.count++;
        number = position->caller;
    } while (number);
    return run;
}

/* Uses up the builder's path. As in tools/report/shape/shape.c, such a stack keeps its markers. */
static uint32_t add_ownerless(struct builder *builder, enum code_origin origin)
{
    uint32_t *path = builder->path.items;
    size_t kept = 0;
    for (size_t i = 0; i < builder->path.count; i++) {
        enum frame_fate fate = builder->fates.items[path[i]];
        if (fate == FATE_MINE && !kept)
            return 0;
        if (fate != FATE_HIDDEN)
            path[kept++] = path[i];
    }
    if (!builder->origin_frames[origin]) {
        char *name = format_string("[%s]", origin_name(origin));
        builder->origin_frames[origin] = add_bare_frame(builder, name, ROLE_ORIGIN);
        free(name);
    }
    builder->path.count = kept;
    vector_push(&builder->path, 0);
    path = builder->path.items;
    memmove(path + 1, path, kept * sizeof *path);
    path[0] = builder->origin_frames[origin];
    return tree_add_path(&builder->tree, path, kept + 1);
}

static struct page_leaf add_stack(struct builder *builder, const struct profile_sample *sample)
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
    uint64_t key = word_of_pair(root, sample->origin);
    if (known->key == key)
        return known->leaf;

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
    *known = (struct known_stack){key, {node, add_ownerless(builder, sample->origin)}};
    return known->leaf;
}

static struct page_leaf renumbered(struct page_leaf leaf, const uint32_t *numbers)
{
    return (struct page_leaf){numbers[leaf.node], numbers[leaf.ownerless]};
}

static void add_samples(struct builder *builder, const bool *thread_is_chosen)
{
    const struct profile *profile = builder->profile;
    struct page_stacks *stacks = builder->stacks;
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        if (!thread_is_chosen[sample->thread])
            continue;
        stacks->leaves[i] = add_stack(builder, sample);
        struct profile_sample logical = sample_logical(sample);
        stacks->logical_leaves[i] =
            sample->logical_stack ? add_stack(builder, &logical) : stacks->leaves[i];
        uint32_t leaf = profile->stacks.nodes.items[sample->stack].label;
        stacks->codes.items[builder->code_numbers[profile->frames.items[leaf].code]].samples++;
    }
    uint32_t *numbers = pack_add_tree(builder->pack, &builder->tree);
    for (size_t i = 0; i < profile->samples.count; i++) {
        stacks->leaves[i] = renumbered(stacks->leaves[i], numbers);
        stacks->logical_leaves[i] = renumbered(stacks->logical_leaves[i], numbers);
    }
    free(numbers);
}

void page_stacks_build(struct page_stacks *stacks, struct pack *pack, const struct view *view)
{
    const struct profile *profile = view->profile;
    *stacks = (struct page_stacks){
        .leaves = allocate(profile->samples.count, sizeof(struct page_leaf)),
        .logical_leaves = allocate(profile->samples.count, sizeof(struct page_leaf)),
    };
    struct builder builder = {
        .stacks = stacks,
        .pack = pack,
        .profile = profile,
        .strings = allocate(strings_count(&profile->strings), sizeof *builder.strings),
        .code_numbers = allocate(profile->codes.count, sizeof *builder.code_numbers),
        .process_frames = allocate(profile->processes.count, sizeof *builder.process_frames),
        .runs = allocate(profile->frames.count, sizeof *builder.runs),
        .known = allocate(profile->stacks.nodes.count, sizeof *builder.known),
    };
    builder.frames = pack_add_table(pack, "frame", "name code offset role place source function");
    builder.codes =
        pack_add_table(pack, "code", "name module tier kind unnamed managed size loaded function");
    page_functions_init(&builder.functions, pack, profile);
    pack_add_row(builder.frames, 0, 0, 0, ROLE_MARKER);
    vector_push(&builder.fates, FATE_HIDDEN);
    pack_add_row(builder.codes, 0);
    vector_push(&stacks->codes, (struct page_code){0});
    builder.truncated = add_marker(&builder, TRUNCATED_NAME);
    tree_init(&builder.tree);
    add_samples(&builder, view->thread_is_chosen);
    vector_sort(&stacks->sites, compare_first_word);

    tree_free(&builder.tree);
    page_functions_free(&builder.functions);
    vector_free(&builder.fates);
    vector_free(&builder.path);
    free(builder.strings);
    free(builder.code_numbers);
    free(builder.process_frames);
    free(builder.runs);
    free(builder.known);
}

void page_stacks_free(struct page_stacks *stacks)
{
    free(stacks->leaves);
    free(stacks->logical_leaves);
    vector_free(&stacks->codes);
    vector_free(&stacks->sites);
}
