#include "tools/report/diff/diff.h"

#include "tools/base/files.h"
#include "tools/report/diff/compare_runs.h"
#include "tools/report/diff/diff_page.h"
#include "tools/report/diff/markdown.h"
#include "tools/report/diff/text.h"

static void write_format(FILE *stream, const struct comparison *comparison, const struct gate *gate,
                         enum diff_format format, size_t limit)
{
    if (format == DIFF_JSON)
        write_diff_json(stream, comparison);
    else if (format == DIFF_MARKDOWN)
        write_markdown(stream, comparison, gate, limit);
    else
        write_diff_table(stream, comparison, gate, limit);
}

/* A page or a comment in a file leaves stdout free for the text, which a CI log wants too. */
static bool write_outputs(const struct comparison *comparison, const struct gate *gate,
                          const struct diff_options *options, struct error *error)
{
    struct output_file output;
    if (!output_open(&output, options->output, error))
        return false;
    bool is_comment = !options->html && options->format == DIFF_MARKDOWN;
    bool has_text_too = (options->html || is_comment) && output.stream != stdout;
    if (!options->html) {
        write_format(output.stream, comparison, gate, options->format, options->samples.limit);
    } else if (!write_diff_page(output.stream, comparison, error)) {
        output_abandon(&output);
        return false;
    }
    if (!output_finish(&output, error))
        return false;
    if (!has_text_too || !output_open(&output, NULL, error))
        return true;
    write_format(output.stream, comparison, gate, is_comment ? DIFF_TEXT : options->format,
                 options->samples.limit);
    return output_finish(&output, error);
}

static void keep_named(const struct comparison *comparison, struct changes *changes,
                       const char *wanted)
{
    size_t kept = 0;
    vector_each (change, &changes->list) {
        if (strstr(change_name(comparison, change), wanted))
            changes->list.items[kept++] = *change;
    }
    changes->list.count = kept;
}

static bool keep_methods(struct comparison *comparison, const char *wanted, struct error *error)
{
    if (!wanted)
        return true;
    keep_named(comparison, &comparison->own, wanted);
    keep_named(comparison, &comparison->totals, wanted);
    return listed_changes(comparison)->list.count ||
           error_set(error,
                     "no method with '%s' in its name has samples%s; 'jitagent report' lists them",
                     wanted, comparison->by_total ? "" : " of its own (see --total)");
}

static bool conclude(struct comparison *comparison, const struct diff_options *options,
                     struct error *error)
{
    if (!compare_runs(comparison, error) ||
        !keep_methods(comparison, options->samples.method, error))
        return false;
    struct gate gate = judge_gate(comparison, options->threshold, !options->samples.method);
    return write_outputs(comparison, &gate, options, error) &&
           (!gate_fails(&gate) || error_set(error, "%s%.200s", gate_outcome(comparison, &gate).text,
                                            gate.worst ? change_name(comparison, gate.worst) : ""));
}

bool diff(const struct diff_side sides[2], const struct diff_options *options, struct error *error)
{
    size_t count = sides[BEFORE].runs.count + sides[AFTER].runs.count;
    struct view *views = allocate(count, sizeof *views);
    struct run *runs = allocate(count, sizeof *runs);
    struct comparison comparison = {.absolute = options->absolute, .by_total = options->by_total};
    size_t built = 0;
    bool passed = true;
    for (int i = 0; i < SIDE_COUNT; i++) {
        comparison.sides[i] = (struct side){.name = sides[i].name, .runs = runs + built};
        vector_each (run, &sides[i].runs) {
            passed =
                passed && (view_build(&views[built], &run->profile, &options->samples, error) ||
                           error_set(error, "cannot compare %s", run->name));
            if (!passed)
                break;
            runs[built] = (struct run){.name = run->name, .view = &views[built]};
            built++;
            comparison.sides[i].count++;
        }
    }
    passed = passed && conclude(&comparison, options, error);
    comparison_free(&comparison);
    while (built--)
        view_free(&views[built]);
    free(runs);
    free(views);
    return passed;
}
