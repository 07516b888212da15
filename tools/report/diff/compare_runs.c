#include "tools/report/diff/compare_runs.h"

#include "tools/formats/name_parts.h"
#include "tools/report/diff/changes.h"
#include "tools/report/diff/common_ground.h"
#include "tools/report/diff/lasting_name.h"
#include "tools/report/diff/pooling.h"

struct matched_name {
    uint32_t number;
    bool is_module; /* it stands for all of a module's unnamed functions */
    bool is_hidden;
};

struct adder {
    struct comparison *comparison;
    const struct view *view;
    struct matched_name *names; /* for each of the view's */
    uint32_t *node_for;         /* each of the view's leaves */
    uint64_t *last_time;        /* of a sample in each thread */
    VECTOR(uint32_t) path;
};

static struct matched_name match_name(struct comparison *comparison, const char *name)
{
    char *plain = lasting_name(name);
    struct matched_name matched = {
        strings_intern(&comparison->names, plain), name[0] == '[' && strstr(name, "+0x"),
        comparison->kernel != KERNEL_KEPT &&
            (ends_with(name, "_[k]") || strcmp(name, KERNEL_GROUP) == 0)};
    free(plain);
    return matched;
}

/* Processes are left out, since a new build may well have a new name. */
static uint32_t add_stack(struct adder *adder, uint32_t leaf)
{
    struct comparison *comparison = adder->comparison;
    const struct tree_node *nodes = adder->view->tree.nodes.items;
    adder->path.count = 0;
    uint32_t last = 0;
    for (uint32_t node = leaf; view_is_frame(adder->view, node); node = nodes[node].parent) {
        struct matched_name *name = &adder->names[nodes[node].label];
        if (!name->number)
            *name = match_name(comparison, strings_at(&adder->view->names, nodes[node].label));
        if (!name->is_hidden && (!name->is_module || last != name->number))
            vector_push(&adder->path, last = name->number);
    }
    size_t count = uneven_inlining_fold(&comparison->uneven, adder->path.items, adder->path.count);
    return count ? tree_add_path(&comparison->tree, adder->path.items, count) : 0;
}

/* One record may count many exceptions or many samples, but each came by itself. */
static double square_of(const struct run *run, const struct profile_sample *sample, double weight)
{
    if (view_kind(run->view) == VIEW_EXCEPTIONS)
        return weight;
    return weight * weight / (run_event(run)->flags & EVENT_IS_SUMMED ? 1 + sample->repeats : 1);
}

/* A clock does not tick by chance: the length of a stretch in which a thread keeps running is known
 * to within one sample. */
static bool continues_stretch(struct adder *adder, const struct run *run,
                              const struct profile_sample *sample)
{
    uint64_t *last = &adder->last_time[sample->thread];
    bool continues = sample->time > *last && sample->time - *last < sample->period / 2 * 3;
    *last = sample->time;
    return continues && event_is_clock(profile_string(run->view->profile, run_event(run)->name));
}

static void add_sample(struct adder *adder, struct side *side, struct run *run,
                       const struct profile_sample *sample, uint32_t node)
{
    double weight = (double)profile_weight(run->view->profile, sample);
    double square = square_of(run, sample, weight) * run->scale * run->scale;
    while (run->own.count <= node)
        vector_push(&run->own, (struct tally){0});
    run->own.items[node].weight += weight * run->scale;
    run->own.items[node].squares += square;
    run->whole.weight += weight * run->scale;
    run->whole.squares += square;
    run->whole_variance += continues_stretch(adder, run, sample) ? 0 : square;
    side->samples += run_event(run)->flags & EVENT_IS_SUMMED ? 1U + sample->repeats : 1;
}

static void add_run(struct comparison *comparison, struct side *side, struct run *run)
{
    const struct view *view = run->view;
    struct adder adder = {
        .comparison = comparison,
        .view = view,
        .names = allocate(strings_count(&view->names), sizeof *adder.names),
        .node_for = allocate(view->tree.nodes.count, sizeof *adder.node_for),
        .last_time = allocate(view->profile->threads.count, sizeof *adder.last_time),
    };
    vector_each (sample, &view->profile->samples) {
        uint32_t leaf = view->node_of_sample[sample - view->profile->samples.items];
        bool is_left_out = comparison->kernel == KERNEL_LEFT_OUT && view_kind(view) == VIEW_CPU &&
                           (sample->kind == CODE_KERNEL || sample->kind == CODE_UNSAMPLED);
        if (!leaf || is_left_out)
            continue;
        if (!adder.node_for[leaf])
            adder.node_for[leaf] = add_stack(&adder, leaf);
        add_sample(&adder, side, run, sample, adder.node_for[leaf]);
    }
    vector_free(&adder.path);
    free(adder.last_time);
    free(adder.node_for);
    free(adder.names);
}

static bool explain_emptiness(const struct run *run, const char *where, struct error *error)
{
    return error_set(error,
                     "%s has no samples in its %s view%s, so there is nothing to compare; record "
                     "for longer",
                     run->name, profile_views[view_kind(run->view)].name, where);
}

bool compare_runs(struct comparison *comparison, struct error *error)
{
    tree_init(&comparison->tree);
    VECTOR(const struct view *) views = {0};
    each_run (run, comparison) {
        if (!run->view->total)
            return explain_emptiness(run, "", error);
    }
    find_common_ground(comparison);
    each_run (run, comparison)
        vector_push(&views, run->view);
    uneven_inlining_find(&comparison->uneven, views.items, views.count,
                         comparison->sides[BEFORE].count, &comparison->names);
    vector_free(&views);
    each_run (run, comparison) {
        add_run(comparison, &comparison->sides[run_side], run);
        if (!(run->whole.weight > 0))
            return explain_emptiness(run, " outside the kernel", error);
    }
    pool_runs(comparison);
    find_changes(comparison);
    return true;
}

void comparison_free(struct comparison *comparison)
{
    each_run (run, comparison)
        vector_free(&run->own);
    for (int i = 0; i < SIDE_COUNT; i++)
        vector_free(&comparison->sides[i].own);
    uneven_inlining_free(&comparison->uneven);
    tree_free(&comparison->tree);
    strings_free(&comparison->names);
    vector_free(&comparison->own.list);
    vector_free(&comparison->totals.list);
}
