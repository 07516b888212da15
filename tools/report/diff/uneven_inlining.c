#include "tools/report/diff/uneven_inlining.h"

#include "tools/report/diff/lasting_name.h"
#include "tools/report/inlining.h"

/* The weights in one side's runs, by the pair of a caller and a method. */
struct pairs {
    struct word_map called;
    struct word_map placed;   /* inlined, as a frame */
    struct word_map rough;    /* the part of that which goes by statements of IL */
    struct word_map unplaced; /* inlined somewhere: all that the caller itself weighs */
};

struct survey {
    const struct profile *profile;
    struct strings *names;
    uint32_t *name_of_string;
    uint64_t *total; /* for each node of the stacks */
    struct pairs *pairs;
};

static uint32_t name_of(struct survey *survey, uint32_t string)
{
    if (!survey->name_of_string[string]) {
        char *plain = lasting_name(profile_string(survey->profile, string));
        survey->name_of_string[string] = strings_intern(survey->names, plain);
        free(plain);
    }
    return survey->name_of_string[string];
}

static const struct profile_frame *frame_of(const struct profile *profile, size_t node)
{
    return &profile->frames.items[profile->stacks.nodes.items[node].label];
}

static uint32_t name_of_node(struct survey *survey, size_t node)
{
    const struct profile *profile = survey->profile;
    return name_of(survey, profile->codes.items[frame_of(profile, node)->code].name);
}

static void add(struct word_map *map, uint64_t pair, uint64_t weight)
{
    word_map_put(map, pair, word_map_get(map, pair) + weight);
}

static void survey_node(struct survey *survey, size_t node)
{
    const struct profile *profile = survey->profile;
    const struct profile_frame *frame = frame_of(profile, node);
    uint32_t parent = profile->stacks.nodes.items[node].parent;
    uint64_t weight = survey->total[node];
    if (!weight || !always_shows_inlined(&profile->codes.items[frame->code]))
        return;
    uint32_t name = name_of_node(survey, node);
    if (parent)
        add(&survey->pairs->called, word_of_pair(name_of_node(survey, parent), name), weight);
    for (const struct profile_position *position = &profile->positions.items[frame->position];
         position->caller; position = &profile->positions.items[position->caller]) {
        uint64_t pair = word_of_pair(name, name_of(survey, position->function));
        add(&survey->pairs->placed, pair, weight);
        if (frame->il_offset != NO_IL_OFFSET)
            add(&survey->pairs->rough, pair, weight);
    }
}

static void survey_code(struct survey *survey, const struct profile_code *code, uint64_t weight)
{
    for (uint32_t i = 0; weight && i < code->mark_count; i++) {
        uint32_t function = inlining_unplaced(survey->profile, code, i);
        if (function)
            add(&survey->pairs->unplaced,
                word_of_pair(name_of(survey, code->name), name_of(survey, function)), weight);
    }
}

static void survey_run(struct survey *survey, const struct view *view, struct strings *names,
                       struct pairs *pairs)
{
    const struct profile *profile = view->profile;
    *survey = (struct survey){
        .profile = profile,
        .names = names,
        .pairs = pairs,
        .name_of_string = allocate(strings_count(&profile->strings), sizeof(uint32_t)),
        .total = allocate(profile->stacks.nodes.count, sizeof(uint64_t)),
    };
    uint64_t *of_code = allocate(profile->codes.count, sizeof *of_code);
    vector_each (sample, &profile->samples) {
        if (view->node_of_sample[sample - profile->samples.items])
            survey->total[sample->stack] += profile_weight(profile, sample);
    }
    for (size_t node = profile->stacks.nodes.count; node-- > 1;) {
        survey->total[profile->stacks.nodes.items[node].parent] += survey->total[node];
        of_code[frame_of(profile, node)->code] += survey->total[node];
        survey_node(survey, node);
    }
    for (size_t code = 1; code < profile->codes.count; code++)
        survey_code(survey, &profile->codes.items[code], of_code[code]);
    free(of_code);
}

