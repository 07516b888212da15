#include "agent/log/code_log.h"

#include "agent/log/code_extras.h"
#include "agent/log/log_file.h"
#include "common/basics.h"

#include <errno.h>

enum {
    MOST_LINE_BYTES = 16 << 20,
};

int code_log_module_load(const struct jitagent_module *module)
{
    struct jitagent_log_module fixed = {.id = module->id, .image = (uintptr_t)module->image};
    memcpy(fixed.guid, module->guid, sizeof fixed.guid);
    struct log_draft draft;
    int result = log_file_begin(&draft, JITAGENT_LOG_MODULE_LOAD, &fixed, sizeof fixed,
                                log_string_size(module->name) + log_string_size(module->path));
    if (result != 0)
        return result;
    log_draft_add_string(&draft, module->name);
    log_draft_add_string(&draft, module->path);
    return log_file_commit(&draft);
}

int code_log_module_unload(uint64_t id)
{
    return log_file_append(JITAGENT_LOG_MODULE_UNLOAD, &id, sizeof id);
}

/* A jitdump's way to say "the same file again". */
static const char *file_of_line(const struct jitagent_line *lines, uint32_t index)
{
    return index > 0 && lines[index].file == lines[index - 1].file ? "\xff" : lines[index].file;
}

int code_log_code_load(const struct jitagent_code *code)
{
    bool has_bytes =
        code->size <= JITAGENT_MAX_CODE_BYTES && !(code->flags & JITAGENT_CODE_BYTECODE);
    struct jitagent_log_code fixed = {
        .address = (uintptr_t)code->address,
        .size = code->size,
        .module = code->module,
        .method = code->method,
        .compile_start = code->compile_start,
        .token = code->token,
        .kind = (uint16_t)code->kind,
        .flags = (uint16_t)code->flags,
        .offset_count = code->offsets ? SMALLER(code->offset_count, JITAGENT_MAX_OFFSETS) : 0,
        .byte_count = has_bytes ? (uint32_t)code->size : 0,
    };
    uint32_t line_count = 0;
    for (; code->lines && line_count < code->line_count && fixed.lines_size < MOST_LINE_BYTES;
         line_count++)
        fixed.lines_size += 16 + (uint32_t)log_string_size(file_of_line(code->lines, line_count));
    size_t offsets_size = fixed.offset_count * sizeof *code->offsets;
    struct extras_plan extras;
    fixed.extras_size = code_extras_plan(code, &extras);
    struct log_draft draft;
    int result =
        log_file_begin(&draft, JITAGENT_LOG_CODE_LOAD, &fixed, sizeof fixed,
                       offsets_size + log_string_size(code->name) + log_string_size(code->tier) +
                           fixed.byte_count + fixed.lines_size + fixed.extras_size);
    if (result != 0) {
        code_log_code_unload(code->address, code->size); /* what it replaces */
        return result;
    }
    log_draft_add(&draft, code->offsets, offsets_size);
    log_draft_add_string(&draft, code->name);
    log_draft_add_string(&draft, code->tier);
    if (code->flags & JITAGENT_CODE_READABLE)
        log_draft_add(&draft, code->address, fixed.byte_count);
    else if (!log_draft_add_safely(&draft, code->address, fixed.byte_count))
        ((struct jitagent_log_code *)(draft.record + 1))->byte_count = 0;
    for (uint32_t i = 0; i < line_count; i++) {
        const uint64_t address_and_line[] = {fixed.address + code->lines[i].code_offset,
                                             code->lines[i].line};
        log_draft_add(&draft, address_and_line, sizeof address_and_line);
        log_draft_add_string(&draft, file_of_line(code->lines, i));
    }
    code_extras_write(&draft, code, &extras);
    return log_file_commit(&draft);
}

int code_log_code_move(const void *from, const void *to, size_t size)
{
    struct jitagent_log_code fixed = {
        .address = (uintptr_t)to, .size = size, .method = (uintptr_t)from};
    return log_file_append(JITAGENT_LOG_CODE_MOVE, &fixed,
                           offsetof(struct jitagent_log_code, compile_start));
}

int code_log_code_unload(const void *address, size_t size)
{
    uint64_t range[] = {(uintptr_t)address, size};
    return log_file_append(JITAGENT_LOG_CODE_UNLOAD, range, sizeof range);
}

int code_log_code_offsets(const void *address, const struct jitagent_offset *offsets, size_t count)
{
    struct jitagent_log_code fixed = {
        .address = (uintptr_t)address,
        .size = 1,
        .offset_count = (uint32_t)SMALLER(count, JITAGENT_MAX_OFFSETS),
    };
    size_t size = fixed.offset_count * sizeof *offsets;
    struct log_draft draft;
    int result = log_file_begin(&draft, JITAGENT_LOG_CODE_OFFSETS, &fixed, sizeof fixed, size);
    if (result != 0)
        return result;
    log_draft_add(&draft, offsets, size);
    return log_file_commit(&draft);
}

int code_log_code_frames(const struct jitagent_code *code)
{
    struct extras_plan extras;
    struct jitagent_log_code fixed = {.address = (uintptr_t)code->address,
                                      .size = 1,
                                      .extras_size = code_extras_plan(code, &extras)};
    struct log_draft draft;
    int result =
        log_file_begin(&draft, JITAGENT_LOG_CODE_FRAMES, &fixed, sizeof fixed, fixed.extras_size);
    if (result != 0)
        return result;
    code_extras_write(&draft, code, &extras);
    return log_file_commit(&draft);
}

int code_log_code_bytes(const void *address, size_t size)
{
    if (size > JITAGENT_MAX_CODE_BYTES)
        return -E2BIG;
    struct jitagent_log_code fixed = {
        .address = (uintptr_t)address, .size = size, .byte_count = (uint32_t)size};
    struct log_draft draft;
    int result = log_file_begin(&draft, JITAGENT_LOG_CODE_BYTES, &fixed, sizeof fixed, size);
    if (result != 0)
        return result;
    return log_draft_add_safely(&draft, address, size) ? log_file_commit(&draft) : -EFAULT;
}
