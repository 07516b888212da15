#include "tools/space/jit_code.h"

static void release_module(struct jit_module *module)
{
    if (!module || --module->references)
        return;
    code_stream_release(module->stream);
    free(module);
}

void jit_map_remove(struct jit_map *map, uint64_t start, uint64_t end)
{
    for (struct range taken; range_map_take(&map->code, start, end, &taken);) {
        struct jit_code *code = taken.value;
        if (--code->references)
            continue;
        release_module(code->module);
        code_stream_release(code->stream);
        free(code);
    }
}

static void load_code(struct jit_map *map, const struct code_record *record,
                      struct code_stream *stream, uint32_t id)
{
    const struct jitagent_log_code *logged = &record->code;
    struct jit_code code = {
        .references = 1,
        .id = id,
        .stream = stream,
        .module = pointer_map_get(&map->modules, logged->module),
        .address = logged->address,
        .size = logged->size,
        .method = logged->method,
        .load_time = record->time,
        .name = record->name,
        .tier = record->tier,
        .bytes = record->bytes,
        .offsets = record->offsets,
        .offset_count = logged->offset_count,
        .token = logged->token,
        .kind = logged->kind,
        .flags = logged->flags,
    };
    stream->references++;
    if (code.module)
        code.module->references++;
    range_map_insert(&map->code, (struct range){code.address, code.address + code.size,
                                                copy_bytes(&code, sizeof code), 0});
}

static void unload_module(struct jit_map *map, uint64_t id)
{
    struct jit_module *module = pointer_map_get(&map->modules, id);
    if (!module)
        return;
    for (struct jit_code *code = jit_map_next(map, 0); code && module->references > 1;) {
        uint64_t end = code->address + code->size;
        if (code->module == module)
            jit_map_remove(map, code->address, end);
        code = jit_map_next(map, end);
    }
    word_map_remove(&map->modules, id);
    release_module(module);
}

static void load_module(struct jit_map *map, const struct code_record *record,
                        struct code_stream *stream)
{
    struct jit_module module = {
        .references = 1, .stream = stream, .name = record->name, .path = record->path};
    memcpy(module.guid, record->module.guid, sizeof module.guid);
    stream->references++;
    struct jit_module *earlier = pointer_map_get(&map->modules, record->module.id);
    pointer_map_put(&map->modules, record->module.id, copy_bytes(&module, sizeof module));
    release_module(earlier);
}

void jit_map_apply(struct jit_map *map, const struct code_record *record,
                   struct code_stream *stream, uint32_t *last_id)
{
    if (record->type == JITAGENT_LOG_MODULE_LOAD) {
        load_module(map, record, stream);
    } else if (record->type == JITAGENT_LOG_MODULE_UNLOAD) {
        unload_module(map, record->module.id);
    } else if (record->type == JITAGENT_LOG_CODE_OFFSETS) {
        struct jit_code *code = jit_map_find(map, record->code.address);
        if (code && code->stream == stream && code->address == record->code.address) {
            code->offsets = record->offsets;
            code->offset_count = record->code.offset_count;
        }
    } else {
        jit_map_remove(map, record->code.address, record->code.address + record->code.size);
        if (record->type == JITAGENT_LOG_CODE_LOAD)
            load_code(map, record, stream, ++*last_id);
    }
}

void jit_map_copy(struct jit_map *copy, const struct jit_map *map)
{
    range_map_copy(&copy->code, &map->code);
    jit_map_each (code, map)
        code->references++;
    copy->modules = map->modules;
    copy->modules.slots =
        copy_bytes(map->modules.slots, map->modules.capacity * sizeof *map->modules.slots);
    struct jit_module *module;
    for (size_t position = 0; (module = pointer_map_next(&map->modules, &position));)
        module->references++;
}

void jit_map_clear(struct jit_map *map)
{
    jit_map_remove(map, 0, UINT64_MAX);
    range_map_free(&map->code);
    struct jit_module *module;
    for (size_t position = 0; (module = pointer_map_next(&map->modules, &position));)
        release_module(module);
    word_map_free(&map->modules);
}
