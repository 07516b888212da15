#include "tools/space/managed_lines.h"

#include "tools/base/files.h"
#include "tools/base/mapped_file.h"
#include "tools/base/message.h"
#include "tools/formats/bundle.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Of several entries for one place, the last statement is the one that has code there. */
uint32_t il_offset_at(const struct jitagent_offset *offsets, size_t count, uint64_t code_offset)
{
    const struct jitagent_offset *best = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct jitagent_offset *entry = &offsets[i];
        if (entry->code_offset > code_offset || (best && entry->code_offset < best->code_offset))
            continue;
        if (!best || entry->code_offset > best->code_offset ||
            (int32_t)entry->bytecode_offset > (int32_t)best->bytecode_offset)
            best = entry;
    }
    return best ? best->bytecode_offset : JITAGENT_NO_BYTECODE;
}

struct wanted_part {
    const struct mapped_file *bundle;
    const char *name;
    int copy;
};

static void copy_if_wanted(void *context, const struct bundle_entry *entry)
{
    struct wanted_part *wanted = context;
    if (wanted->copy >= 0 || entry->name.size != strlen(wanted->name) ||
        memcmp(entry->name.data, wanted->name, entry->name.size) != 0)
        return;
    uint8_t *inflated =
        entry->inflated_size ? bundle_inflate(mapped_file_cursor(wanted->bundle), entry) : NULL;
    if (entry->inflated_size && !inflated)
        return;
    wanted->copy = memfd_create("part", MFD_CLOEXEC);
    if (wanted->copy >= 0 &&
        pwrite(wanted->copy, inflated ? inflated : wanted->bundle->data + entry->offset,
               inflated ? entry->inflated_size : entry->size, 0) < 0) {
        close(wanted->copy);
        wanted->copy = -1;
    }
    free(inflated);
}

/* PROGRAM/NAME is a file in a single-file app, or else, as a PDB is, beside it. */
static int open_part(const struct root *root, const char *path, int flags)
{
    char *inside = path_directory(path);
    char *directory = path_directory(inside);
    char *beside = format_string("%s/%s", directory, base_name(path));
    struct mapped_file bundle;
    struct wanted_part wanted = {&bundle, base_name(path), -1};
    if (mapped_file_open_in(&bundle, (struct rooted_path){root, inside})) {
        bundle_each_entry(mapped_file_cursor(&bundle), copy_if_wanted, &wanted);
        mapped_file_close(&bundle);
    }
    int descriptor =
        wanted.copy >= 0 ? wanted.copy : path_open((struct rooted_path){root, beside}, flags);
    free(beside);
    free(directory);
    free(inside);
    return descriptor;
}

static int open_in_root(const void *root, const char *path, int flags)
{
    int descriptor = path_open((struct rooted_path){root, path}, flags);
    if (descriptor < 0 && errno == ENOTDIR)
        descriptor = open_part(root, path, flags);
    return descriptor;
}

int managed_lines_open_assembly(const struct managed_lines *lines, const char *path)
{
    struct rooted_path assembly = path_split(lines->roots, path);
    return open_in_root(assembly.root, assembly.inside, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static struct symbol_file *open_symbols(const struct managed_lines *lines, const char *path,
                                        const uint8_t mvid[16])
{
    struct symbol_file *symbols = allocate(1, sizeof *symbols);
    symbols->open = open_in_root;
    struct rooted_path assembly = path_split(lines->roots, path);
    symbols->context = assembly.root;
    if (symbol_file_open_for(symbols, assembly.inside, mvid))
        return symbols;
    if (symbols->problem)
        warn_to(lines->warnings, "cannot take source lines from %s: %s", symbols->path,
                symbols->problem);
    free(symbols);
    return NULL;
}

struct symbol_file *managed_lines_open(struct managed_lines *lines, const char *path,
                                       const uint8_t mvid[16])
{
    if (path[0] != '/')
        return NULL;
    char *key = format_string("%llx %s", (unsigned long long)hash_bytes(mvid, 16), path);
    uint32_t number = strings_intern(&lines->keys, key);
    free(key);
    if (number > lines->files.count) {
        struct symbol_file *symbols = open_symbols(lines, path, mvid);
        vector_push(&lines->files, symbols);
    }
    return lines->files.items[number - 1];
}

uint32_t managed_lines_find(const struct managed_lines *lines, struct symbol_file *symbols,
                            uint32_t token, uint32_t il_offset, struct text *file)
{
    if (!symbols || il_offset == JITAGENT_NO_BYTECODE)
        return 0;
    int32_t line = source_lines_find(&symbols->lines, token, il_offset, file);
    if (line < 0 && !symbols->problem) {
        symbols->problem = "it is damaged";
        warn_to(lines->warnings, "cannot take some source lines from %s: %s", symbols->path,
                symbols->problem);
    }
    return (uint32_t)LARGER(line, 0);
}

void managed_lines_free(struct managed_lines *lines)
{
    vector_each (symbols, &lines->files) {
        if (*symbols)
            symbol_file_close(*symbols);
        free(*symbols);
    }
    vector_free(&lines->files);
    strings_free(&lines->keys);
}
