/* The compact numbers, sparse arrays and hash tables in ReadyToRun sections. */
#ifndef COMMON_DOTNET_NATIVE_FORMAT_H
#define COMMON_DOTNET_NATIVE_FORMAT_H

#include "common/cursor.h"

uint32_t native_read_unsigned(struct cursor *cursor);

uint32_t native_array_count(struct cursor array);

/* Moves `array` from its start to the element. False if there is none at that index. */
bool native_array_seek(struct cursor *array, uint32_t index);

/* Iterates over a hash table in no particular order. Start with the other members zero. */
struct native_table {
    struct cursor bytes;
    struct cursor entries;
    size_t end;
};

/* `entry` is the table's bytes, at the entry. Afterwards `bytes.failed` tells of damage. */
bool native_table_next(struct native_table *table, struct cursor *entry);

/* Numbers of three bits a nibble, low nibble first. */
struct nibbles {
    struct cursor bytes;
    int pending; /* the high nibble of the last byte, or -1 */
};

uint32_t nibbles_read(struct nibbles *nibbles);

#endif
