#include "tools/merge/names/stub_names.h"

/* The name of the method that starts at `target`, or 0. Dynamic methods, which have no token, are
 * left out, because each takes over the stubs of those that were freed. */
static uint32_t method_at(struct symbolizer *symbolizer, const struct process *process,
                          uint64_t target)
{
    struct site site;
    if (!process_find(process, target, &site) ||
        (site.code ? site.offset || !site.code->token : site.module->is_memory))
        return 0;
    uint32_t number = symbolize_code(symbolizer, &site);
    const struct profile_code *code = &symbolizer->profile->codes.items[number];
    bool is_method = code->flags & CODE_IS_MANAGED && code->kind != CODE_STUB;
    return is_method && !(code->flags & CODE_IS_UNNAMED) ? code->name : 0;
}

static uint32_t add_stub_frame(struct profile *profile, const char *kind, uint32_t method)
{
    char *name = format_string(STUB_NAME " %s%s%s", kind, method ? " for " : "",
                               profile_string(profile, method));
    struct profile_code code = {
        .name = profile_intern(profile, name), .kind = CODE_STUB, .flags = CODE_IS_MANAGED};
    free(name);
    vector_push(&profile->frames,
                (struct profile_frame){(uint32_t)profile->codes.count, 0, 0, NO_IL_OFFSET});
    vector_push(&profile->codes, code);
    return (uint32_t)profile->frames.count - 1;
}

uint32_t name_stub(struct symbolizer *symbolizer, const struct process *process, uint64_t address,
                   uint64_t time, uint32_t frame)
{
    struct profile *profile = symbolizer->profile;
    const struct profile_code *code = &profile->codes.items[profile->frames.items[frame].code];
    const struct stub_note *note = code->kind == CODE_STUB && !code->size
                                       ? glue_notes_stub(&symbolizer->glue, process, address, time)
                                       : NULL;
    if (!note)
        return frame;
    uint32_t method = method_at(symbolizer, process, note->target);
    uint64_t key = word_of_pair(note->kind, method);
    if (!word_map_get(&symbolizer->stub_frames, key))
        word_map_put(
            &symbolizer->stub_frames, key,
            add_stub_frame(profile, strings_at(&symbolizer->glue.names, note->kind), method));
    return (uint32_t)word_map_get(&symbolizer->stub_frames, key);
}
