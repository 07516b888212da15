#include "common/dotnet/native_format.h"

enum {
    BLOCK_SIZE = 16
};

/* The count of low one bits in the first byte is the count of bytes that follow. */
static uint32_t read_number(struct cursor *cursor, bool is_signed)
{
    unsigned more = (unsigned)__builtin_ctz(~(unsigned)cursor_peek(cursor));
    if (more >= 4) {
        cursor->failed |= cursor_u8(cursor) & 0x10;
        return cursor_u32(cursor);
    }
    uint32_t value = 0;
    for (unsigned i = 0; i <= more; i++)
        value |= (uint32_t)cursor_u8(cursor) << 8 * i;
    value >>= more + 1;
    unsigned bits = 7 * (more + 1);
    return is_signed && value >> (bits - 1) ? value | UINT32_MAX << bits : value;
}

uint32_t native_read_unsigned(struct cursor *cursor)
{
    return read_number(cursor, false);
}

uint32_t native_array_count(struct cursor array)
{
    return native_read_unsigned(&array) >> 2;
}

/* An index of blocks, each a binary tree over sixteen elements. */
bool native_array_seek(struct cursor *array, uint32_t index)
{
    enum {
        HAS_LEFT = 1,
        HAS_RIGHT = 2
    };
    uint32_t header = native_read_unsigned(array);
    if (index >= header >> 2)
        return false;
    size_t base = array->at;
    size_t width = header & 2 ? 4 : (header & 1) + 1;
    cursor_seek(array, base + index / BLOCK_SIZE * width);
    cursor_seek(array, base + cursor_unsigned(array, width));
    for (uint32_t bit = BLOCK_SIZE / 2; bit; bit /= 2) {
        size_t start = array->at;
        uint32_t node = native_read_unsigned(array);
        if (!(node & (index & bit ? HAS_RIGHT : HAS_LEFT)))
            return !array->failed && node == index % BLOCK_SIZE << 2; /* a lone leaf */
        if (index & bit)
            cursor_seek(array, start + (node >> 2));
    }
    return !array->failed;
}

/* The buckets lie one after another, so together they run from the first offset to the last. */
static void find_entries(struct native_table *table)
{
    struct cursor *bytes = &table->bytes;
    uint8_t header = cursor_u8(bytes);
    bytes->failed |= (header & 3) == 3 || header >> 2 > 31;
    size_t width = (size_t)1 << (header & 3);
    uint64_t first = 1 + cursor_unsigned(bytes, width);
    cursor_seek(bytes, 1 + ((uint64_t)width << (header >> 2 & 31)));
    table->end = 1 + cursor_unsigned(bytes, width);
    table->entries = *bytes;
    cursor_seek(&table->entries, first);
}

bool native_table_next(struct native_table *table, struct cursor *entry)
{
    if (table->end == 0)
        find_entries(table);
    if (!table->entries.failed && table->entries.at >= table->end)
        return false;
    cursor_u8(&table->entries); /* a byte of the hash code */
    uint32_t position = (uint32_t)table->entries.at;
    position += read_number(&table->entries, true);
    *entry = table->entries;
    cursor_seek(entry, position);
    table->bytes.failed |= entry->failed;
    return !table->bytes.failed;
}

uint32_t nibbles_read(struct nibbles *nibbles)
{
    uint32_t value = 0;
    for (;;) {
        int nibble = nibbles->pending;
        nibbles->pending = -1;
        if (nibble < 0) {
            uint8_t byte = cursor_u8(&nibbles->bytes);
            nibble = byte & 0xf;
            nibbles->pending = byte >> 4;
        }
        value = value << 3 | (nibble & 7);
        if (!(nibble & 8))
            return value;
    }
}
