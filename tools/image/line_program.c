#include "tools/image/line_program.h"

#include "common/dotnet/il_map.h"
#include "tools/base/strings.h"
#include "tools/space/managed_lines.h"

#include <dwarf.h>

enum {
    DWARF_VERSION = 4,
    UNIT_ABBREVIATION = 1,
    FUNCTION_ABBREVIATION = 2,
};

struct line_row {
    uint64_t address;
    uint32_t line;
    uint32_t file;
};

struct method_lines {
    VECTOR(struct line_row) rows;
    struct strings files;
};

static void add_row(struct method_lines *lines, uint64_t address, uint32_t line, const char *file)
{
    struct line_row row = {address, line, strings_intern(&lines->files, file)};
    bool is_in_order =
        !lines->rows.count || lines->rows.items[lines->rows.count - 1].address <= address;
    if (row.file && is_in_order)
        vector_push(&lines->rows, row);
}

static void find_lines(struct method_lines *lines, const struct image_method *method,
                       struct managed_lines *managed)
{
    const struct code_record *record = &method->record;
    struct cursor logged = record->lines;
    for (struct source_line line = {0}; source_line_next(&logged, &line);) {
        if (line.address - record->code.address < record->code.size)
            add_row(lines, line.address, line.line, line.file);
    }
    if (lines->rows.count || !method->module || !record->code.offset_count)
        return;
    struct symbol_file *symbols = managed_lines_open(managed, method->module->record.path,
                                                     method->module->record.module.guid);
    struct jitagent_offset *offsets =
        copy_bytes(record->offsets, record->code.offset_count * sizeof *offsets);
    size_t count = symbols ? il_map_sort(offsets, record->code.offset_count) : 0;
    for (size_t i = 0; i < count && offsets[i].code_offset < record->code.size; i++) {
        char buffer[PATH_MAX];
        struct text file = text_over(buffer, sizeof buffer);
        uint32_t line = managed_lines_find(managed, symbols, record->code.token,
                                           offsets[i].bytecode_offset, &file);
        if (line)
            add_row(lines, record->code.address + (lines->rows.count ? offsets[i].code_offset : 0),
                    line, file.data);
    }
    free(offsets);
}

static void put(struct section_bytes *section, uint64_t value, size_t size)
{
    vector_append(&section->bytes, &value, size);
}

static void put_string(struct section_bytes *section, const char *string)
{
    vector_append(&section->bytes, string, strlen(string) + 1);
}

/* Signed LEB128, which is also right for unsigned operands. */
static void put_number(struct section_bytes *section, int64_t value)
{
    for (; value >= 64 || value < -64; value >>= 7)
        put(section, (uint64_t)value | 0x80, 1);
    put(section, (uint64_t)value & 0x7f, 1);
}

static size_t open_length(struct section_bytes *section)
{
    put(section, 0, 4);
    return section->bytes.count;
}

static void close_length(struct section_bytes *section, size_t start)
{
    uint32_t length = (uint32_t)(section->bytes.count - start);
    memcpy(section->bytes.items + start - sizeof length, &length, sizeof length);
}

static void put_step(struct section_bytes *section, uint8_t opcode, int64_t operand)
{
    put(section, opcode, 1);
    put_number(section, operand);
}

static void put_line_table(struct section_bytes *section, const struct method_lines *lines,
                           uint64_t end)
{
    /* Instruction length, operations, is_stmt, line base and range, the opcodes, no directories. */
    static const uint8_t parameters[] = {1, 1, 1, 0, 1, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0};
    size_t table = open_length(section);
    put(section, DWARF_VERSION, 2);
    size_t header = open_length(section);
    vector_append(&section->bytes, parameters, sizeof parameters);
    for (uint32_t file = 1; file < strings_count(&lines->files); file++) {
        put_string(section, strings_at(&lines->files, file));
        put(section, 0, 3);
    }
    put(section, 0, 1);
    close_length(section, header);

    struct line_row state = {lines->rows.items[0].address, 1, 1};
    put(section, 9 << 8 | DW_LNE_set_address << 16, 3);
    put(section, state.address, 8);
    vector_each (row, &lines->rows) {
        put_step(section, DW_LNS_advance_pc, (int64_t)(row->address - state.address));
        put_step(section, DW_LNS_advance_line, (int64_t)row->line - state.line);
        if (row->file != state.file)
            put_step(section, DW_LNS_set_file, row->file);
        put(section, DW_LNS_copy, 1);
        state = *row;
    }
    put_step(section, DW_LNS_advance_pc, (int64_t)(end - state.address));
    put(section, 1 << 8 | DW_LNE_end_sequence << 16, 3);
    close_length(section, table);
}

static void put_entry(struct section_bytes *section, uint8_t abbreviation, const char *name,
                      const struct image_method *method)
{
    put(section, abbreviation, 1);
    put_string(section, name);
    put(section, image_method_start(method), 8);
    put(section, method->record.code.size, 8);
}

static void put_unit(struct debug_sections *sections, const struct image_method *method,
                     const struct method_lines *lines)
{
    struct section_bytes *units = &sections->units;
    size_t unit = open_length(units);
    put(units, DWARF_VERSION, 2);
    put(units, 0, 4);
    put(units, sizeof(uint64_t), 1);
    put_entry(units, UNIT_ABBREVIATION, strings_at(&lines->files, 1), method);
    put(units, sections->lines.bytes.count, 4);
    put_entry(units, FUNCTION_ABBREVIATION, method->symbol, method);
    put(units, 0, 1);
    close_length(units, unit);
    put_line_table(&sections->lines, lines, image_method_end(method));
}

void debug_sections_build(struct debug_sections *sections, const struct image *image)
{
    // clang-format off
    static const uint8_t abbreviations[] = {
        UNIT_ABBREVIATION, DW_TAG_compile_unit, DW_CHILDREN_yes,
        DW_AT_name, DW_FORM_string, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data8,
        DW_AT_stmt_list, DW_FORM_sec_offset, 0, 0,
        FUNCTION_ABBREVIATION, DW_TAG_subprogram, DW_CHILDREN_no,
        DW_AT_name, DW_FORM_string, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data8,
        DW_AT_external, DW_FORM_flag_present, 0, 0, 0,
    };
    // clang-format on
    struct managed_lines managed = {0};
    *sections = (struct debug_sections){0};
    for (size_t i = 0; i < image->count; i++) {
        struct method_lines lines = {0};
        find_lines(&lines, image->methods[i], &managed);
        if (lines.rows.count)
            put_unit(sections, image->methods[i], &lines);
        vector_free(&lines.rows);
        strings_free(&lines.files);
    }
    if (sections->units.bytes.count)
        vector_append(&sections->abbreviations.bytes, abbreviations, sizeof abbreviations);
    managed_lines_free(&managed);
}

void debug_sections_free(struct debug_sections *sections)
{
    vector_free(&sections->abbreviations.bytes);
    vector_free(&sections->units.bytes);
    vector_free(&sections->lines.bytes);
}
