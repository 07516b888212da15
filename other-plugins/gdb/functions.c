#include "other-plugins/gdb/functions.h"

#include "other-plugins/gdb/frames.h"
#include "other-plugins/gdb/lines.h"

static struct list lines_of_function(const struct lines *lines, const struct object_symbol *symbol)
{
    struct list own = {0};
    const struct line_row *rows = lines->rows.items;
    if (!rows)
        return own;
    size_t end = list_first_from(&lines->rows, sizeof *rows, symbol->address + symbol->size);
    for (size_t i = list_first_from(&lines->rows, sizeof *rows, symbol->address); i < end; i++) {
        struct jitagent_line line = {(uint32_t)(rows[i].address - symbol->address), rows[i].line,
                                     rows[i].file};
        if (i + 1 == end || rows[i + 1].address != rows[i].address)
            list_add(&own, &line, sizeof line);
    }
    return own;
}

void object_each_function(const struct object *object, bool with_lines,
                          void (*take)(void *context, struct jitagent_code *code), void *context)
{
    struct frames frames;
    struct lines lines = {0};
    frames_read(&frames, object);
    if (with_lines)
        lines_read(&lines, object);
    struct object_symbol symbol;
    for (uint64_t i = 0; object_symbol(object, i, &symbol); i++) {
        if (!symbol.is_function)
            continue;
        struct list own_lines = lines_of_function(&lines, &symbol);
        struct section_copy rules = frames_of_function(&frames, symbol.address);
        struct jitagent_code code = {
            .struct_size = sizeof code,
            .address = (const void *)(uintptr_t)symbol.address,
            .size = symbol.size,
            .name = symbol.name,
            .lines = own_lines.items,
            .line_count = own_lines.is_incomplete ? 0 : (uint32_t)own_lines.count,
            .eh_frame = rules.data,
            .eh_frame_size = rules.size,
            .eh_frame_address = rules.address,
        };
        take(context, &code);
        free(rules.data);
        free(own_lines.items);
    }
    lines_free(&lines);
    frames_free(&frames);
}
