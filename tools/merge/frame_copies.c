#include "tools/merge/frame_copies.h"

static uint32_t copy_text(struct frame_copies *copies, uint32_t number)
{
    return profile_intern(copies->to, profile_string(copies->from, number));
}

static uint32_t copy_module(struct frame_copies *copies, uint32_t number)
{
    if (number && !word_map_get(&copies->modules, number)) {
        struct profile_module module = copies->from->modules.items[number];
        module.name = copy_text(copies, module.name);
        module.path = copy_text(copies, module.path);
        module.build_id = copy_text(copies, module.build_id);
        word_map_put(&copies->modules, number, copies->to->modules.count);
        vector_push(&copies->to->modules, module);
        vector_push(&copies->to->module_roots, NULL);
    }
    return (uint32_t)word_map_get(&copies->modules, number);
}

/* Callers come first, since they must have lower numbers. */
static uint32_t copy_position(struct frame_copies *copies, uint32_t number)
{
    VECTOR(uint32_t) chain = {0};
    for (uint32_t at = number; at && !word_map_get(&copies->positions, at);
         at = copies->from->positions.items[at].caller)
        vector_push(&chain, at);
    while (chain.count) {
        uint32_t at = chain.items[--chain.count];
        struct profile_position position = copies->from->positions.items[at];
        position.function = copy_text(copies, position.function);
        position.file = copy_text(copies, position.file);
        position.text = copy_text(copies, position.text);
        position.module = copy_module(copies, position.module);
        position.caller = (uint32_t)word_map_get(&copies->positions, position.caller);
        word_map_put(&copies->positions, at, copies->to->positions.count);
        vector_push(&copies->to->positions, position);
    }
    vector_free(&chain);
    return (uint32_t)word_map_get(&copies->positions, number);
}

/* Without its listing. */
static uint32_t copy_code(struct frame_copies *copies, uint32_t number)
{
    if (number && !word_map_get(&copies->codes, number)) {
        struct profile_code code = copies->from->codes.items[number];
        code.name = copy_text(copies, code.name);
        code.tier = copy_text(copies, code.tier);
        code.module = copy_module(copies, code.module);
        code.first_byte = code.byte_count = code.first_mark = code.mark_count = 0;
        word_map_put(&copies->codes, number, copies->to->codes.count);
        vector_push(&copies->to->codes, code);
    }
    return (uint32_t)word_map_get(&copies->codes, number);
}

static void copy_listing(struct frame_copies *copies, const struct profile_code *source,
                         uint32_t number)
{
    struct profile *to = copies->to;
    struct profile_code *code = &to->codes.items[number];
    if (code->byte_count || !source->byte_count ||
        to->bytes.count > UINT32_MAX - source->byte_count)
        return;
    code->first_byte = (uint32_t)to->bytes.count;
    code->byte_count = source->byte_count;
    code->first_mark = (uint32_t)to->marks.count;
    code->mark_count = source->mark_count;
    vector_append(&to->bytes, copies->from->bytes.items + source->first_byte, source->byte_count);
    for (uint32_t i = 0; i < source->mark_count; i++) {
        struct profile_mark mark = copies->from->marks.items[source->first_mark + i];
        mark.position = copy_position(copies, mark.position);
        mark.target = copy_code(copies, mark.target);
        vector_push(&to->marks, mark);
    }
}

uint32_t frame_copies_get(struct frame_copies *copies, uint32_t number)
{
    if (number && !word_map_get(&copies->frames, number)) {
        struct profile_frame frame = copies->from->frames.items[number];
        const struct profile_code *source = &copies->from->codes.items[frame.code];
        frame.code = copy_code(copies, frame.code);
        frame.position = copy_position(copies, frame.position);
        copy_listing(copies, source, frame.code);
        word_map_put(&copies->frames, number, copies->to->frames.count);
        vector_push(&copies->to->frames, frame);
    }
    return (uint32_t)word_map_get(&copies->frames, number);
}

void frame_copies_free(struct frame_copies *copies)
{
    word_map_free(&copies->frames);
    word_map_free(&copies->codes);
    word_map_free(&copies->positions);
    word_map_free(&copies->modules);
}
