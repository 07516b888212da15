#include "tools/report/diff/comparison.h"

#include "tools/base/message.h"
#include "tools/report/diff/lasting_name.h"

#include <math.h>

static const struct profile_event *event_of(const struct run *run)
{
    return &run->view->profile->events.items[run->view->event];
}

static const char *event_name(const struct run *run)
{
    return profile_string(run->view->profile, event_of(run)->name);
}

struct matched_name {
    uint32_t number;
    bool is_module; /* it stands for all of a module's unnamed functions */
};

static struct matched_name match_name(struct comparison *comparison, const char *name)
{
    char *plain = lasting_name(name);
    struct matched_name matched = {strings_intern(&comparison->names, plain),
                                   name[0] == '[' && strstr(name, "+0x")};
    free(plain);
    return matched;
}

/* Processes are left out, since a new build may well have a new name. */
static void add_run(struct comparison *comparison, struct run *run)
{
    const struct view *view = run->view;
    const struct tree_node *nodes = view->tree.nodes.items;
    struct matched_name *names = allocate(strings_count(&view->names), sizeof *names);
    uint32_t *node_for = allocate(view->tree.nodes.count, sizeof *node_for);
    VECTOR(uint32_t) path = {0};
    for (size_t i = 0; i < view->profile->samples.count; i++) {
        uint32_t leaf = view->node_of_sample[i];
        if (!leaf)
            continue;
        path.count = 0;
        for (uint32_t node = leaf; !node_for[leaf] && view_is_frame(view, node);
             node = nodes[node].parent) {
            struct matched_name *name = &names[nodes[node].label];
            if (!name->number)
                *name = match_name(comparison, strings_at(&view->names, nodes[node].label));
            if (!name->is_module || !path.count || path.items[path.count - 1] != name->number)
                vector_push(&path, name->number);
        }
        path.count = uneven_inlining_fold(&comparison->uneven, path.items, path.count);
        if (path.count)
            node_for[leaf] = tree_add_path(&comparison->tree, path.items, path.count);
        while (run->own.count < comparison->tree.nodes.count)
            vector_push(&run->own, (struct tally){0});
        const struct profile_sample *sample = &view->profile->samples.items[i];
        double weight = (double)profile_weight(view->profile, sample);
        /* One record may count many exceptions, but each happened by itself. */
        double squares = view_kind(view) == VIEW_EXCEPTIONS ? weight : weight * weight;
        run->own.items[node_for[leaf]].weight += weight;
        run->own.items[node_for[leaf]].squares += squares;
        run->whole.weight += weight * run->scale;
        run->whole.squares += squares * run->scale * run->scale;
        run->samples++;
    }
    vector_free(&path);
    free(node_for);
    free(names);
}

static void tally_methods(struct comparison *comparison, int index)
{
    const struct run *run = &comparison->runs[index];
    const struct tree_node *nodes = comparison->tree.nodes.items;
    uint32_t *counted_for = allocate(comparison->changes.count, sizeof *counted_for);
    for (uint32_t leaf = 1; leaf < run->own.count; leaf++) {
        struct tally own = run->own.items[leaf];
        for (uint32_t node = own.weight > 0 ? leaf : 0; node; node = nodes[node].parent) {
            uint32_t name = nodes[node].label;
            comparison->changes.items[name].is_on_stacks[index] = true;
            if (counted_for[name] == leaf || (node != leaf && !comparison->by_total))
                continue;
            counted_for[name] = leaf;
            struct tally *sum = &comparison->changes.items[name].tallies[index];
            sum->weight += own.weight * run->scale;
            sum->squares += own.squares * run->scale * run->scale;
        }
    }
    free(counted_for);
}

/* What each unit of some samples' weight adds to its variance in one run. It is estimated from both
 * runs, since a short one may have none of these samples. */
static double grain(const struct comparison *comparison, const struct tally *tallies, int run)
{
    double weight = tallies[BEFORE].weight + tallies[AFTER].weight;
    double squares = tallies[BEFORE].squares / comparison->runs[BEFORE].coarseness +
                     tallies[AFTER].squares / comparison->runs[AFTER].coarseness;
    return weight > 0 && squares > 0 ? comparison->runs[run].coarseness * squares / weight : 0;
}

