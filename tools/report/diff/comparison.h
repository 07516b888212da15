/* The runs of two sides in one tree of names, and which of their differences are more than noise.
 */
#ifndef TOOLS_REPORT_DIFF_COMPARISON_H
#define TOOLS_REPORT_DIFF_COMPARISON_H

#include "tools/base/error.h"
#include "tools/report/diff/uneven_inlining.h"
#include "tools/report/view.h"

enum {
    BEFORE,
    AFTER,
    SIDE_COUNT
};

/* Some samples. The sum of their squared weights estimates the variance of their weight. */
struct tally {
    double weight;
    double squares;
};

struct run {
    const char *name;
    const struct view *view;
    double scale;             /* from its weights to the comparison's unit */
    double coarseness;        /* how sparsely it was sampled: a mean sample, in that unit */
    VECTOR(struct tally) own; /* for each node, in that unit */
    struct tally whole;
    double whole_variance;
};

/* One or more runs of the same thing, which count as a single typical one. */
struct side {
    const char *name;
    struct run *runs;
    size_t count;
    VECTOR(struct tally) own;
    struct tally whole;
    double coarseness;
    size_t samples;
    double truncated, unsampled; /* weight that may belong to other methods than it seems to */
};

enum verdict {
    VERDICT_CHANGED,
    VERDICT_NOISE,
    VERDICT_DISPLACED, /* its share moved, but only because the rest grew or shrank */
};

struct change {
    uint32_t name;
    enum verdict verdict;
    struct tally tallies[SIDE_COUNT];
    bool is_on_stacks[SIDE_COUNT];
    bool is_total;
    double size;    /* points of each side's whole, or percent of the earlier one if absolute */
    double margin;  /* how much of that noise could make */
    double scatter; /* the variance among runs in multiples of that of sampling; at least 1 */
};

struct changes {
    VECTOR(struct change) list; /* largest first */
};

/* What is done about runs that do not see the kernel alike. */
enum kernel_time {
    KERNEL_KEPT,
    KERNEL_IN_CALLERS,
    KERNEL_LEFT_OUT,
};

struct comparison {
    /* The caller sets these, each side's name, runs and count, and each run's name and view. */
    bool absolute;
    bool by_total;
    struct side sides[SIDE_COUNT];

    const char *unit;
    bool goes_by_fastest; /* of a side's runs, and not by their mean */
    enum kernel_time kernel;
    bool unsampled_differs; /* by the samplers' doing */
    double limit;           /* in standard deviations */
    double whole_margin;    /* how far noise could move the whole, as a fraction */
    double shared_ratio;    /* if most waits of one side are new: how the others compare; or 0 */
    struct uneven_inlining uneven;
    struct tree tree;
    struct strings names;
    struct changes own, totals; /* of every method */
};

// NOLINTBEGIN(bugprone-macro-parentheses): `run` makes a declaration
#define each_run(run, comparison)                                                                  \
    for (int run##_side = 0; run##_side < SIDE_COUNT; run##_side++)                                \
        for (struct run *run = (comparison)->sides[run##_side].runs;                               \
             run < (comparison)->sides[run##_side].runs + (comparison)->sides[run##_side].count;   \
             run++)
// NOLINTEND(bugprone-macro-parentheses)

static inline const struct profile_event *run_event(const struct run *run)
{
    return &run->view->profile->events.items[run->view->event];
}

static inline enum profile_view comparison_view(const struct comparison *comparison)
{
    return view_kind(comparison->sides[BEFORE].runs->view);
}

/* Those that the user asked to see. */
static inline const struct changes *listed_changes(const struct comparison *comparison)
{
    return comparison->by_total ? &comparison->totals : &comparison->own;
}

static inline const char *change_name(const struct comparison *comparison,
                                      const struct change *change)
{
    return strings_at(&comparison->names, change->name);
}

/* In percent. */
static inline double change_share(const struct comparison *comparison, const struct change *change,
                                  int side)
{
    return 100 * change->tallies[side].weight / comparison->sides[side].whole.weight;
}

/* As a fraction of the earlier whole. */
static inline double whole_growth(const struct comparison *comparison)
{
    return comparison->sides[AFTER].whole.weight / comparison->sides[BEFORE].whole.weight - 1;
}

#endif
