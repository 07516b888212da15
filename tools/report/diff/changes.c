#include "tools/report/diff/changes.h"

#include <math.h>

/* Returns a tally for each name, for the caller to free. */
static struct tally *tally_names(const struct comparison *comparison, const struct tally *own,
                                 size_t count, bool is_total)
{
    const struct tree_node *nodes = comparison->tree.nodes.items;
    struct tally *tallies = allocate(strings_count(&comparison->names), sizeof *tallies);
    uint32_t *counted_for = allocate(strings_count(&comparison->names), sizeof *counted_for);
    for (uint32_t leaf = 1; leaf < count; leaf++) {
        for (uint32_t node = own[leaf].weight > 0 ? leaf : 0; node;
             node = is_total ? nodes[node].parent : 0) {
            uint32_t name = nodes[node].label;
            if (counted_for[name] == leaf)
                continue;
            counted_for[name] = leaf;
            tallies[name].weight += own[leaf].weight;
            tallies[name].squares += own[leaf].squares;
        }
    }
    free(counted_for);
    return tallies;
}

/* For each name, the variance of the difference of its shares, going by how they vary among the
 * runs of one side. The caller frees them. */
static double *vary_among_runs(const struct comparison *comparison, const struct changes *changes,
                               bool is_total)
{
    const struct side *sides = comparison->sides;
    double *variances = allocate(changes->list.count, sizeof *variances);
    double counts[] = {(double)sides[BEFORE].count, (double)sides[AFTER].count};
    each_run (run, comparison) {
        if (sides[run_side].count == 1)
            continue;
        double factor = (1 / counts[0] + 1 / counts[1]) / (counts[0] + counts[1] - 2);
        struct tally *tallies = tally_names(comparison, run->own.items, run->own.count, is_total);
        vector_each (change, &changes->list) {
            double mean = change_share(comparison, change, run_side) / 100;
            variances[change->name] +=
                factor * pow(tallies[change->name].weight / run->whole.weight - mean, 2);
        }
        free(tallies);
    }
    return variances;
}

/* What each unit of some samples' weight adds to its variance on one side. It is estimated from
 * both, since a short one may have none of these samples. */
static double grain(const struct comparison *comparison, const struct tally *tallies, int side)
{
    double weight = tallies[BEFORE].weight + tallies[AFTER].weight;
    double squares = tallies[BEFORE].squares / comparison->sides[BEFORE].coarseness +
                     tallies[AFTER].squares / comparison->sides[AFTER].coarseness;
    return weight > 0 && squares > 0 ? comparison->sides[side].coarseness * squares / weight : 0;
}

struct variances {
    double of_shares;
    double of_amounts; /* as parts of the earlier whole */
};

/* Samples are taken as independent, and the variance is what it would be if nothing had changed.
 * For equal weights, the test of shares is the usual one of two proportions. */
static struct variances vary_by_sampling(const struct comparison *comparison,
                                         const struct tally *parts)
{
    const struct tally wholes[] = {comparison->sides[BEFORE].whole, comparison->sides[AFTER].whole};
    struct tally rests[SIDE_COUNT];
    for (int i = 0; i < SIDE_COUNT; i++)
        rests[i] = (struct tally){wholes[i].weight - parts[i].weight,
                                  wholes[i].squares - parts[i].squares};
    double sum = parts[BEFORE].weight + parts[AFTER].weight;
    double share = sum / (wholes[BEFORE].weight + wholes[AFTER].weight);
    struct variances variances = {0};
    for (int i = 0; i < SIDE_COUNT; i++) {
        double own = grain(comparison, parts, i);
        double mixed = (1 - share) * own + share * grain(comparison, rests, i);
        variances.of_amounts += sum / 2 * own / pow(wholes[BEFORE].weight, 2);
        variances.of_shares += fmax(share * (1 - share), 0) * mixed / wholes[i].weight;
    }
    return variances;
}

static int larger_side(const struct comparison *comparison)
{
    return whole_growth(comparison) > 0 ? AFTER : BEFORE;
}

/* A side that barely waited has too few waits to tell any share, and could pass for a short piece
 * of the other. It is no such piece if the stacks that it has did not grow in step with the whole.
 * Returns how many times its weight those have on the larger side, or 0 if they are most of it. */
static double find_shared_ratio(const struct comparison *comparison)
{
    const struct side *larger = &comparison->sides[larger_side(comparison)];
    const struct side *smaller = &comparison->sides[!larger_side(comparison)];
    if (comparison_view(comparison) == VIEW_CPU || strcmp(comparison->unit, "microseconds") != 0)
        return 0;
    double shared = 0;
    for (size_t node = 0; node < smaller->own.count; node++)
        shared += smaller->own.items[node].weight > 0 ? larger->own.items[node].weight : 0;
    shared = fmax(shared, smaller->whole.weight);
    return shared < larger->whole.weight / 2 ? shared / smaller->whole.weight : 0;
}

