#include "tools/merge/lines/inlined_frames.h"

#include "common/code_extras.h"

struct inlined_frames inlined_frames_open(struct positions *positions, struct managed_lines *lines,
                                          const struct jit_map *map, const struct jit_code *code)
{
    struct cursor tables = code ? code->inlining : (struct cursor){0};
    return (struct inlined_frames){
        .positions = positions,
        .lines = lines,
        .map = map,
        .frames = code_extra(tables, EXTRA_FRAMES),
        .spans = code_extra(tables, EXTRA_SPANS),
        .definitions = code_extra(tables, EXTRA_DEFINITIONS),
        .unread_functions = code_extra(tables, EXTRA_FUNCTIONS),
    };
}

void inlined_frames_close(struct inlined_frames *tables)
{
    vector_free(&tables->functions);
}

static bool has_function(struct inlined_frames *tables, uint32_t index)
{
    while (tables->functions.count <= index && cursor_left(&tables->unread_functions)) {
        const char *name = cursor_string(&tables->unread_functions);
        const char *file = cursor_string(&tables->unread_functions);
        vector_push(&tables->functions, (struct jitagent_function){name, file});
    }
    return index < tables->functions.count;
}

bool inlined_frames_read(struct inlined_frames *tables, uint32_t index,
                         struct jitagent_frame *frame)
{
    struct cursor item = cursor_from(&tables->frames, (uint64_t)index * sizeof *frame);
    cursor_copy(&item, frame, sizeof *frame);
    return !item.failed && has_function(tables, frame->function);
}

struct jitagent_definition inlined_frames_definition(const struct inlined_frames *tables,
                                                     uint32_t function)
{
    struct jitagent_definition definition;
    struct cursor item = cursor_from(&tables->definitions, function * sizeof definition);
    cursor_copy(&item, &definition, sizeof definition);
    return definition;
}

static uint32_t add_by_definition(struct inlined_frames *tables, const struct jitagent_frame *frame,
                                  const char *name, uint32_t caller)
{
    struct jitagent_definition definition = inlined_frames_definition(tables, frame->function);
    const struct jit_module *module =
        definition.token ? pointer_map_get(&tables->map->modules, definition.module) : NULL;
    struct symbol_file *symbols =
        module ? managed_lines_open(tables->lines, module->path, module->guid) : NULL;
    char buffer[PATH_MAX];
    struct text file = text_over(buffer, sizeof buffer);
    uint32_t line =
        managed_lines_find(tables->lines, symbols, definition.token, frame->line, &file);
    uint32_t number =
        module && caller ? positions_add_module(tables->positions, module->name, module->path, NULL)
                         : 0;
    return positions_add_in(tables->positions, number, name, line ? file.data : NULL, line, caller);
}

static uint32_t add_position(struct inlined_frames *tables, const struct jitagent_frame *frame,
                             uint32_t caller)
{
    const struct jitagent_function *function = &tables->functions.items[frame->function];
    const char *name = !caller ? NULL : *function->name ? function->name : "[unknown]";
    return tables->definitions.size
               ? add_by_definition(tables, frame, name, caller)
               : positions_add(tables->positions, name, function->file, frame->line, caller);
}

uint32_t inlined_frames_position(struct inlined_frames *tables, uint32_t frame, uint32_t own)
{
    struct jitagent_frame chain[DEEPEST_INLINING];
    size_t depth = 0;
    for (; frame != JITAGENT_NO_FRAME; frame = chain[depth++].caller) {
        if (depth == DEEPEST_INLINING || !inlined_frames_read(tables, frame, &chain[depth]))
            return own;
    }
    uint32_t position = own;
    if (tables->definitions.size && depth && --depth && !own)
        position = positions_add(tables->positions, NULL, NULL, 0, 0);
    while (depth--)
        position = add_position(tables, &chain[depth], position);
    return position;
}

struct jitagent_span inlined_frames_span_at(const struct inlined_frames *tables, uint64_t offset)
{
    struct jitagent_span span = {0, JITAGENT_NO_FRAME};
    code_extra_item_at(tables->spans, offset, &span, sizeof span);
    return span;
}

void inlined_frames_mark(struct inlined_frames *tables, uint64_t size)
{
    struct cursor spans = tables->spans;
    struct jitagent_span span;
    for (uint32_t least = 0; cursor_left(&spans) >= sizeof span; least = span.code_offset) {
        cursor_copy(&spans, &span, sizeof span);
        if (span.code_offset < least || span.code_offset >= size)
            break;
        struct profile_mark mark = {
            span.code_offset, inlined_frames_position(tables, span.frame, 0), NO_IL_OFFSET, 0};
        vector_push(&tables->positions->profile->marks, mark);
    }
}

void inlined_frames_mark_unplaced(struct inlined_frames *tables, uint64_t size)
{
    has_function(tables, UINT32_MAX);
    bool *is_placed = allocate(tables->functions.count + 1, sizeof *is_placed);
    struct jitagent_frame frame;
    struct jitagent_span span;
    for (struct cursor spans = tables->spans; cursor_left(&spans) >= sizeof span;) {
        cursor_copy(&spans, &span, sizeof span);
        frame.caller = span.frame;
        for (int i = 0; i < DEEPEST_INLINING && inlined_frames_read(tables, frame.caller, &frame);
             i++)
            is_placed[frame.function] = true;
    }
    for (size_t i = 1; i < tables->functions.count; i++) {
        if (!is_placed[i] && *tables->functions.items[i].name)
            positions_mark_unplaced(tables->positions, tables->functions.items[i].name, size);
    }
    free(is_placed);
}
