#include "tools/merge/lines/il_files.h"

#include "common/dotnet/il_calls.h"
#include "tools/base/mapped_file.h"

#include <unistd.h>

struct il_file {
    struct mapped_file file;
    struct pe_image image;
    struct metadata metadata;
    bool is_usable;
};

static bool open_file(struct il_file *il, const struct managed_lines *lines,
                      const struct jit_module *module)
{
    int descriptor = managed_lines_open_assembly(lines, module->path);
    if (descriptor < 0)
        return false;
    bool is_mapped = mapped_file_open_descriptor(&il->file, descriptor);
    close(descriptor);
    if (!is_mapped || !pe_open(&il->image, mapped_file_cursor(&il->file), false) ||
        !metadata_open(&il->metadata, pe_metadata(&il->image)))
        return false;
    uint8_t mvid[sizeof module->guid];
    metadata_mvid(&il->metadata, mvid);
    return memcmp(mvid, module->guid, sizeof mvid) == 0;
}

struct method_il il_files_find(struct il_files *files, const struct managed_lines *lines,
                               const struct jit_module *module, uint32_t token)
{
    if (!module || module->path[0] != '/' || token_table(token) != TABLE_METHOD_DEF)
        return (struct method_il){0};
    uint64_t key = hash_bytes(module->path, strlen(module->path)) ^
                   hash_bytes(module->guid, sizeof module->guid);
    struct il_file *il = pointer_map_get(&files->files, key);
    if (!il) {
        il = allocate(1, sizeof *il);
        il->is_usable = open_file(il, lines, module);
        pointer_map_put(&files->files, key, il);
    }
    if (!il->is_usable)
        return (struct method_il){0};
    return (struct method_il){il_code_of(il_body_in(&il->image, &il->metadata, token)),
                              &il->metadata};
}

void il_files_free(struct il_files *files)
{
    pointer_map_each (struct il_file, il, &files->files) {
        if (il->file.data)
            mapped_file_close(&il->file);
        free(il);
    }
    word_map_free(&files->files);
}
