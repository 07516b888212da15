#include "tools/space/guest_code.h"

void guest_code_load(struct guest_code *guest, const struct code_sources *sources, uint32_t pid,
                     const struct container *container, uint64_t since, enum source_format best,
                     uint32_t *last_id)
{
    for (struct code_source *source = pointer_map_get(&sources->by_pid, pid); source;
         source = source->next) {
        /* A file that a container wrote speaks for no process outside it. */
        if (source->format >= best || guest->sources[source->format] == source ||
            (source->created && source->created < since) ||
            (path_split(sources->roots, source->path).root && !container->root))
            continue;
        guest->sources[source->format] = source;
        struct code_stream *stream =
            code_stream_open(sources->roots, source->path, false, sources->warnings);
        for (const struct code_record *record;
             stream && (record = code_stream_next(stream, UINT64_MAX));)
            jit_map_apply_timeless(&guest->map, record, stream, last_id);
        code_stream_release(stream);
    }
}

void guest_code_yield(struct guest_code *guest, const struct code_record *record)
{
    if (guest->map.code.blocks.count &&
        (record->type == JITAGENT_LOG_CODE_LOAD || record->type == CODE_RECORD_MOVE))
        jit_map_remove(&guest->map, record->code.address, record->code.address + record->code.size);
}

struct jit_code *guest_code_find(const struct guest_code *guest, uint64_t address)
{
    struct jit_code *code = jit_map_find(&guest->map, address);
    if (code)
        guest->sources[code->stream->format]->used = true;
    return code;
}

void guest_code_copy(struct guest_code *copy, const struct guest_code *guest)
{
    jit_map_copy(&copy->map, &guest->map);
    memcpy(copy->sources, guest->sources, sizeof copy->sources);
}

void guest_code_clear(struct guest_code *guest)
{
    jit_map_clear(&guest->map);
    *guest = (struct guest_code){0};
}
