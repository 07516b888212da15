#include "tools/perfcollect/contents.h"

#include "common/text.h"
#include "tools/base/escape.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/formats/archive.h"
#include "tools/space/elf_file.h"

#include <inttypes.h>

enum {
    LARGEST_DEBUG_FILE_MB = 256
};

struct used_codes {
    VECTOR(uint64_t) all; /* the pid above the number of a code */
    struct word_map seen; /* the same for nodes of stacks */
};

static bool is_named_jit_code(const struct profile_code *code)
{
    return code->size && !(code->flags & CODE_IS_UNNAMED) &&
           (code->load_time || code->kind == CODE_OTHER_JIT);
}

static void use_stack(struct used_codes *used, const struct profile *profile, uint32_t thread,
                      uint32_t node)
{
    uint64_t pid = profile->processes.items[profile->threads.items[thread].process].pid;
    for (; node && !word_map_get(&used->seen, pid << 32 | node);
         node = profile->stacks.nodes.items[node].parent) {
        word_map_put(&used->seen, pid << 32 | node, 1);
        uint32_t code = profile->frames.items[profile->stacks.nodes.items[node].label].code;
        if (is_named_jit_code(&profile->codes.items[code]))
            vector_push(&used->all, pid << 32 | code);
    }
}

/* `codes` are of one process, and sorted. */
static bool write_perf_map(const struct profile *profile, const char *folder, const uint64_t *codes,
                           size_t count, struct error *error)
{
    char *path = format_string("%s/perf-%" PRIu64 ".map", folder, codes[0] >> 32);
    struct output_file output;
    bool is_open = output_open(&output, path, error);
    free(path);
    for (size_t i = 0; is_open && i < count; i++) {
        if (i && codes[i] == codes[i - 1])
            continue;
        const struct profile_code *code = &profile->codes.items[(uint32_t)codes[i]];
        char *name = escape_for_terminal(profile_string(profile, code->name));
        fprintf(output.stream, "%" PRIx64 " %" PRIx64 " %s\n", code->address, code->size, name);
        free(name);
    }
    return is_open && output_finish(&output, error);
}

size_t write_perf_maps(const struct profile *profile, const char *folder, struct error *error)
{
    struct used_codes used = {0};
    vector_each (sample, &profile->samples)
        use_stack(&used, profile, sample->thread, sample->stack);
    vector_each (event, &profile->runtime_events)
        use_stack(&used, profile, event->thread, event->stack);
    vector_sort(&used.all, compare_first_word);
    size_t written = 0;
    const uint64_t *codes = used.all.items;
    for (size_t first = 0, end = 0; first < used.all.count; first = end) {
        while (end < used.all.count && codes[end] >> 32 == codes[first] >> 32)
            end++;
        written += write_perf_map(profile, folder, codes + first, end - first, error);
    }
    vector_free(&used.all);
    word_map_free(&used.seen);
    return written;
}

static bool keep_debug_file(struct elf_file *elf, const char *folder, const char *build_id,
                            struct error *error)
{
    struct cursor bytes =
        elf_file_debug_elf(elf) ? mapped_file_cursor(&elf->debug_mapping) : elf->bytes;
    if (bytes.size >> 20 >= LARGEST_DEBUG_FILE_MB) {
        warn("the debug information of %s is left out: it has over %d MB", elf->path,
             LARGEST_DEBUG_FILE_MB);
        return false;
    }
    char *all = path_join(folder, ARCHIVE_DEBUG_INFO);
    char *own = path_join(all, build_id);
    char *path = format_string("%s/%.200s" ARCHIVE_DEBUG_SUFFIX, own, base_name(elf->path));
    mkdir(all, 0700);
    bool written = mkdir(own, 0700) == 0 && write_whole_file(path, bytes.data, bytes.size, error);
    free(path);
    free(own);
    free(all);
    return written;
}

static bool write_module(const char *folder, const struct roots *roots, const char *path,
                         const char *build_id, struct error *error)
{
    struct mapped_file file;
    char found[BUILD_ID_TEXT_SIZE] = "";
    bool is_open = mapped_file_open_in(&file, path_split(roots, path));
    struct elf_file *elf = is_open ? elf_file_open(roots, path, &file) : NULL;
    if (elf)
        build_id_format(&elf->build_id, found);
    bool is_same = elf && strcmp(found, build_id) == 0;
    bool written = is_same && keep_debug_file(elf, folder, build_id, error);
    if (!is_same)
        warn("the debug information of %s is left out: the file is gone or has changed", path);
    if (elf)
        elf_file_close(elf);
    if (is_open)
        mapped_file_close(&file);
    return written;
}

size_t write_debug_info(const struct profile *profile, const struct roots *roots,
                        const char *folder, struct error *error)
{
    size_t written = 0;
    for (size_t i = 0; i < profile->module_roots.count; i++) {
        const struct profile_module *module = &profile->modules.items[i];
        char *path =
            path_in_root(profile->module_roots.items[i], profile_string(profile, module->path));
        const char *build_id = profile_string(profile, module->build_id);
        if (*build_id && path[0] == '/')
            written += write_module(folder, roots, path, build_id, error);
        free(path);
    }
    return written;
}
