/* The one way to read untrusted little-endian bytes.
 *
 * A read past the end yields zero and sets `failed`, which stays set, so a parser reads a whole
 * structure and checks once. `at` then still holds the offset of the read that failed. A cursor
 * borrows its bytes. */
#ifndef COMMON_CURSOR_H
#define COMMON_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *data;
    size_t size;
    size_t at;
    bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
    return (struct cursor){.data = data, .size = size};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->failed ? 0 : cursor->size - cursor->at;
}

/* A cursor over part of `whole`, counted from its start; a failed one if that part is outside. */
static inline struct cursor cursor_slice(const struct cursor *whole, uint64_t offset, uint64_t size)
{
    if (whole->failed || !whole->data || offset > whole->size || size > whole->size - offset)
        return (struct cursor){.failed = true};
    return cursor_over(whole->data + offset, size);
}

/* A cursor over everything in `whole` from `offset` on. */
static inline struct cursor cursor_from(const struct cursor *whole, uint64_t offset)
{
    return cursor_slice(whole, offset, offset <= whole->size ? whole->size - offset : 0);
}

/* Steps over `size` bytes and returns them, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
    if (cursor->failed || !cursor->data || size > cursor->size - cursor->at) {
        cursor->failed = true;
        return NULL;
    }
    cursor->at += size;
    return cursor->data + cursor->at - size;
}

static inline void cursor_seek(struct cursor *cursor, uint64_t offset)
{
    if (offset > cursor->size)
        cursor->failed = true;
    else if (!cursor->failed)
        cursor->at = offset;
}

static inline void cursor_copy(struct cursor *cursor, void *out, size_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    if (bytes)
        memcpy(out, bytes, size);
    else
        memset(out, 0, size);
}

/* Reads a structure stored in `stored` bytes. Fields that an older writer lacked become zero and
 * those that a newer one added are passed over. */
static inline void cursor_copy_sized(struct cursor *cursor, void *out, size_t size, size_t stored)
{
    const uint8_t *bytes = cursor_take(cursor, stored);
    memset(out, 0, size);
    if (bytes)
        memcpy(out, bytes, stored < size ? stored : size);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    const uint8_t *byte = cursor_take(cursor, 1);
    return byte ? *byte : 0;
}

static inline uint8_t cursor_peek(const struct cursor *cursor)
{
    return cursor_left(cursor) ? cursor->data[cursor->at] : 0;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    uint16_t value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    uint32_t value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    uint64_t value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

/* An unsigned number of `width` bytes, at most eight. */
static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t width)
{
    uint64_t value;
    cursor_copy_sized(cursor, &value, sizeof value, width);
    return value;
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64;) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
        if (byte & 0x80)
            continue;
        if (is_signed && shift < 64 && (byte & 0x40))
            value |= UINT64_MAX << shift;
        return value;
    }
    cursor->failed = true;
    return 0;
}

static inline uint64_t cursor_uleb128(struct cursor *cursor)
{
    return cursor_leb128(cursor, false);
}

static inline int64_t cursor_sleb128(struct cursor *cursor)
{
    return (int64_t)cursor_leb128(cursor, true);
}

/* A NUL-terminated string; "" when the terminator is missing. */
static inline const char *cursor_string(struct cursor *cursor)
{
    size_t left = cursor_left(cursor);
    const uint8_t *end = left ? memchr(cursor->data + cursor->at, 0, left) : NULL;
    if (!end) {
        cursor->failed = true;
        return "";
    }
    const uint8_t *start = cursor->data + cursor->at;
    cursor->at += (size_t)(end - start) + 1;
    return (const char *)start;
}

#endif