/* Samples are taken as independent, and the variance is what it would be if nothing had changed.
 * For equal weights, the test of shares is the usual one of two proportions.
 * tools/report/html/viewer/diff-page.js repeats this for each stack. */
static void judge(const struct comparison *comparison, struct change *change)
{
    const struct tally *parts = change->tallies;
    const struct tally wholes[] = {comparison->runs[BEFORE].whole, comparison->runs[AFTER].whole};
    struct tally rests[RUN_COUNT];
    for (int i = 0; i < RUN_COUNT; i++)
        rests[i] = (struct tally){wholes[i].weight - parts[i].weight,
                                  wholes[i].squares - parts[i].squares};
    double sum = parts[BEFORE].weight + parts[AFTER].weight;
    double share = sum / (wholes[BEFORE].weight + wholes[AFTER].weight);
    double variance = 0;
    for (int i = 0; i < RUN_COUNT; i++) {
        double own = grain(comparison, parts, i);
        double mixed = (1 - share) * own + share * grain(comparison, rests, i);
        variance += comparison->absolute ? sum / 2 * own / pow(wholes[BEFORE].weight, 2)
                                         : fmax(share * (1 - share), 0) * mixed / wholes[i].weight;
    }
    double shift = parts[AFTER].weight / wholes[comparison->absolute ? BEFORE : AFTER].weight -
                   parts[BEFORE].weight / wholes[BEFORE].weight;
    /* When one method gets faster, the share of every other rises. Such a method weighs nearer to
     * what it did than to what would have kept its share. */
    double growth = parts[AFTER].weight - parts[BEFORE].weight;
    double whole_growth = wholes[AFTER].weight / wholes[BEFORE].weight - 1;
    bool is_displaced =
        !comparison->absolute && fabs(growth) < fabs(whole_growth) * parts[BEFORE].weight / 2;
    change->points = 100 * shift;
    change->margin = 100 * fmax(comparison->limit * sqrt(variance), 1e-9);
    change->verdict = fabs(change->points) <= change->margin ? VERDICT_NOISE
                      : is_displaced                         ? VERDICT_DISPLACED
                                                             : VERDICT_CHANGED;
}

/* Among many methods some are far off by chance, so the limit rises with their number: a run
 * compared with its like then shows a false change about once in a hundred times. */
static double choose_limit(const struct comparison *comparison)
{
    const double least_limit = 3;
    const double false_alarms = 0.05;
    size_t tested = 1;
    vector_each (change, &comparison->changes) {
        double weight = change->tallies[BEFORE].weight + change->tallies[AFTER].weight;
        double squares = change->tallies[BEFORE].squares + change->tallies[AFTER].squares;
        tested += weight * weight > least_limit * least_limit * squares;
    }
    return fmax(least_limit, sqrt(2 * log((double)tested / false_alarms)));
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;
    /* A method and the one that it displaces differ only by rounding; the cause comes first. */
    return fabs(fabs(a->points) - fabs(b->points)) > 1e-9
               ? COMPARE(fabs(b->points), fabs(a->points))
           : a->verdict != b->verdict ? COMPARE(a->verdict, b->verdict)
           : a->points != b->points   ? COMPARE(b->points, a->points)
                                      : COMPARE(a->name, b->name);
}

static void find_changes(struct comparison *comparison)
{
    for (uint32_t name = 0; name < strings_count(&comparison->names); name++)
        vector_push(&comparison->changes, (struct change){.name = name});
    for (int i = 0; i < RUN_COUNT; i++)
        tally_methods(comparison, i);
    comparison->limit = choose_limit(comparison);
    uint32_t truncated = strings_find(&comparison->names, TRUNCATED_NAME);
    size_t kept = 0;
    vector_each (change, &comparison->changes) {
        judge(comparison, change);
        bool was_seen = change->tallies[BEFORE].weight + change->tallies[AFTER].weight > 0;
        if (was_seen && change->name != truncated)
            comparison->changes.items[kept++] = *change;
    }
    comparison->changes.count = kept;
    vector_sort(&comparison->changes, compare_changes);
}

/* How a run was sampled, on average. */
struct pace {
    double weight;
    double period;
    bool is_clock;
    bool is_stated;
};

