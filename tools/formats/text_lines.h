/* The lines of a text that may be gzipped, one at a time and in bounded memory. */
#ifndef TOOLS_FORMATS_TEXT_LINES_H
#define TOOLS_FORMATS_TEXT_LINES_H

#include "common/cursor.h"

enum {
    LONGEST_LINE = 1 << 20
};

struct text_lines;

struct text_lines *text_lines_open(struct cursor bytes);
void text_lines_close(struct text_lines *lines);

/* Without its line end or byte-order mark, and valid until the next call. NULL at the end, when
 * `problem` may say why that came early. */
char *text_lines_next(struct text_lines *lines, const char **problem);

#endif
