/* Names come from the profiled program, so they may hold anything. */
#ifndef TOOLS_BASE_ESCAPE_H
#define TOOLS_BASE_ESCAPE_H

#include <stddef.h>

/* The length of the printable UTF-8 character at `text`; 0 for a control character, a line or
 * direction mark, or a byte that starts no valid sequence. */
size_t printable_length(const char *text);

/* A copy for the caller to free, with every other byte spelt \xNN. */
char *escape_for_terminal(const char *text);

#endif
