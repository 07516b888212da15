/* JSON text. Names come from the profiled program, so a string may hold anything. */
#ifndef TOOLS_BASE_JSON_H
#define TOOLS_BASE_JSON_H

#include <stdio.h>

/* Writes `text` in quotes, as valid UTF-8 on one line. Control characters and direction marks are
 * escaped and so keep their value; a byte that is not UTF-8 becomes the four characters \xNN, as
 * in every other output. "</" and "<!" are escaped too, so the result may stand in HTML. */
void json_write_string(FILE *stream, const char *text);

#endif
