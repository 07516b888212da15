/* Whether the later side is slower than a threshold allows. */
#ifndef TOOLS_REPORT_DIFF_GATE_H
#define TOOLS_REPORT_DIFF_GATE_H

#include "tools/report/diff/comparison.h"

struct gate {
    double threshold; /* in the unit of a change's size; negative for none */
    bool judges_whole;
    bool whole_fails;
    const struct change *worst; /* the method that best explains the failure, or NULL */
};

struct gate judge_gate(const struct comparison *comparison, double threshold,
                       bool is_of_all_methods);

static inline bool gate_fails(const struct gate *gate)
{
    return gate->whole_fails || gate->worst;
}

/* The outcome in a sentence. If there is a worst method, its name is to follow. */
struct sentence {
    char text[400];
};
struct sentence gate_outcome(const struct comparison *comparison, const struct gate *gate);

/* Fills `callers` with the few whose totals changed most surely through what they call, and returns
 * how many there are. */
enum {
    MOST_CALLERS = 5
};
size_t changed_callers(const struct comparison *comparison,
                       const struct change *callers[MOST_CALLERS]);

#endif
