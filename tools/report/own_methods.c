#include "tools/report/own_methods.h"

#include "tools/formats/name_parts.h"
#include "tools/formats/origins.h"

struct ranking {
    const struct profile *profile;
    struct own_methods methods;
    struct word_map by_name;      /* one more than the index */
    struct word_map line_weights; /* by name and line */
};

uint64_t *weigh_stacks(const struct view *view, uint16_t event)
{
    const struct profile *profile = view->profile;
    uint64_t *weights = allocate(profile->stacks.nodes.count, sizeof *weights);
    vector_each (sample, &profile->samples) {
        if (sample->event == event && view->thread_is_chosen[sample->thread])
            weights[sample->stack] += profile_weight(profile, sample);
    }
    return weights;
}

/* False if none of the frame's functions is own. Of native code, only the outermost is shown. */
static bool find_own_position(const struct profile *profile, const struct profile_frame *frame,
                              uint32_t *position)
{
    bool shows_inlined = always_shows_inlined(&profile->codes.items[frame->code]);
    for (*position = frame->position;; *position = profile->positions.items[*position].caller) {
        bool is_outermost = !profile->positions.items[*position].caller;
        if ((shows_inlined || is_outermost) &&
            origin_of(profile, frame->code, *position) == ORIGIN_OWN)
            return true;
        if (is_outermost)
            return false;
    }
}

static void charge(struct ranking *ranking, uint32_t code, uint32_t position, uint64_t weight)
{
    uint32_t name = shown_function(ranking->profile, code, position).name;
    size_t number = word_map_get(&ranking->by_name, name);
    if (!number || !ranking->methods.heaviest_first.items) {
        vector_push(&ranking->methods.heaviest_first, (struct own_method){.name = name});
        number = ranking->methods.heaviest_first.count;
        word_map_put(&ranking->by_name, name, number);
    }
    struct own_method *method = &ranking->methods.heaviest_first.items[number - 1];
    method->weight += weight;
    ranking->methods.total += weight;
    uint32_t line = ranking->profile->positions.items[position].line;
    if (!line)
        return;
    uint64_t sum = word_map_get(&ranking->line_weights, word_of_pair(name, line)) + weight;
    word_map_put(&ranking->line_weights, word_of_pair(name, line), sum);
    if (sum > method->line_weight) {
        method->line_weight = sum;
        method->position = position;
    }
}

static int compare_methods(const void *left, const void *right)
{
    const struct own_method *a = left;
    const struct own_method *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->name, b->name);
}

struct own_methods rank_own_methods(const struct profile *profile, uint64_t *weights)
{
    const struct profile_frame *frames = profile->frames.items;
    bool *is_own = allocate(profile->frames.count, sizeof *is_own);
    uint32_t *positions = allocate(profile->frames.count, sizeof *positions);
    uint64_t *by_frame = allocate(profile->frames.count, sizeof *by_frame);
    for (size_t i = 1; i < profile->frames.count; i++)
        is_own[i] = find_own_position(profile, &frames[i], &positions[i]);
    for (size_t number = profile->stacks.nodes.count; number-- > 1;) {
        struct tree_node node = profile->stacks.nodes.items[number];
        if (weights[number])
            *(is_own[node.label] ? &by_frame[node.label] : &weights[node.parent]) +=
                weights[number];
    }
    struct ranking ranking = {.profile = profile};
    for (size_t i = 1; i < profile->frames.count; i++) {
        if (by_frame[i])
            charge(&ranking, frames[i].code, positions[i], by_frame[i]);
    }
    vector_sort(&ranking.methods.heaviest_first, compare_methods);
    word_map_free(&ranking.by_name);
    word_map_free(&ranking.line_weights);
    free(by_frame);
    free(positions);
    free(is_own);
    free(weights);
    return ranking.methods;
}

void add_own_place(struct text *text, const struct profile *profile,
                   const struct own_method *method)
{
    add_source_place(text, profile, &profile->positions.items[method->position], NO_IL_OFFSET);
}
