#include "tools/report/diff/text.h"

#include "tools/base/json.h"
#include "tools/report/diff/wording.h"
#include "tools/report/terminal/names.h"

static void write_row(FILE *stream, const struct comparison *comparison,
                      const struct change *change, size_t width)
{
    bool is_real = change->verdict == VERDICT_CHANGED;
    bool in_colour = wants_colour(stream);
    if (in_colour)
        fputs(!is_real ? "\033[2m" : change->size > 0 ? "\033[31m" : "\033[34m", stream);
    int used =
        fprintf(stream, "%9s  %-10s", spell_size(comparison, change).text, change_remark(change));
    for (int i = 0; i < SIDE_COUNT; i++)
        used += fprintf(stream, " %6.2f%% %9s", change_share(comparison, change, i),
                        spell_amount(comparison, change->tallies[i].weight).text);
    fputs(in_colour ? "\033[0m  " : "  ", stream);
    print_name(stream, change_name(comparison, change),
               room_after(width, (size_t)LARGER(used, 0) + 2));
    fputc('\n', stream);
}

static void write_rows(FILE *stream, const struct comparison *comparison, const char *heading,
                       const struct change *const *rows)
{
    size_t width = terminal_width(stream);
    fprintf(stream, "\n%9s  %-10s %17s %17s  %s\n", "Change", "", "Before", "After", heading);
    for (; *rows; rows++)
        write_row(stream, comparison, *rows, width);
}

void write_diff_table(FILE *stream, const struct comparison *comparison, const struct gate *gate,
                      size_t limit)
{
    for (int i = 0; i < SIDE_COUNT; i++) {
        fputs(i == BEFORE ? "Before:  " : "After:   ", stream);
        print_name(stream, comparison->sides[i].name, 0);
        write_side(stream, comparison, i);
    }
    write_notes(stream, comparison, "");
    const struct change **rows = choose_rows(comparison, limit);
    write_rows(stream, comparison, "Method", rows);
    free(rows);
    const struct change *callers[MOST_CALLERS + 1] = {0};
    if (changed_callers(comparison, callers))
        write_rows(stream, comparison, "Caller, with what it calls", callers);
    write_count(stream, comparison);
    if (gate->threshold >= 0 && !gate_fails(gate))
        fprintf(stream, "Passed: %s.\n", gate_outcome(comparison, gate).text);
}

void write_diff_json(FILE *stream, const struct comparison *comparison)
{
    vector_each (change, &listed_changes(comparison)->list) {
        struct json json = {.stream = stream, .is_spaced = true};
        json_object(&json, NULL);
        json_string(&json, "method", change_name(comparison, change));
        json_number(&json, "change", "%.4f", change->size);
        json_number(&json, "margin", "%.4f", change->margin);
        json_string(&json, "change_in", comparison->absolute ? "percent" : "points");
        json_string(&json, "verdict", verdict_name(change->verdict));
        json_string(&json, "unit", comparison->unit);
        json_number(&json, "before", "%.0f", change->tallies[BEFORE].weight);
        json_number(&json, "after", "%.0f", change->tallies[AFTER].weight);
        json_number(&json, "before_percent", "%.4f", change_share(comparison, change, BEFORE));
        json_number(&json, "after_percent", "%.4f", change_share(comparison, change, AFTER));
        json_end(&json);
    }
}
