/* The rows of the tables of methods. */
#ifndef TOOLS_REPORT_TERMINAL_ROWS_H
#define TOOLS_REPORT_TERMINAL_ROWS_H

#include "tools/report/view.h"

#include <stdio.h>

int weight_width(const struct view *view);

void write_heading(FILE *stream, const struct view *view, const char *subject);

/* The shares are of the view's total. The name comes next, and has the room that is returned. */
size_t write_weights(FILE *stream, const struct view *view, uint64_t self, uint64_t total);

/* A whole row, with the module where there is room for it. */
void write_method(FILE *stream, const struct view *view, const struct name_weight *weight);

#endif
