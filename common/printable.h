/* Names come from the profiled program, so they may hold anything. */
#ifndef COMMON_PRINTABLE_H
#define COMMON_PRINTABLE_H

#include <stddef.h>

/* The length of the printable UTF-8 character at `text`; 0 for a control character, a line or
 * direction mark, or a byte that starts no valid sequence. */
size_t printable_length(const char *text);

#endif
