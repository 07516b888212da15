#include "tools/merge/lines/inlined_frames.h"

#include "common/code_extras.h"

enum {
    DEEPEST_INLINING = 256
};

struct tables {
    struct positions *positions;
    struct cursor frames;
    struct cursor spans;
    struct cursor unread_functions;
    VECTOR(struct jitagent_function) functions;
};

static struct tables tables_of(struct positions *positions, const struct jit_code *code)
{
    return (struct tables){
        .positions = positions,
        .frames = code_extra(code->extras, EXTRA_FRAMES),
        .spans = code_extra(code->extras, EXTRA_SPANS),
        .unread_functions = code_extra(code->extras, EXTRA_FUNCTIONS),
    };
}

static bool read_frame(struct tables *tables, uint32_t index, struct jitagent_frame *frame)
{
    struct cursor item = cursor_from(&tables->frames, (uint64_t)index * sizeof *frame);
    cursor_copy(&item, frame, sizeof *frame);
    while (tables->functions.count <= frame->function && cursor_left(&tables->unread_functions)) {
        const char *name = cursor_string(&tables->unread_functions);
        const char *file = cursor_string(&tables->unread_functions);
        vector_push(&tables->functions, (struct jitagent_function){name, file});
    }
    return !item.failed && frame->function < tables->functions.count;
}

static uint32_t position_of(struct tables *tables, uint32_t index)
{
    struct jitagent_frame chain[DEEPEST_INLINING];
    size_t depth = 0;
    for (; index != JITAGENT_NO_FRAME; index = chain[depth++].caller) {
        if (depth == DEEPEST_INLINING || !read_frame(tables, index, &chain[depth]))
            return 0;
    }
    uint32_t position = 0;
    while (depth--) {
        const struct jitagent_function *function = &tables->functions.items[chain[depth].function];
        const char *name = *function->name ? function->name : "[unknown]";
        position = positions_add(tables->positions, position ? name : NULL, function->file,
                                 chain[depth].line, position);
    }
    return position;
}

bool has_inlined_frames(const struct jit_code *code)
{
    return code_extra(code->extras, EXTRA_SPANS).size > 0;
}

uint32_t inlined_frames_find(struct positions *positions, const struct jit_code *code,
                             uint64_t offset)
{
    struct tables tables = tables_of(positions, code);
    struct jitagent_span span;
    bool is_covered = code_extra_item_at(tables.spans, offset, &span, sizeof span);
    uint32_t position = is_covered ? position_of(&tables, span.frame) : 0;
    vector_free(&tables.functions);
    return position;
}

void inlined_frames_mark(struct positions *positions, const struct jit_code *code)
{
    struct tables tables = tables_of(positions, code);
    struct jitagent_span span;
    for (uint32_t least = 0; cursor_left(&tables.spans) >= sizeof span; least = span.code_offset) {
        cursor_copy(&tables.spans, &span, sizeof span);
        if (span.code_offset < least || span.code_offset >= code->size)
            break;
        struct profile_mark mark = {span.code_offset, position_of(&tables, span.frame),
                                    NO_IL_OFFSET, 0};
        vector_push(&positions->profile->marks, mark);
    }
    vector_free(&tables.functions);
}
