#include "tools/base/escape.h"

#include "common/printable.h"
#include "tools/base/memory.h"

#include <stdio.h>

char *escape_for_terminal(const char *text)
{
    char *escaped = allocate_raw(strlen(text) * 4 + 1);
    char *end = escaped;
    while (*text) {
        size_t length = printable_length(text);
        if (length == 0)
            end += snprintf(end, 5, "\\x%02x", (unsigned char)*text++);
        while (length--)
            *end++ = *text++;
    }
    *end = '\0';
    return escaped;
}
