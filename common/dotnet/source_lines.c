#include "common/dotnet/source_lines.h"

enum {
    MDB_TABLE_OFFSET = 32,
    HIDDEN_LINE = 0xfeefee,
};

struct point {
    uint32_t il_offset;
    uint32_t line;
    uint32_t file;
};

/* Points come in rising order of offset. */
static void consider(struct point *best, struct point point, uint32_t il_offset)
{
    bool is_visible = point.line > 0 && point.line < HIDDEN_LINE;
    if (is_visible && (best->line == 0 || point.il_offset <= il_offset))
        *best = point;
}

static bool add_document_name(const struct metadata *pdb, uint32_t document, struct text *file)
{
    struct cursor parts = metadata_blob(pdb, token_of(TABLE_DOCUMENT, document), 0);
    char separator = (char)cursor_u8(&parts);
    for (bool first = true; cursor_left(&parts) && !file->full; first = false) {
        struct cursor part = metadata_blob_at(pdb, metadata_read_unsigned(&parts));
        if (part.failed)
            return false;
        if (!first && separator)
            text_add_char(file, separator);
        text_add_bytes(file, (const char *)part.data, part.size);
    }
    return !parts.failed;
}

static int32_t find_in_pdb(const struct metadata *pdb, uint32_t token, uint32_t il_offset,
                           struct text *file)
{
    uint32_t method = token_of(TABLE_METHOD_DEBUG, token_row(token));
    if (metadata_cell(pdb, method, 1) == 0)
        return 0;
    struct cursor blob = metadata_blob(pdb, method, 1);
    struct point best = {0};
    struct point point = {.file = metadata_cell(pdb, method, 0)};
    metadata_read_unsigned(&blob); /* the signature of the locals */
    if (point.file == 0)
        point.file = metadata_read_unsigned(&blob);
    for (bool first = true; cursor_left(&blob); first = false) {
        uint32_t advance = metadata_read_unsigned(&blob);
        if (advance == 0 && !first) {
            point.file = metadata_read_unsigned(&blob);
            continue;
        }
        point.il_offset += advance;
        uint32_t height = metadata_read_unsigned(&blob);
        uint32_t width = metadata_read_unsigned(&blob);
        if (height == 0 && width == 0)
            continue; /* a hidden point */
        point.line +=
            point.line ? (uint32_t)metadata_read_signed(&blob) : metadata_read_unsigned(&blob);
        metadata_read_unsigned(&blob); /* the column */
        consider(&best, point, il_offset);
    }
    if (blob.failed || (best.line && !add_document_name(pdb, best.file, file)))
        return -1;
    return (int32_t)best.line;
}

/* The words of an .mdb's offset table that matter here. */
enum mdb_word {
    MDB_SOURCE_COUNT = 6,
    MDB_SOURCE_TABLE = 7,
    MDB_METHOD_COUNT = 9,
    MDB_METHOD_TABLE = 10,
    MDB_LINE_BASE = 16,
    MDB_LINE_RANGE = 17,
    MDB_OPCODE_BASE = 18,
};

static uint32_t word_at(const struct cursor *mdb, uint64_t offset)
{
    struct cursor word = cursor_from(mdb, offset);
    return cursor_u32(&word);
}

static uint32_t mdb_word(const struct cursor *mdb, enum mdb_word index)
{
    return word_at(mdb, MDB_TABLE_OFFSET + (uint64_t)index * 4);
}

