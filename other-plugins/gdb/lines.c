#include "other-plugins/gdb/lines.h"

#include "common/text.h"

#include <dwarf.h>
#include <limits.h>

struct unit {
    struct lines *lines;
    struct cursor strings, line_strings;
    uint16_t version;
    uint8_t instruction_size;
    int8_t line_base;
    uint8_t line_range;
    uint8_t first_special;
    const uint8_t *operand_counts;
    struct list directories; /* const char * */
    size_t first_path;       /* in `lines->paths` */
};

static const char *directory_at(const struct unit *unit, uint64_t index)
{
    const char *const *all = unit->directories.items;
    return index < unit->directories.count ? all[index] : "";
}

/* Directory 0 is that of the compilation, which only DWARF 5 has in this section. */
static void add_file(struct unit *unit, const char *name, uint64_t directory)
{
    const char *parts[] = {directory ? directory_at(unit, 0) : "", directory_at(unit, directory),
                           name};
    size_t size = 4;
    for (size_t i = 0; i < 3; i++)
        size += strnlen(parts[i], PATH_MAX) + 1;
    struct list *paths = &unit->lines->paths;
    char *path = malloc(size);
    list_add(paths, &path, sizeof path);
    if (!path || paths->is_incomplete) {
        free(path);
        return;
    }
    struct text text = text_over(path, size);
    for (size_t i = 0; i < 3; i++) {
        if (parts[i][0] == '/')
            text = text_over(path, size);
        text_add(&text, text.length && *parts[i] ? "/" : "");
        text_add(&text, parts[i]);
    }
}

static void read_old_tables(struct unit *unit, struct cursor *header)
{
    const char *name = "";
    do
        list_add(&unit->directories, &name, sizeof name);
    while (*(name = cursor_string(header)));
    add_file(unit, "", 0); /* files count from 1 */
    while (*(name = cursor_string(header))) {
        add_file(unit, name, cursor_uleb128(header));
        cursor_uleb128(header); /* its time and size */
        cursor_uleb128(header);
    }
}

/* Sets either `text` or `number`. */
static void read_form(const struct unit *unit, struct cursor *header, uint64_t form,
                      const char **text, uint64_t *number)
{
    struct cursor strings = form == DW_FORM_strp ? unit->strings : unit->line_strings;
    switch (form) {
    case DW_FORM_string: *text = cursor_string(header); break;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        cursor_seek(&strings, cursor_u32(header));
        *text = cursor_string(&strings);
        break;
    case DW_FORM_udata: *number = cursor_uleb128(header); break;
    case DW_FORM_data1: *number = cursor_u8(header); break;
    case DW_FORM_data2: *number = cursor_u16(header); break;
    case DW_FORM_data4: *number = cursor_u32(header); break;
    case DW_FORM_data8: *number = cursor_u64(header); break;
    case DW_FORM_data16: cursor_take(header, 16); break;
    case DW_FORM_block: cursor_take(header, cursor_uleb128(header)); break;
    default: header->failed = true;
    }
}

static void read_table(struct unit *unit, struct cursor *header, bool has_files)
{
    uint8_t field_count = cursor_u8(header);
    const struct cursor first_format = *header;
    for (unsigned i = 0; i < 2U * field_count; i++)
        cursor_uleb128(header);
    for (uint64_t count = cursor_uleb128(header); count && field_count && !header->failed;
         count--) {
        struct cursor formats = first_format;
        const char *name = "";
        uint64_t directory = 0;
        for (unsigned i = 0; i < field_count; i++) {
            uint64_t content = cursor_uleb128(&formats);
            const char *text = "";
            uint64_t number = 0;
            read_form(unit, header, cursor_uleb128(&formats), &text, &number);
            name = content == DW_LNCT_path ? text : name;
            directory = content == DW_LNCT_directory_index ? number : directory;
        }
        if (has_files)
            add_file(unit, name, directory);
        else
            list_add(&unit->directories, &name, sizeof name);
    }
}

