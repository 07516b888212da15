/* ECMA-335 metadata (partition II, sections 22 and 24): the tables and heaps of an assembly or
 * of a portable PDB. A `struct metadata` borrows the bytes. Bad indexes give 0 or "". */
#ifndef COMMON_DOTNET_METADATA_H
#define COMMON_DOTNET_METADATA_H

#include "common/cursor.h"

enum table {
    TABLE_MODULE = 0x00,
    TABLE_TYPE_REF = 0x01,
    TABLE_TYPE_DEF = 0x02,
    TABLE_FIELD = 0x04,
    TABLE_METHOD_POINTER = 0x05,
    TABLE_METHOD_DEF = 0x06,
    TABLE_PARAM = 0x08,
    TABLE_MEMBER_REF = 0x0a,
    TABLE_EVENT = 0x14,
    TABLE_PROPERTY = 0x17,
    TABLE_MODULE_REF = 0x1a,
    TABLE_TYPE_SPEC = 0x1b,
    TABLE_ASSEMBLY = 0x20,
    TABLE_ASSEMBLY_REF = 0x23,
    TABLE_NESTED_CLASS = 0x29,
    TABLE_GENERIC_PARAM = 0x2a,
    TABLE_METHOD_SPEC = 0x2b,
    TABLE_DOCUMENT = 0x30,
    TABLE_METHOD_DEBUG = 0x31,
    TABLE_COUNT,
};

enum {
    MOST_COLUMNS = 9
};

struct table_layout {
    uint32_t rows;
    uint32_t offset;
    uint8_t column_offsets[MOST_COLUMNS + 1]; /* the last is the size of a row */
};

struct metadata {
    struct cursor strings, blobs, guids, tables, pdb;
    struct table_layout layouts[TABLE_COUNT];
};

static inline uint32_t token_of(enum table table, uint32_t row)
{
    return (uint32_t)table << 24 | (row & 0xffffff);
}

static inline enum table token_table(uint32_t token)
{
    return (enum table)(token >> 24);
}

static inline uint32_t token_row(uint32_t token)
{
    return token & 0xffffff;
}

bool metadata_open(struct metadata *metadata, struct cursor root);

/* Rows count from 1, columns from 0. */
uint32_t metadata_cell(const struct metadata *metadata, uint32_t token, unsigned column);
const char *metadata_string(const struct metadata *metadata, uint32_t token, unsigned column);
struct cursor metadata_blob(const struct metadata *metadata, uint32_t token, unsigned column);
struct cursor metadata_blob_at(const struct metadata *metadata, uint32_t index);

/* In a table sorted by `column`, the last row whose value is at most `value`; or 0. */
uint32_t metadata_search(const struct metadata *metadata, enum table table, unsigned column,
                         uint32_t value);

void metadata_mvid(const struct metadata *metadata, uint8_t mvid[16]);
const char *metadata_assembly_name(const struct metadata *metadata);

/* The compressed integers of signatures and blobs. */
uint32_t metadata_read_unsigned(struct cursor *cursor);
int32_t metadata_read_signed(struct cursor *cursor);

#endif