/* Returns the offset of the method's line program, or 0. The table is sorted by token. */
static uint32_t find_mdb_method(const struct cursor *mdb, uint32_t token)
{
    uint32_t low = 0;
    uint32_t high = mdb_word(mdb, MDB_METHOD_COUNT);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        uint64_t entry = mdb_word(mdb, MDB_METHOD_TABLE) + (uint64_t)middle * 12;
        if (word_at(mdb, entry) == token)
            return word_at(mdb, entry + 8);
        if (word_at(mdb, entry) < token)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

/* A DWARF-like line program whose addresses are IL offsets. */
static bool run_mdb_program(const struct cursor *mdb, struct cursor program, uint32_t il_offset,
                            struct point *best)
{
    enum {
        EXTENDED,
        COPY,
        ADVANCE_OFFSET,
        ADVANCE_LINE,
        SET_FILE,
        ADD_CONSTANT = 8
    };
    enum {
        END = 1,
        TOGGLE_HIDDEN = 0x40
    };
    uint32_t line_base = mdb_word(mdb, MDB_LINE_BASE);
    uint32_t line_range = mdb_word(mdb, MDB_LINE_RANGE);
    uint32_t opcode_base = mdb_word(mdb, MDB_OPCODE_BASE);
    struct point point = {.line = 1, .file = 1};
    bool hidden = false;
    while (line_range && cursor_left(&program)) {
        uint32_t opcode = cursor_u8(&program);
        if (opcode >= opcode_base) {
            point.il_offset += (opcode - opcode_base) / line_range;
            point.line += line_base + (opcode - opcode_base) % line_range;
            opcode = COPY;
        }
        switch (opcode) {
        case EXTENDED: {
            uint8_t size = cursor_u8(&program);
            if (cursor_peek(&program) == END)
                return true;
            hidden ^= cursor_peek(&program) == TOGGLE_HIDDEN;
            cursor_take(&program, size);
            break;
        }
        case COPY:
            if (!hidden)
                consider(best, point, il_offset);
            break;
        case ADVANCE_OFFSET: point.il_offset += (uint32_t)cursor_uleb128(&program); break;
        case ADVANCE_LINE: point.line += (uint32_t)cursor_uleb128(&program); break;
        case SET_FILE: point.file = (uint32_t)cursor_uleb128(&program); break;
        case ADD_CONSTANT: point.il_offset += (255 - opcode_base) / line_range; break;
        default: return false;
        }
    }
    return false;
}

static int32_t find_in_mdb(const struct cursor *mdb, uint32_t token, uint32_t il_offset,
                           struct text *file)
{
    uint32_t program = find_mdb_method(mdb, token);
    struct point best = {0};
    if (program && !run_mdb_program(mdb, cursor_from(mdb, program), il_offset, &best))
        return -1;
    if (best.line == 0)
        return 0;
    if (best.file == 0 || best.file > mdb_word(mdb, MDB_SOURCE_COUNT))
        return -1;
    uint64_t source = mdb_word(mdb, MDB_SOURCE_TABLE) + (uint64_t)(best.file - 1) * 8;
    struct cursor name = cursor_from(mdb, word_at(mdb, source + 4));
    uint64_t length = cursor_uleb128(&name);
    const uint8_t *bytes = cursor_take(&name, length);
    if (!bytes)
        return -1;
    text_add_bytes(file, (const char *)bytes, length);
    return (int32_t)best.line;
}

bool source_lines_open(struct source_lines *lines, struct cursor bytes)
{
    struct cursor header = bytes;
    lines->mdb = bytes;
    lines->is_mdb = cursor_u64(&header) == MDB_MAGIC;
    if (lines->is_mdb) {
        uint32_t version = cursor_u32(&header);
        cursor_u32(&header);
        cursor_copy(&header, lines->guid, sizeof lines->guid);
        uint32_t total_size = cursor_u32(&header);
        return !header.failed && version == MDB_VERSION && total_size <= bytes.size;
    }
    if (!metadata_open(&lines->pdb, bytes))
        return false;
    header = lines->pdb.pdb;
    cursor_copy(&header, lines->guid, sizeof lines->guid);
    return !header.failed;
}

int32_t source_lines_find(const struct source_lines *lines, uint32_t token, uint32_t il_offset,
                          struct text *file)
{
    if (token_table(token) != TABLE_METHOD_DEF)
        return 0;
    return lines->is_mdb ? find_in_mdb(&lines->mdb, token, il_offset, file)
                         : find_in_pdb(&lines->pdb, token, il_offset, file);
}
