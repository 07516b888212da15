#include "tools/report/diff/diff.h"

#include "tools/base/files.h"
#include "tools/base/json.h"
#include "tools/report/diff/diff_page.h"
#include "tools/report/terminal/names.h"

static const char *const verdict_names[] = {"changed", "noise", "share only"};

struct amount {
    char text[32];
};

static struct amount spell_amount(const struct comparison *comparison, double weight)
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

static const char *name_of(const struct comparison *comparison, const struct change *change)
{
    return strings_at(&comparison->names, change->name);
}

static double share_in(const struct comparison *comparison, const struct change *change, int run)
{
    return 100 * change->tallies[run].weight / comparison->runs[run].whole.weight;
}

static void write_runs(FILE *stream, const struct comparison *comparison)
{
    const struct run *runs = comparison->runs;
    for (int i = 0; i < RUN_COUNT; i++) {
        fputs(i == BEFORE ? "Before:  " : "After:   ", stream);
        print_name(stream, runs[i].name, 0);
        fprintf(stream, ", %zu samples", runs[i].samples);
        if (strcmp(comparison->unit, "samples") != 0)
            fprintf(stream, " for %s", spell_amount(comparison, runs[i].whole.weight).text);
        if (i == AFTER)
            fprintf(stream, " (%+.1f%%%s)",
                    100 * (runs[AFTER].whole.weight / runs[BEFORE].whole.weight - 1),
                    wholes_differ(comparison) ? "" : ", noise");
        fputc('\n', stream);
    }
    size_t folded = comparison->uneven.folded.count;
    if (folded)
        fprintf(stream, "Inlined: %zu %s towards the caller, since the runs inline differently\n",
                folded, folded == 1 ? "method counts" : "methods count");
    fprintf(stream, "Change:  of each method's %s weight, in %s\n",
            comparison->by_total ? "total" : "own",
            comparison->absolute ? "percent of the earlier run's whole"
            : wholes_differ(comparison)
                ? "points of its run's whole (same work in both? --absolute)"
                : "points of its run's whole");
}

static void write_row(FILE *stream, const struct comparison *comparison,
                      const struct change *change, size_t width)
{
    bool is_real = change->verdict == VERDICT_CHANGED;
    bool in_colour = wants_colour(stream);
    if (in_colour)
        fputs(!is_real ? "\033[2m" : change->points > 0 ? "\033[31m" : "\033[34m", stream);
    const char *remark = !is_real                        ? verdict_names[change->verdict]
                         : !change->is_on_stacks[BEFORE] ? "new"
                         : !change->is_on_stacks[AFTER]  ? "gone"
                                                         : "";
    int used = fprintf(stream, "%+7.2f%%  %-10s", change->points, remark);
    for (int i = 0; i < RUN_COUNT; i++)
        used += fprintf(stream, " %6.2f%% %9s", share_in(comparison, change, i),
                        spell_amount(comparison, change->tallies[i].weight).text);
    fputs(in_colour ? "\033[0m  " : "  ", stream);
    print_name(stream, name_of(comparison, change), room_after(width, (size_t)LARGER(used, 0) + 2));
    fputc('\n', stream);
}

/* A real change gets a row before larger ones that are noise. */
static void write_table(FILE *stream, const struct comparison *comparison, size_t limit)
{
    size_t real = 0;
    vector_each (change, &comparison->changes)
        real += change->verdict == VERDICT_CHANGED;
    write_runs(stream, comparison);
    fprintf(stream, "\n%8s  %-10s %17s %17s  %s\n", "Change", "", "Before", "After", "Method");
    limit = limit ? limit : comparison->changes.count;
    size_t room[] = {SMALLER(real, limit), limit - SMALLER(real, limit)};
    size_t width = terminal_width(stream);
    vector_each (change, &comparison->changes) {
        size_t *left = &room[change->verdict != VERDICT_CHANGED];
        if (*left)
            write_row(stream, comparison, change, width);
        *left -= *left > 0;
    }
    fprintf(stream, "\n%zu of %zu methods changed by more than sampling can explain.\n", real,
            comparison->changes.count);
}

