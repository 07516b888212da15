#include "tools/space/jit_code.h"

static void release_module(struct jit_module *module)
{
    if (!module || --module->references)
        return;
    code_stream_release(module->stream);
    free(module);
}

static void release_code(struct jit_code *code)
{
    if (--code->references)
        return;
    release_module(code->module);
    code_stream_release(code->stream);
    free(code);
}

void jit_map_remove(struct jit_map *map, uint64_t start, uint64_t end)
{
    for (struct range taken; range_map_take(&map->code, start, end, &taken);)
        release_code(taken.value);
}

static void insert(struct jit_map *map, struct jit_code code)
{
    code.references = 1;
    code.stream->references++;
    if (code.module)
        code.module->references++;
    jit_map_remove(map, code.address, code.address + code.size);
    range_map_insert(&map->code, (struct range){code.address, code.address + code.size,
                                                copy_bytes(&code, sizeof code), 0});
}

static void load_code(struct jit_map *map, const struct code_record *record,
                      struct code_stream *stream, uint32_t id)
{
    const struct jitagent_log_code *logged = &record->code;
    struct jit_code code = {
        .id = id,
        .stream = stream,
        .module = pointer_map_get(&map->modules, logged->module),
        .address = logged->address,
        .first_address = logged->first_address ? logged->first_address : logged->address,
        .size = logged->size,
        .lines = record->lines,
        .extras = record->extras,
        .inlining = record->extras,
        .eh_frame = record->eh_frame,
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
    insert(map, code);
}

/* A name lies in its record, so the same pointer means the same record. */
static bool was_previewed(const struct jit_map *map, const struct code_record *record)
{
    const struct jit_code *code =
        record->code.flags & JITAGENT_CODE_LATE ? jit_map_find(map, record->code.address) : NULL;
    return code && code->name == record->name && code->address == record->code.address;
}

static void move_code(struct jit_map *map, const struct code_record *record, uint32_t id)
{
    const struct range *old = range_map_find(&map->code, record->code.method);
    if (!old || old->end - old->start != record->code.size) {
        /* Whatever has moved here, it is not what was here before. */
        jit_map_remove(map, record->code.address, record->code.address + record->code.size);
        return;
    }
    struct jit_code *code = old->value;
    struct jit_code moved = *code;
    moved.id = id;
    moved.address = record->code.address;
    code->references++;
    jit_map_remove(map, code->address, code->address + code->size);
    insert(map, moved);
    release_code(code);
}

static void amend_code(struct jit_map *map, const struct code_record *record,
                       const struct code_stream *stream)
{
    struct jit_code *code = jit_map_find(map, record->code.address);
    if (!code || code->stream != stream || code->address != record->code.address)
        return;
    if (record->type == JITAGENT_LOG_CODE_FRAMES) {
        code->inlining = record->extras;
    } else {
        code->offsets = record->offsets;
        code->offset_count = record->code.offset_count;
    }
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
    struct jit_module module = {.references = 1,
                                .stream = stream,
                                .name = record->name,
                                .path = record->path,
                                .image = record->module.image};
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
    } else if (record->type == JITAGENT_LOG_CODE_OFFSETS ||
               record->type == JITAGENT_LOG_CODE_FRAMES) {
        amend_code(map, record, stream);
    } else if (record->type == JITAGENT_LOG_CODE_LOAD) {
        if (!was_previewed(map, record))
            load_code(map, record, stream, ++*last_id);
    } else if (record->type == CODE_RECORD_PREVIEW) {
        const struct jit_code *next = jit_map_next(map, record->code.address);
        if (!next || next->address >= record->code.address + record->code.size)
            load_code(map, record, stream, ++*last_id);
    } else if (record->type == JITAGENT_LOG_CODE_UNLOAD) {
        jit_map_remove(map, record->code.address, record->code.address + record->code.size);
    } else if (record->type == CODE_RECORD_MOVE) {
        move_code(map, record, ++*last_id);
    }
}

static void mark_ambiguous(struct jit_map *map, struct range range)
{
    for (struct range old; range_map_take(&map->ambiguous, range.start, range.end, &old);) {
        range.start = SMALLER(range.start, old.start);
        range.end = LARGER(range.end, old.end);
    }
    range_map_insert(&map->ambiguous, range);
}

bool jit_map_apply_timeless(struct jit_map *map, const struct code_record *record,
                            struct code_stream *stream, uint32_t *last_id)
{
    bool is_load = record->type == JITAGENT_LOG_CODE_LOAD;
    bool is_move = record->type == CODE_RECORD_MOVE;
    if (record->type == JITAGENT_LOG_CODE_UNLOAD || record->type == JITAGENT_LOG_MODULE_UNLOAD)
        return false;
    const struct jit_code *moving = is_move ? jit_map_find(map, record->code.method) : NULL;
    uint64_t end = record->code.address + record->code.size;
    bool clashes = false;
    for (const struct jit_code *old = is_load || is_move ? jit_map_next(map, record->code.address)
                                                         : NULL;
         old && old->address < end; old = jit_map_next(map, old->address + old->size)) {
        if (is_load ? strcmp(old->name, record->name) == 0 : old == moving)
            continue;
        mark_ambiguous(map, (struct range){.start = old->address, .end = old->address + old->size});
        clashes = true;
    }
    /* What a move leaves behind was this method's, until another takes it. */
    if (moving && moving->size == record->code.size) {
        struct jit_code copy = *moving;
        copy.id = ++*last_id;
        copy.address = record->code.address;
        insert(map, copy);
    } else if (!is_move) {
        jit_map_apply(map, record, stream, last_id);
    }
    return clashes;
}

const struct jit_module *jit_map_image_below(const struct jit_map *map, uint64_t address)
{
    const struct jit_module *nearest = NULL;
    pointer_map_each (const struct jit_module, module, &map->modules) {
        if (module->image <= address && module->image > (nearest ? nearest->image : 0))
            nearest = module;
    }
    return nearest;
}

void jit_map_follow(struct jit_map *map, const struct jit_map *earlier, bool is_whole)
{
    for (struct jit_code *code = jit_map_next(map, 0); code;) {
        uint64_t end = code->address + code->size;
        const struct jit_code *old = jit_map_find(earlier, code->address);
        if (old && old->address == code->address && old->size == code->size &&
            strcmp(old->name, code->name) == 0 && (is_whole || old->load_time == code->load_time))
            code->id = old->id;
        else if (!old && is_whole && !(code->flags & JITAGENT_CODE_LATE))
            jit_map_remove(map, code->address, end);
        code = jit_map_next(map, end);
    }
}

void jit_map_copy(struct jit_map *copy, const struct jit_map *map)
{
    range_map_copy(&copy->code, &map->code);
    range_map_copy(&copy->ambiguous, &map->ambiguous);
    jit_map_each (code, map)
        code->references++;
    copy->modules = map->modules;
    copy->modules.slots =
        copy_bytes(map->modules.slots, map->modules.capacity * sizeof *map->modules.slots);
    pointer_map_each (struct jit_module, module, &map->modules)
        module->references++;
}

void jit_map_clear(struct jit_map *map)
{
    jit_map_remove(map, 0, UINT64_MAX);
    range_map_free(&map->code);
    range_map_free(&map->ambiguous);
    pointer_map_each (struct jit_module, module, &map->modules)
        release_module(module);
    word_map_free(&map->modules);
}
