#include "tools/report/diff/pooling.h"

#include <math.h>

static const double deviations = 3;

/* Even an idle machine does not run a program twice at one speed. */
static const double least_drift = 0.05;

/* Of the wholes of a side's runs. */
struct spread {
    double least, most;
    double runner_up; /* the middle one, or of many the third */
    double mean, variance;
};

static int compare_wholes(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

static struct spread spread_of(const struct side *side)
{
    double *wholes = allocate(side->count, sizeof *wholes);
    for (size_t i = 0; i < side->count; i++)
        wholes[i] = side->runs[i].whole.weight;
    qsort(wholes, side->count, sizeof *wholes, compare_wholes);
    struct spread spread = {.least = wholes[0],
                            .most = wholes[side->count - 1],
                            .runner_up = wholes[SMALLER(side->count / 2, 2)]};
    for (size_t i = 0; i < side->count; i++)
        spread.mean += wholes[i] / (double)side->count;
    free(wholes);
    for (size_t i = 0; side->count > 1 && i < side->count; i++)
        spread.variance +=
            pow(side->runs[i].whole.weight - spread.mean, 2) / (double)(side->count - 1);
    return spread;
}

/* With a `fastest` whole, each run is taken as if the machine had been as fast. Returns the
 * variance that sampling gives the side's whole. */
static double pool_side(struct side *side, size_t nodes, double fastest)
{
    double count = (double)side->count;
    double variance = 0;
    while (side->own.count < nodes)
        vector_push(&side->own, (struct tally){0});
    for (const struct run *run = side->runs; run < side->runs + side->count; run++) {
        double factor = (fastest > 0 ? fastest / run->whole.weight : 1) / count;
        for (size_t node = 0; node < run->own.count; node++) {
            side->own.items[node].weight += run->own.items[node].weight * factor;
            side->own.items[node].squares += run->own.items[node].squares * factor * factor;
        }
        side->whole.weight += run->whole.weight * factor;
        side->whole.squares += run->whole.squares * factor * factor;
        side->coarseness += run->coarseness * factor / count;
        variance += run->whole_variance * factor * factor;
    }
    return fastest > 0 ? variance * count : variance;
}

/* Perhaps no run had the machine to itself. Undisturbed runs lie close together and disturbed ones
 * do not, so the distance to a runner-up tells. A single run may be as far off as any other. */
static double doubt_of_fastest(const struct side *sides, const struct spread spreads[SIDE_COUNT])
{
    double doubt = 0;
    for (int i = 0; i < SIDE_COUNT; i++)
        doubt = fmax(doubt, (sides[!i].count > 1 ? spreads[i].runner_up : spreads[i].most) -
                                spreads[i].least);
    return doubt;
}

static double doubt_of_means(const struct side *sides, const struct spread spreads[SIDE_COUNT])
{
    double variance = 0;
    for (int i = 0; i < SIDE_COUNT; i++)
        variance += spreads[sides[i].count > 1 ? i : !i].variance / (double)sides[i].count;
    return deviations * sqrt(variance);
}

void pool_runs(struct comparison *comparison)
{
    struct side *sides = comparison->sides;
    bool is_time =
        strcmp(comparison->unit, "microseconds") == 0 || strcmp(comparison->unit, "samples") == 0;
    /* Whatever else goes on in a machine only ever adds to the CPU time of fixed work. */
    comparison->goes_by_fastest =
        comparison->absolute && is_time && comparison_view(comparison) == VIEW_CPU;
    const struct spread spreads[] = {spread_of(&sides[BEFORE]), spread_of(&sides[AFTER])};
    double variance = 0;
    for (int i = 0; i < SIDE_COUNT; i++)
        variance += pool_side(&sides[i], comparison->tree.nodes.count,
                              comparison->goes_by_fastest ? spreads[i].least : 0);
    double doubt = comparison->goes_by_fastest ? doubt_of_fastest(sides, spreads)
                                               : doubt_of_means(sides, spreads);
    double fewest = (double)SMALLER(sides[BEFORE].count, sides[AFTER].count);
    comparison->whole_margin =
        fmax(fmax(deviations * sqrt(variance), doubt) / sides[BEFORE].whole.weight,
             is_time ? least_drift / sqrt(fewest) : 0);
}
