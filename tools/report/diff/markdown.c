#include "tools/report/diff/markdown.h"

#include "tools/report/diff/wording.h"
#include "tools/report/terminal/names.h"

enum {
    MOST_ROWS_OF_NOISE = 5
};

enum {
    NAME_ROOM = 160 /* a comment has a limit on its length */
};

static char *printable_name(const char *name)
{
    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    if (!memory)
        out_of_memory();
    print_name(memory, name, NAME_ROOM);
    if (fclose(memory) != 0)
        out_of_memory();
    return text;
}

/* In a code span nothing is markup, a link or a mention. Only a table's bars still count there, and
 * renderers disagree about a backslash before an escaped one. */
static void write_name(FILE *stream, const char *name, bool is_in_table)
{
    char *text = printable_name(name);
    size_t longest = 0;
    for (const char *at = text; *at; at++)
        longest = LARGER(longest, strspn(at, "`"));
    char *fence = memset(allocate(longest + 2, 1), '`', longest + 1);
    const char *padding = longest || !*text ? " " : "";
    fprintf(stream, "%s%s", fence, padding);
    for (const char *at = text; *at; at++) {
        if (is_in_table && (*at == '|' || starts_with(at, "\\|")))
            fputs(*at == '|' ? "\\|" : "\\x5c", stream);
        else
            fputc(*at, stream);
    }
    fprintf(stream, "%s%s", padding, fence);
    free(fence);
    free(text);
}

static void write_rows(FILE *stream, const struct comparison *comparison, const char *heading,
                       const struct change *const *rows)
{
    fprintf(stream, "\n| Change | | Before | After | %s |\n|--:|---|--:|--:|---|\n", heading);
    for (const struct change *change; (change = *rows); rows++) {
        const char *stress = change->verdict == VERDICT_CHANGED ? "**" : "";
        fprintf(stream, "| %s%s%s | %s | ", stress, spell_size(comparison, change).text, stress,
                change_remark(change));
        for (int i = 0; i < SIDE_COUNT; i++)
            fprintf(stream, "%.2f%% (%s) | ", change_share(comparison, change, i),
                    spell_amount(comparison, change->tallies[i].weight).text);
        write_name(stream, change_name(comparison, change), true);
        fputs(" |\n", stream);
    }
}

void write_markdown(FILE *stream, const struct comparison *comparison, const struct gate *gate,
                    size_t limit)
{
    if (gate->threshold >= 0) {
        fprintf(stream, "%s %s", gate_fails(gate) ? "**Failed**," : "**Passed**:",
                gate_outcome(comparison, gate).text);
        if (gate->worst)
            write_name(stream, change_name(comparison, gate->worst), false);
        fputs("\n\n", stream);
    }
    for (int i = 0; i < SIDE_COUNT; i++) {
        fputs(i == BEFORE ? "- Before: " : "- After: ", stream);
        write_name(stream, comparison->sides[i].name, false);
        write_side(stream, comparison, i);
    }
    write_notes(stream, comparison, "- ");
    const struct change **rows = choose_rows(comparison, limit);
    /* A comment should be short, and noise would bury a real change. */
    size_t kept = 0;
    for (size_t i = 0; rows[i]; i++) {
        if (rows[i]->verdict != VERDICT_NOISE || i < MOST_ROWS_OF_NOISE)
            rows[kept++] = rows[i];
    }
    rows[kept] = NULL;
    write_rows(stream, comparison, "Method", rows);
    free(rows);
    const struct change *callers[MOST_CALLERS + 1] = {0};
    if (changed_callers(comparison, callers))
        write_rows(stream, comparison, "Caller, with what it calls", callers);
    write_count(stream, comparison);
}
