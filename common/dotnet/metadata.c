#include "common/dotnet/metadata.h"

#include "common/basics.h"

enum {
    ALL_TABLES = 64
};

/* One letter for each column. 2 and 4 are plain widths; s, g and b index the string, GUID and
 * blob heaps; the other letters are in `indexes`. Tables are stored back to back, so finding one
 * takes the widths of all before it. */
static const char *const schemas[TABLE_COUNT] = {
    "2sggg", "Rss", "4ssTfm",    "f",   "2sb", "m",         "422sbp", "p",    "22s",  "tT",
    "Psb",   "2Cb", "AUb",       "Fb",  "2Db", "24t",       "4f",     "b",    "te",   "e",
    "2sT",   "tr",  "r",         "2sb", "2mS", "tMM",       "s",      "b",    "2Wso", "4f",
    "44",    "4",   "422224bss", "4",   "444", "22224bssb", "4a",     "444a", "4sb",  "44ssI",
    "44sI",  "tt",  "22Os",      "Mb",  "nT",  "",          "",       "",     "bgbg", "db",
};

#define BIT(table) (UINT64_C(1) << (table))

/* A column that indexes one of several tables, told apart by its low `tag_bits`. */
static const struct {
    uint64_t tables;
    unsigned tag_bits;
} indexes[128] = {
    ['t'] = {BIT(TABLE_TYPE_DEF), 0},
    ['f'] = {BIT(TABLE_FIELD), 0},
    ['m'] = {BIT(TABLE_METHOD_DEF), 0},
    ['p'] = {BIT(TABLE_PARAM), 0},
    ['e'] = {BIT(TABLE_EVENT), 0},
    ['r'] = {BIT(TABLE_PROPERTY), 0},
    ['o'] = {BIT(TABLE_MODULE_REF), 0},
    ['a'] = {BIT(TABLE_ASSEMBLY_REF), 0},
    ['n'] = {BIT(TABLE_GENERIC_PARAM), 0},
    ['d'] = {BIT(TABLE_DOCUMENT), 0},
    ['T'] = {BIT(TABLE_TYPE_DEF) | BIT(TABLE_TYPE_REF) | BIT(TABLE_TYPE_SPEC), 2},
    ['C'] = {BIT(TABLE_FIELD) | BIT(TABLE_PARAM) | BIT(TABLE_PROPERTY), 2},
    ['A'] = {UINT64_C(0x1dc90c924757), 5}, /* the 22 tables that take custom attributes */
    ['F'] = {BIT(TABLE_FIELD) | BIT(TABLE_PARAM), 1},
    ['D'] = {BIT(TABLE_TYPE_DEF) | BIT(TABLE_METHOD_DEF) | BIT(TABLE_ASSEMBLY), 2},
    ['P'] = {BIT(TABLE_TYPE_DEF) | BIT(TABLE_TYPE_REF) | BIT(TABLE_MODULE_REF) |
                 BIT(TABLE_METHOD_DEF) | BIT(TABLE_TYPE_SPEC),
             3},
    ['S'] = {BIT(TABLE_EVENT) | BIT(TABLE_PROPERTY), 1},
    ['M'] = {BIT(TABLE_METHOD_DEF) | BIT(TABLE_MEMBER_REF), 1},
    ['W'] = {BIT(TABLE_FIELD) | BIT(TABLE_METHOD_DEF), 1},
    ['I'] = {BIT(0x26) | BIT(TABLE_ASSEMBLY_REF) | BIT(0x27), 2},
    ['U'] = {BIT(TABLE_METHOD_DEF) | BIT(TABLE_MEMBER_REF), 3},
    ['R'] = {BIT(TABLE_MODULE) | BIT(TABLE_MODULE_REF) | BIT(TABLE_ASSEMBLY_REF) |
                 BIT(TABLE_TYPE_REF),
             2},
    ['O'] = {BIT(TABLE_TYPE_DEF) | BIT(TABLE_METHOD_DEF), 1},
};

static unsigned column_width(char kind, uint8_t heap_flags, const uint32_t rows[ALL_TABLES])
{
    switch (kind) {
    case '2': return 2;
    case '4': return 4;
    case 's': return heap_flags & 1 ? 4 : 2;
    case 'g': return heap_flags & 2 ? 4 : 2;
    case 'b': return heap_flags & 4 ? 4 : 2;
    default: break;
    }
    for (uint64_t tables = indexes[(int)kind].tables; tables; tables &= tables - 1) {
        if (rows[__builtin_ctzll(tables)] >> (16 - indexes[(int)kind].tag_bits))
            return 4;
    }
    return 2;
}

