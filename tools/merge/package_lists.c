#include "tools/merge/package_lists.h"

#include "common/runtimes.h"
#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/mapped_file.h"
#include "tools/formats/bundle.h"

#include <dirent.h>
#include <fcntl.h>
#include <json-c/json.h>
#include <limits.h>
#include <unistd.h>

#define LIST_SUFFIX ".deps.json"

/* A directory or a single-file app, whose modules are being told apart. */
struct home {
    struct profile *profile;
    struct rooted_path path;
    struct cursor bundle;
    struct package_files files;
};

static json_object *member(json_object *object, const char *key, json_type type)
{
    json_object *value = NULL;
    json_object_object_get_ex(object, key, &value);
    return json_object_is_type(value, type) ? value : NULL;
}

static void add_files(struct package_files *files, json_object *listed, enum code_origin origin)
{
    if (!listed)
        return;
    for (struct lh_entry *file = lh_table_head(json_object_get_object(listed)); file;
         file = lh_entry_next(file)) {
        uint32_t name = strings_intern(&files->names, base_name(lh_entry_k(file)));
        if (word_map_get(&files->origins, name) != ORIGIN_OWN)
            word_map_put(&files->origins, name, origin);
    }
}

static void add_target(struct package_files *files, json_object *target, json_object *libraries)
{
    static const char *const assets[] = {"runtime", "native", "runtimeTargets"};
    for (struct lh_entry *entry = lh_table_head(json_object_get_object(target)); entry;
         entry = lh_entry_next(entry)) {
        json_object *library = member(libraries, lh_entry_k(entry), json_type_object);
        const char *type = json_object_get_string(member(library, "type", json_type_string));
        enum code_origin origin = !type                              ? ORIGIN_UNKNOWN
                                  : strcmp(type, "project") == 0     ? ORIGIN_OWN
                                  : strcmp(type, "runtimepack") == 0 ? ORIGIN_FRAMEWORK
                                                                     : ORIGIN_LIBRARY;
        for (size_t i = 0; origin && i < COUNT_OF(assets); i++)
            add_files(files, member(lh_entry_v(entry), assets[i], json_type_object), origin);
    }
}

void package_files_add(struct package_files *files, struct cursor text)
{
    const uint8_t *start =
        text.size <= INT_MAX && text.size ? memchr(text.data, '{', text.size) : NULL;
    if (!start)
        return;
    json_tokener *tokener = json_tokener_new();
    json_object *list =
        json_tokener_parse_ex(tokener, (const char *)start, (int)(text.data + text.size - start));
    json_object *targets = member(list, "targets", json_type_object);
    for (struct lh_entry *entry = targets ? lh_table_head(json_object_get_object(targets)) : NULL;
         entry; entry = lh_entry_next(entry)) {
        if (json_object_is_type(lh_entry_v(entry), json_type_object))
            add_target(files, lh_entry_v(entry), member(list, "libraries", json_type_object));
    }
    json_object_put(list);
    json_tokener_free(tokener);
}

void package_files_free(struct package_files *files)
{
    strings_free(&files->names);
    word_map_free(&files->origins);
}

static void add_if_list(void *context, const struct bundle_entry *entry)
{
    struct home *home = context;
    size_t length = strlen(LIST_SUFFIX);
    if (entry->name.size >= length && !entry->inflated_size &&
        memcmp(entry->name.data + entry->name.size - length, LIST_SUFFIX, length) == 0)
        package_files_add(&home->files, cursor_slice(&home->bundle, entry->offset, entry->size));
}

static void read_directory(struct home *home, DIR *entries)
{
    for (struct dirent *entry; (entry = readdir(entries));) {
        /* A shared framework's own list calls it a package. */
        if (!ends_with(entry->d_name, LIST_SUFFIX) ||
            (starts_with(entry->d_name, "Microsoft.") &&
             ends_with(entry->d_name, ".App" LIST_SUFFIX)))
            continue;
        char *path = path_join(home->path.inside, entry->d_name);
        struct mapped_file file;
        if (mapped_file_open_in(&file, (struct rooted_path){home->path.root, path})) {
            package_files_add(&home->files, mapped_file_cursor(&file));
            mapped_file_close(&file);
        }
        free(path);
    }
}

static void read_home(struct home *home)
{
    struct mapped_file file;
    int descriptor = path_open(home->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *entries = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    if (entries) {
        read_directory(home, entries);
        closedir(entries);
    } else if (descriptor >= 0) {
        close(descriptor);
    } else if (mapped_file_open_in(&file, home->path)) {
        home->bundle = mapped_file_cursor(&file);
        bundle_each_entry(home->bundle, add_if_list, home);
        mapped_file_close(&file);
    }
}

/* Native libraries of packages lie further down, under runtimes/. */
static void assign_modules(const struct home *home, bool *is_done)
{
    struct profile *profile = home->profile;
    size_t length = strlen(home->path.inside);
    for (size_t i = 1; i < profile->module_roots.count; i++) {
        const char *path = profile_string(profile, profile->modules.items[i].path);
        if (profile->module_roots.items[i] != home->path.root ||
            !starts_with(path, home->path.inside) || path[length] != '/')
            continue;
        uint64_t origin =
            word_map_get(&home->files.origins, strings_find(&home->files.names, base_name(path)));
        if (origin)
            profile->modules.items[i].origin = (uint32_t)origin;
        is_done[i] |= origin || !strchr(path + length + 1, '/');
    }
}

void read_package_lists(struct profile *profile)
{
    bool *is_done = allocate(profile->modules.count, sizeof *is_done);
    for (size_t i = 1; i < profile->module_roots.count; i++) {
        const char *path = profile_string(profile, profile->modules.items[i].path);
        if (is_done[i] || *path != '/' || !runtime_precompiles_into(path))
            continue;
        char *directory = path_directory(path);
        struct home home = {.profile = profile,
                            .path = {profile->module_roots.items[i], directory}};
        read_home(&home);
        assign_modules(&home, is_done);
        package_files_free(&home.files);
        free(directory);
    }
    free(is_done);
}