static struct pace pace_of(const struct run *run)
{
    double ticks = 0;
    double periods = 0;
    vector_each (sample, &run->view->profile->samples) {
        if (!view_has_sample(run->view, sample))
            continue;
        ticks += 1 + sample->repeats;
        periods += (double)sample->period;
    }
    /* Where a recording does not state periods they are 0, or 1 in `perf script` text. */
    bool is_clock = event_is_clock(event_name(run));
    return (struct pace){(double)run->view->total / ticks, periods / ticks, is_clock,
                         periods > (is_clock ? ticks : 0)};
}

/* "cycles:u" counts what "cycles" does. */
static bool count_the_same(const char *one, const char *other)
{
    size_t length = strcspn(one, ":");
    return strcmp(one, other) == 0 ||
           (length == strcspn(other, ":") && strncmp(one, other, length) == 0 &&
            (!one[length] || !other[length]));
}

/* The runs need not have been sampled alike: what counts is the time or the number of events that
 * their samples stand for. Returns false if they have no such unit in common. */
static bool choose_sampled_unit(struct comparison *comparison)
{
    struct run *runs = comparison->runs;
    const struct pace paces[] = {pace_of(&runs[BEFORE]), pace_of(&runs[AFTER])};
    bool are_clocks = paces[BEFORE].is_clock && paces[AFTER].is_clock;
    bool are_alike =
        are_clocks || count_the_same(event_name(&runs[BEFORE]), event_name(&runs[AFTER]));
    bool have_rates = event_of(&runs[BEFORE])->frequency && event_of(&runs[AFTER])->frequency;
    bool differ = paces[BEFORE].period != paces[AFTER].period ||
                  event_of(&runs[BEFORE])->periods_vary || event_of(&runs[AFTER])->periods_vary;
    bool by_periods =
        are_alike && paces[BEFORE].is_stated && paces[AFTER].is_stated && (differ || have_rates);
    comparison->unit = by_periods && !are_clocks  ? "events"
                       : by_periods || have_rates ? "microseconds"
                                                  : "samples";
    for (int i = 0; i < RUN_COUNT; i++) {
        runs[i].coarseness = by_periods   ? paces[i].period / (are_clocks ? 1000 : 1)
                             : have_rates ? 1e6 / event_of(&runs[i])->frequency
                                          : 1;
        runs[i].scale = runs[i].coarseness / paces[i].weight;
    }
    return are_alike;
}

static void choose_unit(struct comparison *comparison)
{
    struct run *runs = comparison->runs;
    enum profile_view view = view_kind(runs[BEFORE].view);
    comparison->unit = profile_views[view].unit;
    for (int i = 0; i < RUN_COUNT; i++)
        runs[i].scale = runs[i].coarseness = 1;
    if (view == VIEW_CPU && !choose_sampled_unit(comparison))
        warn("%s has samples of '%s' and %s of '%s'; choose one with --event", runs[BEFORE].name,
             event_name(&runs[BEFORE]), runs[AFTER].name, event_name(&runs[AFTER]));
}

bool compare_runs(struct comparison *comparison, struct error *error)
{
    tree_init(&comparison->tree);
    for (const struct run *run = comparison->runs; run < comparison->runs + RUN_COUNT; run++) {
        if (!run->view->total)
            return error_set(
                error,
                "%s has no samples in its %s view, so there is nothing to compare; record "
                "for longer",
                run->name, profile_views[view_kind(run->view)].name);
    }
    choose_unit(comparison);
    const struct view *const views[] = {comparison->runs[BEFORE].view,
                                        comparison->runs[AFTER].view};
    uneven_inlining_find(&comparison->uneven, views, &comparison->names);
    for (int i = 0; i < RUN_COUNT; i++)
        add_run(comparison, &comparison->runs[i]);
    find_changes(comparison);
    return true;
}

bool wholes_differ(const struct comparison *comparison)
{
    struct tally before = comparison->runs[BEFORE].whole;
    struct tally after = comparison->runs[AFTER].whole;
    return fabs(after.weight - before.weight) >
           comparison->limit * sqrt(before.squares + after.squares);
}

void comparison_free(struct comparison *comparison)
{
    for (int i = 0; i < RUN_COUNT; i++)
        vector_free(&comparison->runs[i].own);
    uneven_inlining_free(&comparison->uneven);
    tree_free(&comparison->tree);
    strings_free(&comparison->names);
    vector_free(&comparison->changes);
}
