/* Pieces of text lines. A function that takes `at` moves it past what it has matched. */
#ifndef TOOLS_BASE_SCAN_H
#define TOOLS_BASE_SCAN_H

#include "common/text.h"

#include <ctype.h>

static inline bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static inline bool scan_blanks(const char **at)
{
    const char *start = *at;
    while (is_blank(**at))
        ++*at;
    return *at > start;
}

/* With or without "0x". */
static inline bool scan_hexadecimal(const char **at, uint64_t *value)
{
    const char *digit = *at + ((*at)[0] == '0' && ((*at)[1] | 0x20) == 'x' ? 2 : 0);
    const char *first = digit;
    for (*value = 0; isxdigit((unsigned char)*digit); digit++) {
        if (*value >> 60)
            return false;
        *value =
            *value << 4 | (uint64_t)(*digit <= '9' ? *digit - '0' : (*digit | 0x20) - 'a' + 10);
    }
    *at = digit > first ? digit : *at;
    return digit > first;
}

static inline bool scan_decimal(const char **at, uint64_t *value)
{
    const char *first = *at;
    for (*value = 0; isdigit((unsigned char)**at); ++*at)
        *value = *value * 10 + (uint64_t)(**at - '0');
    return *at > first;
}

static inline char *skip_byte_order_mark(char *line)
{
    return line + (starts_with(line, "\xef\xbb\xbf") ? 3 : 0);
}

/* Drops white space at the end, and a byte-order mark from a file's first line. */
static inline char *trim_line(char *line, bool is_first)
{
    size_t length = strlen(line);
    while (length && (is_blank(line[length - 1]) || strchr("\r\n\x1a", line[length - 1])))
        line[--length] = '\0';
    return is_first ? skip_byte_order_mark(line) : line;
}

static inline bool is_wide_text(const char *text, size_t size)
{
    return size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0);
}

#endif
