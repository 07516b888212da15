/* Builds a string in a buffer of the caller's, without allocating, so that it is usable inside a
 * host process. What does not fit is dropped and the text then ends in "...". */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct text {
    char *data; /* always terminated */
    size_t capacity;
    size_t length;
    bool full;
};

/* `capacity` is at least four. */
static inline struct text text_over(char *buffer, size_t capacity)
{
    buffer[0] = '\0';
    return (struct text){.data = buffer, .capacity = capacity};
}

static inline void text_add_bytes(struct text *text, const char *bytes, size_t size)
{
    if (text->full)
        return;
    size_t room = text->capacity - 1 - text->length;
    text->full = size > room;
    memcpy(text->data + text->length, bytes, text->full ? room : size);
    text->length += text->full ? room : size;
    if (text->full)
        memset(text->data + text->length - 3, '.', 3);
    text->data[text->length] = '\0';
}

static inline void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

/* For a text that is a list and nothing else. */
static inline void text_add_item(struct text *text, const char *separator, const char *item)
{
    text_add(text, text->length ? separator : "");
    text_add(text, item);
}

static inline void text_add_char(struct text *text, char character)
{
    text_add_bytes(text, &character, 1);
}

static inline void text_add_number(struct text *text, uint64_t value, unsigned base)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    text_add_bytes(text, digits + first, sizeof digits - first);
}

/* Takes back everything after the first `length` bytes. */
static inline void text_cut(struct text *text, size_t length)
{
    if (length >= text->length || text->full)
        return;
    text->length = length;
    text->data[length] = '\0';
}

static inline bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

/* The last component of a path. */
static inline const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

#endif