static void write_json(FILE *stream, const struct comparison *comparison)
{
    vector_each (change, &comparison->changes) {
        struct json json = {.stream = stream, .is_spaced = true};
        json_object(&json, NULL);
        json_string(&json, "method", name_of(comparison, change));
        json_number(&json, "change", "%.4f", change->points);
        json_number(&json, "margin", "%.4f", change->margin);
        json_string(&json, "verdict", verdict_names[change->verdict]);
        json_string(&json, "unit", comparison->unit);
        json_number(&json, "before", "%.0f", change->tallies[BEFORE].weight);
        json_number(&json, "after", "%.0f", change->tallies[AFTER].weight);
        json_number(&json, "before_percent", "%.4f", share_in(comparison, change, BEFORE));
        json_number(&json, "after_percent", "%.4f", share_in(comparison, change, AFTER));
        json_end(&json);
    }
}

static void write_text(FILE *stream, const struct comparison *comparison,
                       const struct diff_options *options)
{
    if (options->json)
        write_json(stream, comparison);
    else
        write_table(stream, comparison, options->samples.limit);
}

/* A page in a file leaves stdout free for the text, which a CI log wants too. */
static bool write_outputs(const struct comparison *comparison, const struct diff_options *options,
                          struct error *error)
{
    struct output_file output;
    if (!output_open(&output, options->output, error))
        return false;
    bool has_text_too = options->html && output.stream != stdout;
    if (!options->html) {
        write_text(output.stream, comparison, options);
    } else if (!write_diff_page(output.stream, comparison, error)) {
        output_abandon(&output);
        return false;
    }
    if (!output_finish(&output, error))
        return false;
    if (!has_text_too || !output_open(&output, NULL, error))
        return true;
    write_text(output.stream, comparison, options);
    return output_finish(&output, error);
}

static bool keep_methods(struct comparison *comparison, const char *wanted, struct error *error)
{
    size_t kept = 0;
    vector_each (change, &comparison->changes) {
        if (!wanted || strstr(name_of(comparison, change), wanted))
            comparison->changes.items[kept++] = *change;
    }
    comparison->changes.count = kept;
    return kept || !wanted ||
           error_set(error,
                     "no method with '%s' in its name has samples%s; 'jitagent report' lists them",
                     wanted, comparison->by_total ? "" : " of its own (see --total)");
}

static bool is_within(const struct comparison *comparison, double threshold, struct error *error)
{
    const struct change *worst = NULL;
    size_t count = 0;
    vector_each (change, &comparison->changes) {
        if (threshold < 0 || change->verdict != VERDICT_CHANGED || change->points <= threshold)
            continue;
        worst = count++ ? worst : change;
    }
    return !worst ||
           error_set(error,
                     "%zu %s by more than the threshold of %g%%; the most is %+.2f%% in %.200s",
                     count, count == 1 ? "method grew" : "methods grew", threshold, worst->points,
                     name_of(comparison, worst));
}

bool diff(const struct profile profiles[2], const struct diff_options *options, struct error *error)
{
    struct view views[RUN_COUNT];
    struct comparison comparison = {.absolute = options->absolute, .by_total = options->by_total};
    int built = 0;
    for (; built < RUN_COUNT; built++) {
        comparison.runs[built] = (struct run){.name = options->names[built], .view = &views[built]};
        if (!view_build(&views[built], &profiles[built], &options->samples, error))
            break;
    }
    bool passed =
        (built == RUN_COUNT || error_set(error, "cannot compare %s", options->names[built])) &&
        compare_runs(&comparison, error) &&
        keep_methods(&comparison, options->samples.method, error) &&
        write_outputs(&comparison, options, error) &&
        is_within(&comparison, options->threshold, error);
    comparison_free(&comparison);
    while (built--)
        view_free(&views[built]);
    return passed;
}
