#include "tools/report/diff/common_ground.h"

#include "tools/base/message.h"

static const char *event_name(const struct run *run)
{
    return profile_string(run->view->profile, run_event(run)->name);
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
    return strcmp(one, other) == 0 || (event_is_clock(one) && event_is_clock(other)) ||
           (length == strcspn(other, ":") && strncmp(one, other, length) == 0 &&
            (!one[length] || !other[length]));
}

/* What counts is the time or the number of events that the samples stand for. */
static void choose_sampled_unit(struct comparison *comparison)
{
    const struct run *first = comparison->sides[BEFORE].runs;
    const struct pace first_pace = pace_of(first);
    const struct run *unlike = NULL;
    bool are_stated = true;
    bool have_rates = true;
    bool differ = false;
    each_run (run, comparison) {
        struct pace pace = pace_of(run);
        unlike = count_the_same(event_name(first), event_name(run)) ? unlike : run;
        are_stated &= pace.is_stated;
        have_rates &= run_event(run)->frequency != 0;
        differ |= pace.period != first_pace.period || run_event(run)->periods_vary ||
                  run_event(run)->flags & EVENT_IS_SUMMED;
    }
    bool by_periods = !unlike && are_stated && (differ || have_rates);
    comparison->unit = by_periods && !first_pace.is_clock ? "events"
                       : by_periods || have_rates         ? "microseconds"
                                                          : "samples";
    each_run (run, comparison) {
        struct pace pace = pace_of(run);
        run->coarseness = by_periods   ? pace.period / (pace.is_clock ? 1000 : 1)
                          : have_rates ? 1e6 / run_event(run)->frequency
                                       : 1;
        run->scale = run->coarseness / pace.weight;
    }
    if (unlike)
        warn("%s has samples of '%s' and %s of '%s'; choose one with --event", first->name,
             event_name(first), unlike->name, event_name(unlike));
}

static bool names_the_kernel(const struct run *run)
{
    vector_each (code, &run->view->profile->codes) {
        if (code->kind == CODE_KERNEL && !(code->flags & CODE_IS_UNNAMED))
            return true;
    }
    return false;
}

/* A timer charges the kernel's time to the code that it returns to, and without root perf_event
 * does not sample it at all. */
static void choose_kernel_time(struct comparison *comparison)
{
    size_t naming = 0;
    size_t omitting = 0;
    each_run (run, comparison) {
        naming += names_the_kernel(run);
        omitting += (run_event(run)->flags & EVENT_OMITS_KERNEL) != 0;
    }
    size_t all = comparison->sides[BEFORE].count + comparison->sides[AFTER].count;
    if (naming && naming < all)
        comparison->kernel = naming + omitting == all ? KERNEL_LEFT_OUT : KERNEL_IN_CALLERS;
    comparison->unsampled_differs =
        omitting && omitting < all && comparison->kernel != KERNEL_LEFT_OUT;
}

void find_common_ground(struct comparison *comparison)
{
    comparison->unit = profile_views[comparison_view(comparison)].unit;
    each_run (run, comparison)
        run->scale = run->coarseness = 1;
    if (comparison_view(comparison) == VIEW_CPU)
        choose_sampled_unit(comparison);
    choose_kernel_time(comparison);
}
