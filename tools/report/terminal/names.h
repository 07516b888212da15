/* Names as people read them. */
#ifndef TOOLS_REPORT_TERMINAL_NAMES_H
#define TOOLS_REPORT_TERMINAL_NAMES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The width of the terminal that `stream` goes to, or 0. */
size_t terminal_width(FILE *stream);

bool wants_colour(FILE *stream);

/* A source path without its directories. */
const char *source_file_name(const char *path);

/* Prints the name as harmless text in at most `room` columns, or whole if `room` is 0. It loses
 * the namespaces of its arguments first, then its own, then the arguments from the innermost
 * outwards, and last its middle. */
void print_name(FILE *stream, const char *name, size_t room);

/* What is left of `width` after `used` columns, for `print_name`. */
static inline size_t room_after(size_t width, size_t used)
{
    const size_t least = 30;
    return width == 0 ? 0 : width > used + least ? width - used : least;
}

static inline double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

#endif