static bool lay_out_tables(struct metadata *metadata)
{
    const uint8_t has_extra_word = 0x40;
    struct cursor header = metadata->tables;
    cursor_take(&header, 6);
    uint8_t heap_flags = cursor_u8(&header);
    cursor_u8(&header);
    uint64_t present = cursor_u64(&header);
    cursor_u64(&header);
    uint32_t rows[ALL_TABLES];
    for (unsigned table = 0; table < ALL_TABLES; table++)
        rows[table] = present & BIT(table) ? cursor_u32(&header) : 0;
    if (heap_flags & has_extra_word)
        cursor_u32(&header);

    for (unsigned table = 0; table < TABLE_COUNT; table++) {
        struct table_layout *layout = &metadata->layouts[table];
        *layout = (struct table_layout){.rows = rows[table], .offset = (uint32_t)header.at};
        if (layout->rows == 0)
            continue;
        const char *kind = schemas[table];
        if (!*kind || layout->rows > 0xffffff)
            return false;
        for (unsigned column = 0; column < MOST_COLUMNS; column++) {
            unsigned width = *kind ? column_width(*kind++, heap_flags, rows) : 0;
            layout->column_offsets[column + 1] = (uint8_t)(layout->column_offsets[column] + width);
        }
        cursor_take(&header, (uint64_t)layout->rows * layout->column_offsets[MOST_COLUMNS]);
    }
    /* With a pointer table, as edit-and-continue leaves it, methods are not in their types' order.
     */
    return !header.failed && rows[TABLE_METHOD_POINTER] == 0;
}

bool metadata_open(struct metadata *metadata, struct cursor root)
{
    const struct {
        const char *name;
        struct cursor *stream;
    } streams[] = {
        {"#Strings", &metadata->strings}, {"#Blob", &metadata->blobs}, {"#GUID", &metadata->guids},
        {"#~", &metadata->tables},        {"#-", &metadata->tables},   {"#Pdb", &metadata->pdb},
    };
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        *streams[i].stream = (struct cursor){.failed = true};
    if (cursor_u32(&root) != 0x424a5342)
        return false;
    cursor_take(&root, 8);
    cursor_take(&root, cursor_u32(&root));
    cursor_u16(&root);
    for (unsigned count = cursor_u16(&root); count && !root.failed; count--) {
        uint32_t offset = cursor_u32(&root);
        uint32_t size = cursor_u32(&root);
        const char *name = cursor_string(&root);
        cursor_seek(&root, align_up(root.at, 4));
        for (size_t i = 0; i < COUNT_OF(streams); i++) {
            if (strcmp(name, streams[i].name) == 0)
                *streams[i].stream = cursor_slice(&root, offset, size);
        }
    }
    return !root.failed && lay_out_tables(metadata);
}

uint32_t metadata_cell(const struct metadata *metadata, uint32_t token, unsigned column)
{
    if (token_table(token) >= TABLE_COUNT)
        return 0;
    const struct table_layout *layout = &metadata->layouts[token_table(token)];
    const uint8_t *offsets = layout->column_offsets;
    size_t row = token_row(token);
    if (row == 0 || row > layout->rows)
        return 0;
    struct cursor cell = cursor_from(
        &metadata->tables, layout->offset + (row - 1) * offsets[MOST_COLUMNS] + offsets[column]);
    return offsets[column + 1] - offsets[column] == 2 ? cursor_u16(&cell) : cursor_u32(&cell);
}

const char *metadata_string(const struct metadata *metadata, uint32_t token, unsigned column)
{
    struct cursor string = cursor_from(&metadata->strings, metadata_cell(metadata, token, column));
    return cursor_string(&string);
}

struct cursor metadata_blob_at(const struct metadata *metadata, uint32_t index)
{
    struct cursor blob = cursor_from(&metadata->blobs, index);
    uint32_t size = metadata_read_unsigned(&blob);
    return cursor_slice(&blob, blob.at, size);
}

struct cursor metadata_blob(const struct metadata *metadata, uint32_t token, unsigned column)
{
    return metadata_blob_at(metadata, metadata_cell(metadata, token, column));
}

uint32_t metadata_search(const struct metadata *metadata, enum table table, unsigned column,
                         uint32_t value)
{
    uint32_t low = 0;
    uint32_t high = metadata->layouts[table].rows;
    while (low < high) {
        uint32_t middle = high - (high - low) / 2;
        if (metadata_cell(metadata, token_of(table, middle), column) <= value)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

void metadata_mvid(const struct metadata *metadata, uint8_t mvid[16])
{
    uint32_t index = metadata_cell(metadata, token_of(TABLE_MODULE, 1), 2);
    struct cursor guid = cursor_from(&metadata->guids, (uint64_t)(index - 1) * 16);
    cursor_copy(&guid, mvid, 16);
}

const char *metadata_assembly_name(const struct metadata *metadata)
{
    return metadata_string(metadata, token_of(TABLE_ASSEMBLY, 1), 7);
}

uint32_t metadata_read_unsigned(struct cursor *cursor)
{
    uint32_t value = cursor_u8(cursor);
    if (value < 0x80)
        return value;
    if (value >= 0xe0) {
        cursor->failed = true;
        return 0;
    }
    int more = value < 0xc0 ? 1 : 3;
    for (value &= 0x3f; more; more--)
        value = value << 8 | cursor_u8(cursor);
    return value;
}

int32_t metadata_read_signed(struct cursor *cursor)
{
    size_t start = cursor->at;
    uint32_t rotated = metadata_read_unsigned(cursor);
    size_t length = cursor->at - start;
    int bits = length == 1 ? 6 : length == 2 ? 13 : 28;
    return (int32_t)(rotated >> 1) - (rotated & 1 ? 1 << bits : 0);
}
