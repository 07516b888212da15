/* Interned strings, numbered in order of arrival. Number 0 is "". All zeros is an empty table. */
#ifndef TOOLS_BASE_STRINGS_H
#define TOOLS_BASE_STRINGS_H

#include "tools/base/hash.h"
#include "tools/base/memory.h"

struct strings {
    VECTOR(char) bytes;     /* strings 1, 2, ... back to back, each terminated */
    VECTOR(size_t) offsets; /* of string 1, 2, ... */
    struct hash_index index;
};

/* 0 if the string is not in the table. */
uint32_t strings_find(const struct strings *strings, const char *string);

/* `string` must not point into the table. */
uint32_t strings_intern(struct strings *strings, const char *string);

/* Valid until the next string is added. */
static inline const char *strings_at(const struct strings *strings, uint32_t number)
{
    return number ? strings->bytes.items + strings->offsets.items[number - 1] : "";
}

static inline size_t strings_count(const struct strings *strings)
{
    return strings->offsets.count + 1;
}

/* Numbers the strings of a table whose `bytes` were read from a file. */
void strings_reindex(struct strings *strings);
void strings_free(struct strings *strings);

#endif