/* Leaves `bytes` at the program. */
static bool read_header(struct unit *unit, struct cursor *bytes)
{
    unit->version = cursor_u16(bytes);
    cursor_take(bytes, unit->version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
    uint32_t size = cursor_u32(bytes);
    struct cursor header = cursor_slice(bytes, bytes->at, size);
    cursor_take(bytes, size);
    unit->instruction_size = cursor_u8(&header);
    cursor_take(&header, unit->version >= 4 ? 2 : 1); /* operations per instruction, is_stmt */
    unit->line_base = (int8_t)cursor_u8(&header);
    unit->line_range = cursor_u8(&header);
    unit->first_special = cursor_u8(&header);
    unit->operand_counts = cursor_take(&header, unit->first_special - 1U);
    if (header.failed || unit->version < 2 || unit->version > 5 || !unit->line_range)
        return false;
    if (unit->version < 5) {
        read_old_tables(unit, &header);
    } else {
        read_table(unit, &header, false);
        read_table(unit, &header, true);
    }
    return !header.failed;
}

struct position {
    uint64_t address;
    uint64_t file;
    uint32_t line;
};

static const struct position first_position = {.file = 1, .line = 1};

static void add_row(const struct unit *unit, const struct position *position)
{
    struct lines *lines = unit->lines;
    char *const *paths = lines->paths.items;
    const char *file = position->file < lines->paths.count - unit->first_path
                           ? paths[unit->first_path + position->file]
                           : NULL;
    struct line_row row = {position->address, file ? file : "", file && *file ? position->line : 0,
                           (uint32_t)lines->rows.count};
    list_add(&lines->rows, &row, sizeof row);
}

/* The end of a sequence needs no row, since each function takes only those within it. */
static void run_extended(struct cursor *program, struct position *position)
{
    uint64_t size = cursor_uleb128(program);
    struct cursor operands = cursor_slice(program, program->at, size);
    cursor_take(program, size);
    uint8_t opcode = cursor_u8(&operands);
    if (opcode == DW_LNE_end_sequence)
        *position = first_position;
    else if (opcode == DW_LNE_set_address)
        position->address = cursor_unsigned(&operands, cursor_left(&operands));
}

static void run_program(const struct unit *unit, struct cursor program)
{
    struct position position = first_position;
    while (cursor_left(&program)) {
        uint8_t opcode = cursor_u8(&program);
        uint64_t steps = 0;
        bool is_special = opcode >= unit->first_special;
        if (is_special) {
            unsigned special = opcode - unit->first_special;
            steps = special / unit->line_range;
            position.line += (uint32_t)unit->line_base + special % unit->line_range;
        } else if (opcode == 0) {
            run_extended(&program, &position);
        } else if (opcode == DW_LNS_advance_pc) {
            steps = cursor_uleb128(&program);
        } else if (opcode == DW_LNS_const_add_pc) {
            steps = (UINT8_MAX - unit->first_special) / unit->line_range;
        } else if (opcode == DW_LNS_fixed_advance_pc) {
            position.address += cursor_u16(&program);
        } else if (opcode == DW_LNS_advance_line) {
            position.line += (uint32_t)cursor_sleb128(&program);
        } else if (opcode == DW_LNS_set_file) {
            position.file = cursor_uleb128(&program);
        } else {
            for (unsigned i = 0; i < unit->operand_counts[opcode - 1]; i++)
                cursor_uleb128(&program);
        }
        position.address += steps * unit->instruction_size;
        if (is_special || opcode == DW_LNS_copy)
            add_row(unit, &position);
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct line_row *a = left;
    const struct line_row *b = right;
    if (a->address != b->address)
        return a->address > b->address ? 1 : -1;
    return (a->order > b->order) - (a->order < b->order);
}

void lines_read(struct lines *lines, const struct object *object)
{
    struct section_copy section = object_relocated_section(object, ".debug_line");
    const struct unit model = {.lines = lines,
                               .strings = object_section(object, ".debug_str"),
                               .line_strings = object_section(object, ".debug_line_str")};
    for (struct cursor rest = cursor_over(section.data, section.size); cursor_left(&rest);) {
        uint32_t size = cursor_u32(&rest);
        struct cursor bytes = cursor_slice(&rest, rest.at, size);
        cursor_take(&rest, size);
        struct unit unit = model;
        unit.first_path = lines->paths.count;
        if (read_header(&unit, &bytes))
            run_program(&unit, bytes);
        free(unit.directories.items);
    }
    free(section.data);
    /* The last row that there was room for would claim the rest of its function. */
    if (lines->rows.is_incomplete)
        lines->rows.count = 0;
    if (lines->rows.count)
        qsort(lines->rows.items, lines->rows.count, sizeof(struct line_row), compare_rows);
}

void lines_free(struct lines *lines)
{
    char **paths = lines->paths.items;
    for (size_t i = 0; i < lines->paths.count; i++)
        free(paths[i]);
    free(paths);
    free(lines->rows.items);
}
