/* Names come from the profiled program, so they may hold anything. */
#ifndef TOOLS_BASE_ESCAPE_H
#define TOOLS_BASE_ESCAPE_H

/* A copy for the caller to free, with every byte that is not printable spelt \xNN. */
char *escape_for_terminal(const char *text);

#endif