/* By how many standard deviations some waits outgrew those that both sides have; or 0. */
static double outgrowth(const struct comparison *comparison, const struct tally *tallies,
                        double shift)
{
    int larger = larger_side(comparison);
    double ratio = comparison->shared_ratio;
    double excess = tallies[larger].weight - ratio * tallies[!larger].weight;
    if (ratio == 0 || excess <= 0 || (shift > 0) != (larger == AFTER))
        return 0;
    return excess / sqrt(ratio * (tallies[BEFORE].squares + tallies[AFTER].squares));
}

/* tools/report/html/viewer/judgement.js repeats this for each stack. */
static void judge(const struct comparison *comparison, struct change *change, double among_runs)
{
    const double least = 1e-9;
    struct variances variances = vary_by_sampling(comparison, change->tallies);
    change->scatter = variances.of_shares > least ? fmax(among_runs / variances.of_shares, 1) : 1;
    double limit = comparison->limit * sqrt(change->scatter);
    double earlier = change_share(comparison, change, BEFORE) / 100;
    double shift = change_share(comparison, change, AFTER) / 100 - earlier;
    double growth = (change->tallies[AFTER].weight - change->tallies[BEFORE].weight) /
                    comparison->sides[BEFORE].whole.weight;
    double margin = fmax(limit * sqrt(variances.of_shares), least);
    /* When one method gets faster, the share of every other rises. Such a method weighs nearer to
     * what it did than to what would have kept its share. */
    bool is_displaced = fabs(growth) < fabs(whole_growth(comparison)) * earlier / 2;
    if (comparison->absolute) {
        /* A machine of another speed changes amounts, but leaves shares alone. */
        bool may_be_speed = fabs(shift) <= margin || is_displaced || shift * growth < 0;
        double drift = may_be_speed ? comparison->whole_margin * earlier : 0;
        margin = fmax(hypot(limit * sqrt(variances.of_amounts), drift), least);
    } else {
        double deviations = outgrowth(comparison, change->tallies, shift);
        if (deviations > 0)
            margin = fmax(fmin(margin, fabs(shift) * limit / deviations), least);
    }
    change->size = 100 * (comparison->absolute ? growth : shift);
    change->margin = 100 * margin;
    change->verdict = fabs(change->size) <= change->margin    ? VERDICT_NOISE
                      : is_displaced && !comparison->absolute ? VERDICT_DISPLACED
                                                              : VERDICT_CHANGED;
}

/* Among many methods some are far off by chance, so the limit rises with their number: a run
 * compared with its like then shows a false change about once in a hundred times. */
static double choose_limit(const struct comparison *comparison)
{
    const double least_limit = 3;
    const double false_alarms = 0.05;
    size_t tested = 1;
    vector_each (change, &listed_changes(comparison)->list) {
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
    return fabs(fabs(a->size) - fabs(b->size)) > 1e-9 ? COMPARE(fabs(b->size), fabs(a->size))
           : a->verdict != b->verdict                 ? COMPARE(a->verdict, b->verdict)
           : a->size != b->size                       ? COMPARE(b->size, a->size)
                                                      : COMPARE(a->name, b->name);
}

static void tally_changes(struct comparison *comparison, struct changes *changes, bool is_total)
{
    for (uint32_t name = 0; name < strings_count(&comparison->names); name++)
        vector_push(&changes->list, (struct change){.name = name, .is_total = is_total});
    for (int i = 0; i < SIDE_COUNT; i++) {
        const struct side *side = &comparison->sides[i];
        struct tally *tallies = tally_names(comparison, side->own.items, side->own.count, is_total);
        vector_each (change, &changes->list) {
            change->tallies[i] = tallies[change->name];
            change->is_on_stacks[i] =
                comparison->totals.list.items[change->name].tallies[i].weight > 0;
        }
        free(tallies);
    }
}

static void judge_changes(const struct comparison *comparison, struct changes *changes,
                          bool is_total)
{
    double *among_runs = vary_among_runs(comparison, changes, is_total);
    uint32_t truncated = strings_find(&comparison->names, TRUNCATED_NAME);
    size_t kept = 0;
    vector_each (change, &changes->list) {
        judge(comparison, change, among_runs[change->name]);
        bool was_seen = change->tallies[BEFORE].weight + change->tallies[AFTER].weight > 0;
        if (was_seen && change->name != truncated)
            changes->list.items[kept++] = *change;
    }
    changes->list.count = kept;
    vector_sort(&changes->list, compare_changes);
    free(among_runs);
}

void find_changes(struct comparison *comparison)
{
    tally_changes(comparison, &comparison->totals, true);
    tally_changes(comparison, &comparison->own, false);
    const struct change *totals = comparison->totals.list.items;
    for (int i = 0; i < SIDE_COUNT; i++) {
        struct side *side = &comparison->sides[i];
        side->truncated =
            totals[strings_find(&comparison->names, TRUNCATED_NAME)].tallies[i].weight;
        side->unsampled =
            totals[strings_find(&comparison->names, UNSAMPLED_NAME)].tallies[i].weight;
    }
    comparison->shared_ratio = find_shared_ratio(comparison);
    comparison->limit = choose_limit(comparison);
    judge_changes(comparison, &comparison->totals, true);
    judge_changes(comparison, &comparison->own, false);
}
