#include "tools/merge/names/crossgen_maps.h"

#include "tools/base/files.h"
#include "tools/base/range_map.h"
#include "tools/base/scan.h"

#include <dirent.h>
#include <limits.h>

struct image {
    char *map_name; /* in lower case; NULL if two images had the file name */
    uint64_t base;  /* or 0 */
};

struct method_map {
    struct mapped_file file;
    struct perf_map reader;
    struct range_map methods; /* to their names */
};

static uint64_t image_key(uint32_t pid, const char *path)
{
    const char *name = base_name(path);
    return (hash_bytes(name, strlen(name)) ^ hash_word(pid)) | 1;
}

static char *map_name_of(const char *path, const char *guid)
{
    const char *name = base_name(path);
    const char *extension = strrchr(name, '.');
    size_t length = extension ? (size_t)(extension - name) : strlen(name);
    if (length >= 3 && memcmp(name + length - 3, ".ni", 3) == 0)
        length -= 3;
    char *map_name = format_string("%.*s.ni.%s.map", (int)SMALLER(length, NAME_MAX), name, guid);
    for (char *letter = map_name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return map_name;
}

/* "ImageLoad;PATH;GUID;BASE;". Older runtimes write no base, and the oldest write "NILoad". */
static void add_image(struct crossgen_maps *maps, uint32_t pid, char *line)
{
    const char *event = strsep(&line, ";");
    const char *path = strsep(&line, ";");
    const char *guid = strsep(&line, ";");
    const char *base = line;
    if (!guid || !ends_with(event, "Load"))
        return;
    struct image image = {.map_name = map_name_of(path, guid)};
    if (!base || !scan_hexadecimal(&base, &image.base))
        image.base = 0;
    struct image *known = pointer_map_get(&maps->images, image_key(pid, path));
    if (!known) {
        pointer_map_put(&maps->images, image_key(pid, path), copy_bytes(&image, sizeof image));
        return;
    }
    if (known->map_name && strcmp(known->map_name, image.map_name) != 0) {
        free(known->map_name);
        known->map_name = NULL;
    }
    known->base = known->base ? known->base : image.base;
    free(image.map_name);
}

void crossgen_maps_add_list(struct crossgen_maps *maps, uint32_t pid, char *text)
{
    word_map_put(&maps->processes, (uint64_t)pid + 1, true);
    for (char *line; (line = strsep(&text, "\r\n"));)
        add_image(maps, pid, trim_line(line, true));
}

/* Runtimes and crossgen do not agree on the case of a GUID. */
static bool open_named(const struct code_sources *sources, const char *name,
                       struct mapped_file *file)
{
    bool is_open = false;
    vector_each (directory, &sources->directories) {
        DIR *entries = is_open ? NULL : opendir(directory->path);
        for (struct dirent *entry; entries && !is_open && (entry = readdir(entries));) {
            if (strcasecmp(entry->d_name, name) != 0)
                continue;
            char *path = path_join(directory->path, entry->d_name);
            is_open = mapped_file_open(file, path);
            free(path);
        }
        if (entries)
            closedir(entries);
    }
    return is_open;
}

static void read_list(struct crossgen_maps *maps, uint32_t pid)
{
    char *name = format_string("perfinfo-%u.map", pid);
    struct mapped_file file = {0};
    char *text = open_named(maps->sources, name, &file)
                     ? format_string("%.*s", (int)SMALLER(file.size, INT_MAX / 2), file.data)
                     : copy_string("");
    crossgen_maps_add_list(maps, pid, text);
    mapped_file_close(&file);
    free(text);
    free(name);
}

/* Methods with the same code share it, and then no name is the right one. */
static void add_method(struct method_map *map, const struct code_record *record)
{
    struct range added = {record->code.address, record->code.address + record->code.size,
                          (void *)record->name, 0};
    for (struct range old; range_map_take(&map->methods, added.start, added.end, &old);) {
        if (!old.value || strcmp(old.value, record->name) != 0)
            added = (struct range){SMALLER(added.start, old.start), LARGER(added.end, old.end),
                                   NULL, 0};
    }
    range_map_insert(&map->methods, added);
}

static const struct method_map *map_named(struct crossgen_maps *maps, const char *name)
{
    uint64_t key = hash_bytes(name, strlen(name)) | 1;
    struct method_map *map = pointer_map_get(&maps->maps, key);
    if (map)
        return map;
    map = allocate(1, sizeof *map);
    pointer_map_put(&maps->maps, key, map);
    open_named(maps->sources, name, &map->file);
    map->reader = (struct perf_map){.warnings = maps->sources->warnings,
                                    .path = name,
                                    .text = (char *)map->file.data,
                                    .size = map->file.size};
    for (struct code_record record; perf_map_next(&map->reader, &record);)
        add_method(map, &record);
    return map;
}

const char *crossgen_maps_find(struct crossgen_maps *maps, uint32_t pid, const char *image_path,
                               uint64_t address)
{
    if (!word_map_get(&maps->processes, (uint64_t)pid + 1))
        read_list(maps, pid);
    const struct image *image = pointer_map_get(&maps->images, image_key(pid, image_path));
    if (!image || !image->map_name)
        return NULL;
    const struct range *method =
        range_map_find(&map_named(maps, image->map_name)->methods,
                       address - (address >= image->base ? image->base : 0));
    return method ? method->value : NULL;
}

void crossgen_maps_free(struct crossgen_maps *maps)
{
    pointer_map_each (struct image, image, &maps->images) {
        free(image->map_name);
        free(image);
    }
    pointer_map_each (struct method_map, map, &maps->maps) {
        range_map_free(&map->methods);
        mapped_file_close(&map->file);
        free(map->reader.last_line);
        free(map);
    }
    word_map_free(&maps->processes);
    word_map_free(&maps->images);
    word_map_free(&maps->maps);
}
