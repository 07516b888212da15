#include "tools/report/diff/wording.h"

#include <math.h>

struct amount spell_amount(const struct comparison *comparison, double weight)
{
    struct amount amount;
    bool is_time = strcmp(comparison->unit, "microseconds") == 0;
    bool is_size = strcmp(comparison->unit, "bytes") == 0;
    if (is_time && weight >= 1e6)
        snprintf(amount.text, sizeof amount.text, "%.2f s", weight / 1e6);
    else if (is_time)
        snprintf(amount.text, sizeof amount.text, "%.*f ms", weight < 1e4, weight / 1e3);
    else if (is_size && weight >= 0x1p20)
        snprintf(amount.text, sizeof amount.text, "%.1f MiB", weight / 0x1p20);
    else if (is_size)
        snprintf(amount.text, sizeof amount.text, "%.1f KiB", weight / 0x1p10);
    else
        snprintf(amount.text, sizeof amount.text, "%.0f", weight);
    return amount;
}

struct amount spell_size(const struct comparison *comparison, const struct change *change)
{
    struct amount amount;
    snprintf(amount.text, sizeof amount.text, "%+.2f%s", change->size,
             comparison->absolute ? "%" : " pt");
    return amount;
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"changed", "noise", "share only"};
    return names[verdict];
}

const char *change_remark(const struct change *change)
{
    return change->verdict != VERDICT_CHANGED ? verdict_name(change->verdict)
           : !change->is_on_stacks[BEFORE]    ? "new"
           : !change->is_on_stacks[AFTER]     ? "gone"
                                              : "";
}

static bool wholes_differ(const struct comparison *comparison)
{
    return fabs(whole_growth(comparison)) > comparison->whole_margin;
}

void write_side(FILE *stream, const struct comparison *comparison, int index)
{
    const struct side *side = &comparison->sides[index];
    struct amount whole = spell_amount(comparison, side->whole.weight);
    fprintf(stream, ", %zu samples", side->samples);
    if (side->count > 1)
        fprintf(stream, " in %zu runs, %s %s", side->count,
                comparison->goes_by_fastest ? "the fastest" : "on average", whole.text);
    else if (strcmp(comparison->unit, "samples") != 0)
        fprintf(stream, " for %s", whole.text);
    if (index == AFTER && wholes_differ(comparison))
        fprintf(stream, " (%+.1f%%)", 100 * whole_growth(comparison));
    else if (index == AFTER)
        fprintf(stream, " (%+.1f%%, noise up to %.1f%%)", 100 * whole_growth(comparison),
                100 * comparison->whole_margin);
    fputc('\n', stream);
}

void write_notes(FILE *stream, const struct comparison *comparison, const char *prefix)
{
    size_t folded = comparison->uneven.folded.count;
    if (folded)
        fprintf(stream, "%sInlined: %zu %s towards the caller, since the runs inline differently\n",
                prefix, folded, folded == 1 ? "method counts" : "methods count");
    if (comparison->kernel != KERNEL_KEPT)
        fprintf(stream, "%sKernel:  not every run has its frames, so its time %s\n", prefix,
                comparison->kernel == KERNEL_LEFT_OUT ? "and " UNSAMPLED_NAME " are left out"
                                                      : "counts towards its callers");
    if (comparison->unsampled_differs)
        fprintf(stream,
                "%sKernel:  not every run sampled it, so " UNSAMPLED_NAME " is not judged\n",
                prefix);
    if (comparison->goes_by_fastest && wholes_differ(comparison) &&
        comparison->sides[BEFORE].count + comparison->sides[AFTER].count == SIDE_COUNT)
        fprintf(stream,
                "%sRuns:    one each; several would tell the program's speed from the "
                "machine's\n",
                prefix);
    fprintf(stream, "%sChange:  of each method's %s weight, in %s\n", prefix,
            comparison->by_total ? "total" : "own",
            comparison->absolute ? "percent of the earlier run's whole"
            : wholes_differ(comparison)
                ? "points of its run's whole (same work in both? --absolute)"
                : "points of its run's whole");
}

static size_t count_real_changes(const struct comparison *comparison)
{
    size_t real = 0;
    vector_each (change, &listed_changes(comparison)->list)
        real += change->verdict == VERDICT_CHANGED;
    return real;
}

void write_count(FILE *stream, const struct comparison *comparison)
{
    fprintf(stream, "\n%zu of %zu methods changed by more than noise can explain.\n",
            count_real_changes(comparison), listed_changes(comparison)->list.count);
}

/* A real change gets a row before larger ones that are noise. */
const struct change **choose_rows(const struct comparison *comparison, size_t limit)
{
    const struct changes *changes = listed_changes(comparison);
    const struct change **rows = allocate(changes->list.count + 1, sizeof(const struct change *));
    limit = limit ? limit : changes->list.count;
    size_t real = SMALLER(count_real_changes(comparison), limit);
    size_t room[] = {real, limit - real};
    size_t count = 0;
    vector_each (change, &changes->list) {
        size_t *left = &room[change->verdict != VERDICT_CHANGED];
        if (*left)
            rows[count++] = change;
        *left -= *left > 0;
    }
    return rows;
}
