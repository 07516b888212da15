#include "tools/report/diff/gate.h"

#include <math.h>
#include <stdio.h>

/* A caller that only one side has may just be a new name for old work. */
static bool is_old_caller(const struct change *change)
{
    return change->is_on_stacks[BEFORE] && change->is_on_stacks[AFTER];
}

/* Of a chain of callers that grew alike, the innermost has the least noise. */
static double certainty(const struct change *change)
{
    return fabs(change->size) / change->margin;
}

/* Weight that the earlier side could not place and the later one can has only become visible. */
static double newly_placed(const struct comparison *comparison, bool is_total)
{
    double parts[SIDE_COUNT];
    for (int i = 0; i < SIDE_COUNT; i++) {
        const struct side *side = &comparison->sides[i];
        parts[i] = 100 * (side->unsampled + (is_total ? side->truncated : 0)) /
                   comparison->sides[comparison->absolute ? BEFORE : i].whole.weight;
    }
    return fmax(parts[BEFORE] - parts[AFTER], 0);
}

static bool exceeds(const struct comparison *comparison, const struct change *change,
                    double threshold)
{
    bool is_samplers_doing = comparison->unsampled_differs &&
                             strcmp(change_name(comparison, change), UNSAMPLED_NAME) == 0;
    return change->verdict == VERDICT_CHANGED && !is_samplers_doing &&
           change->size - newly_placed(comparison, change->is_total) > threshold;
}

static const struct change *find_worst(const struct comparison *comparison, double threshold)
{
    vector_each (change, &listed_changes(comparison)->list) {
        if (exceeds(comparison, change, threshold))
            return change;
    }
    const struct change *worst = NULL;
    vector_each (change, &comparison->totals.list) {
        if (is_old_caller(change) && exceeds(comparison, change, threshold) &&
            (!worst || certainty(change) > certainty(worst)))
            worst = change;
    }
    return worst;
}

struct gate judge_gate(const struct comparison *comparison, double threshold,
                       bool is_of_all_methods)
{
    struct gate gate = {threshold, .judges_whole = comparison->absolute && is_of_all_methods};
    if (threshold < 0)
        return gate;
    gate.whole_fails = gate.judges_whole &&
                       whole_growth(comparison) > fmax(threshold / 100, comparison->whole_margin);
    gate.worst = find_worst(comparison, threshold);
    return gate;
}

struct sentence gate_outcome(const struct comparison *comparison, const struct gate *gate)
{
    const char *unit = comparison->absolute ? "% of the earlier run" : " points of the run";
    char whole[80] = "";
    char method[160] = "";
    if (gate->whole_fails)
        snprintf(whole, sizeof whole, "the whole run grew by %.1f%%%s",
                 100 * whole_growth(comparison), gate->worst ? ", and " : "");
    if (gate->worst)
        snprintf(method, sizeof method, "%s grew by %.2f%s: ",
                 gate->worst->is_total ? "a method with what it calls" : "a method",
                 gate->worst->size, unit);
    struct sentence outcome;
    if (gate_fails(gate))
        snprintf(outcome.text, sizeof outcome.text, "over the threshold of %g%s: %s%s",
                 gate->threshold, comparison->absolute ? "%" : " points", whole, method);
    else
        snprintf(outcome.text, sizeof outcome.text, "%s grew by more than noise and %g%s",
                 gate->judges_whole ? "neither the whole run nor a method or caller"
                                    : "no method or caller",
                 gate->threshold, unit);
    return outcome;
}

size_t changed_callers(const struct comparison *comparison,
                       const struct change *callers[MOST_CALLERS])
{
    double *own_sizes = allocate(strings_count(&comparison->names), sizeof *own_sizes);
    vector_each (change, &comparison->own.list)
        own_sizes[change->name] = change->size;
    size_t count = 0;
    vector_each (change, &comparison->totals.list) {
        if (comparison->by_total || change->verdict != VERDICT_CHANGED || !is_old_caller(change) ||
            own_sizes[change->name] / change->size > 0.5)
            continue;
        size_t place = count;
        for (; place && certainty(change) > certainty(callers[place - 1]); place--) {
            if (place < MOST_CALLERS)
                callers[place] = callers[place - 1];
        }
        if (place < MOST_CALLERS)
            callers[place] = change;
        count += count < MOST_CALLERS;
    }
    free(own_sizes);
    return count;
}
