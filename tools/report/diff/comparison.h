/* Two runs in one tree of names, and which of their differences sampling noise cannot explain. */
#ifndef TOOLS_REPORT_DIFF_COMPARISON_H
#define TOOLS_REPORT_DIFF_COMPARISON_H

#include "tools/base/error.h"
#include "tools/report/diff/uneven_inlining.h"
#include "tools/report/view.h"

enum {
    BEFORE,
    AFTER,
    RUN_COUNT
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
    VECTOR(struct tally) own; /* for each node, not scaled */
    struct tally whole;
    size_t samples;
};

enum verdict {
    VERDICT_CHANGED,
    VERDICT_NOISE,
    VERDICT_DISPLACED, /* its share moved, but only because the rest grew or shrank */
};

struct change {
    uint32_t name;
    enum verdict verdict;
    struct tally tallies[RUN_COUNT];
    bool is_on_stacks[RUN_COUNT];
    double points; /* percent of each run's whole, or of the earlier one's if absolute */
    double margin; /* how many points noise could make */
};

struct comparison {
    /* The caller sets these, and the name and view of each run. */
    bool absolute;
    bool by_total;
    struct run runs[RUN_COUNT];

    const char *unit;
    double limit; /* in standard deviations */
    struct uneven_inlining uneven;
    struct tree tree;
    struct strings names;
    VECTOR(struct change) changes; /* of every method, largest first */
};

/* False after an error if the runs cannot be compared. It is to be freed either way. */
bool compare_runs(struct comparison *comparison, struct error *error);
void comparison_free(struct comparison *comparison);

/* Whether the runs' wholes differ by more than noise. */
bool wholes_differ(const struct comparison *comparison);

#endif