static bool is_roughly_inlined(const struct pairs *pairs, uint64_t pair)
{
    return word_map_get(&pairs->rough, pair) + word_map_get(&pairs->unplaced, pair) >
           word_map_get(&pairs->called, pair);
}

/* What a called method calls may have been inlined along with it. */
static void add_called(struct survey *own, const struct pairs *other, struct word_map *pairs)
{
    const struct profile *profile = own->profile;
    uint32_t *hosts = allocate(profile->stacks.nodes.count, sizeof *hosts);
    for (size_t node = 1; node < profile->stacks.nodes.count; node++) {
        uint32_t host = hosts[profile->stacks.nodes.items[node].parent];
        uint32_t name = name_of_node(own, node);
        uint64_t pair = word_of_pair(host, name);
        bool is_uneven = own->total[node] && is_roughly_inlined(other, pair) &&
                         !is_roughly_inlined(own->pairs, pair);
        if (is_uneven)
            word_map_put(pairs, pair, true);
        hosts[node] = is_uneven ? host : name;
    }
    free(hosts);
}

static void add_placed(const struct pairs *own, const struct pairs *other,
                       struct uneven_inlining *uneven)
{
    for (size_t i = 0; i < own->rough.capacity; i++) {
        struct word_entry entry = own->rough.slots[i];
        bool is_hidden = !other->placed.count || word_map_get(&other->unplaced, entry.key) >
                                                     word_map_get(&other->placed, entry.key);
        if (entry.value)
            word_map_put(&uneven->inlined, entry.key, true);
        if (entry.value && is_hidden)
            word_map_put(&uneven->pairs, entry.key, true);
    }
}

void uneven_inlining_find(struct uneven_inlining *uneven, const struct view *const *views,
                          size_t count, size_t earlier, struct strings *names)
{
    struct pairs sides[2] = {0};
    struct survey *surveys = allocate(count, sizeof *surveys);
    for (size_t i = 0; i < count; i++)
        survey_run(&surveys[i], views[i], names, &sides[i >= earlier]);
    for (size_t i = 0; i < count; i++) {
        add_called(&surveys[i], &sides[i < earlier], &uneven->pairs);
        free(surveys[i].name_of_string);
        free(surveys[i].total);
    }
    free(surveys);
    for (int i = 0; i < 2; i++)
        add_placed(&sides[i], &sides[!i], uneven);
    for (struct pairs *side = sides; side < sides + 2; side++) {
        word_map_free(&side->called);
        word_map_free(&side->placed);
        word_map_free(&side->rough);
        word_map_free(&side->unplaced);
    }
}

/* How far up the stack the caller is that its first method is to be part of; or 0. */
static size_t distance_to_caller(const struct uneven_inlining *uneven, const uint32_t *path,
                                 size_t count)
{
    const size_t deepest_inlining = 20; /* of .NET */
    for (size_t far = 1; far < count && far <= deepest_inlining; far++) {
        bool is_caller = word_map_get(&uneven->pairs, word_of_pair(path[far], path[0]));
        for (size_t between = 1; is_caller && between < far; between++) {
            uint64_t pair = word_of_pair(path[far], path[between]);
            is_caller = word_map_get(&uneven->inlined, pair) || word_map_get(&uneven->pairs, pair);
        }
        if (is_caller)
            return far;
    }
    return 0;
}

size_t uneven_inlining_fold(struct uneven_inlining *uneven, uint32_t *path, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count;) {
        size_t distance = uneven->pairs.count ? distance_to_caller(uneven, path + i, count - i) : 0;
        if (distance)
            word_map_put(&uneven->folded, path[i], true);
        else
            path[kept++] = path[i];
        i += LARGER(distance, 1);
    }
    return kept;
}

void uneven_inlining_free(struct uneven_inlining *uneven)
{
    word_map_free(&uneven->pairs);
    word_map_free(&uneven->inlined);
    word_map_free(&uneven->folded);
}
