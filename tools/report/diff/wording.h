/* What the table and the Markdown say alike. */
#ifndef TOOLS_REPORT_DIFF_WORDING_H
#define TOOLS_REPORT_DIFF_WORDING_H

#include "tools/report/diff/gate.h"

#include <stdio.h>

struct amount {
    char text[32];
};

struct amount spell_amount(const struct comparison *comparison, double weight);
struct amount spell_size(const struct comparison *comparison, const struct change *change);
const char *verdict_name(enum verdict verdict);

/* A verdict other than "changed", or "new", or "gone", or nothing. */
const char *change_remark(const struct change *change);

/* What follows a side's name. */
void write_side(FILE *stream, const struct comparison *comparison, int index);

/* A line for each thing that a reader has to know, with `prefix` before it. */
void write_notes(FILE *stream, const struct comparison *comparison, const char *prefix);

void write_count(FILE *stream, const struct comparison *comparison);

/* At most `limit` of the listed changes, or all for 0, for the caller to free. NULL ends them. */
const struct change **choose_rows(const struct comparison *comparison, size_t limit);

#endif
