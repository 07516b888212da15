#include "tools/merge/names/scopes.h"

#include "common/dotnet/pe.h"
#include "common/dotnet/type_name.h"
#include "tools/base/mapped_file.h"
#include "tools/formats/name_parts.h"

enum {
    NAME_COLUMN = 1,
    NAMESPACE_COLUMN = 2,
};

/* The types of all the assemblies, spelt without type arguments. */
struct types {
    struct strings names;
    struct word_map namespace_lengths; /* by name, plus one */
};

/* Returns the length of its namespace. */
static size_t spell_type(struct text *name, const struct metadata *metadata, uint32_t token,
                         unsigned depth)
{
    uint32_t outer = depth < DEEPEST_TYPE ? enclosing_type(metadata, token) : 0;
    if (!outer)
        text_add(name, metadata_string(metadata, token, NAMESPACE_COLUMN));
    size_t length = outer ? spell_type(name, metadata, outer, depth + 1) : name->length;
    const char *own = metadata_string(metadata, token, NAME_COLUMN);
    text_add(name, name->length ? "." : "");
    text_add_bytes(name, own, strcspn(own, "`"));
    return length;
}

static void add_types(struct types *types, struct cursor assembly)
{
    struct pe_image image;
    struct metadata metadata;
    if (!pe_open(&image, assembly, false) || !metadata_open(&metadata, pe_metadata(&image)))
        return;
    for (uint32_t row = 1; row <= metadata.layouts[TABLE_TYPE_DEF].rows; row++) {
        char buffer[MANAGED_NAME_SIZE];
        struct text name = text_over(buffer, sizeof buffer);
        size_t length = spell_type(&name, &metadata, token_of(TABLE_TYPE_DEF, row), 0);
        if (name.length)
            word_map_put(&types->namespace_lengths, strings_intern(&types->names, name.data),
                         length + 1);
    }
}

static void add_module(struct types *types, const struct profile *profile, size_t module)
{
    struct rooted_path path = {profile->module_roots.items[module],
                               profile_string(profile, profile->modules.items[module].path)};
    struct mapped_file file;
    if ((ends_with(path.inside, ASSEMBLY_SUFFIX) || ends_with(path.inside, ".exe")) &&
        mapped_file_open_in(&file, path)) {
        add_types(types, mapped_file_cursor(&file));
        mapped_file_close(&file);
    }
}

/* Cuts `name` down to its longest start that is a type, and returns that; or 0. */
static uint32_t cut_to_type(const struct types *types, char *name)
{
    for (char *dot;; *dot = '\0') {
        uint32_t type = strings_find(&types->names, name);
        if (type || !(dot = strrchr(name, '.')))
            return type;
    }
}

static void add_scope(struct profile *profile, const struct types *types, uint32_t name,
                      unsigned levels)
{
    char *apparent = name_scope(profile_string(profile, name), levels);
    if (!apparent)
        return;
    char *type = copy_string(apparent);
    uint32_t known = cut_to_type(types, type);
    size_t length = known ? word_map_get(&types->namespace_lengths, known) - 1 : 0;
    if (known && strchr(apparent + length + 1, '.')) {
        struct profile_scope scope = {name, profile_intern(profile, type), 0};
        type[length] = '\0';
        scope.name_space = profile_intern(profile, type);
        vector_push(&profile->scopes, scope);
    }
    free(type);
    free(apparent);
}

void read_scopes(struct profile *profile)
{
    struct types types = {0};
    for (size_t i = 1; i < profile->module_roots.count; i++)
        add_module(&types, profile, i);
    /* By name: 1 for the type of an object, 2 for a method. */
    size_t count = types.names.offsets.count ? strings_count(&profile->strings) : 0;
    uint8_t *depths = allocate(strings_count(&profile->strings), 1);
    vector_each (code, &profile->codes) {
        if (code->flags & CODE_IS_MANAGED || (code->kind == CODE_UNKNOWN && !code->flags))
            depths[code->name] = code->flags ? 2 : 1;
    }
    vector_each (position, &profile->positions)
        depths[position->function] = 2;
    for (uint32_t name = 1; name < count; name++) {
        if (depths[name])
            add_scope(profile, &types, name, depths[name] - 1u);
    }
    free(depths);
    strings_free(&types.names);
    word_map_free(&types.namespace_lengths);
}
