#include "tools/merge/joins/packages.h"

#include "common/runtimes.h"
#include "common/text.h"
#include "tools/formats/origin_rules.h"

enum {
    LONGEST_DOMAIN = 3 /* as "com" */
};

static bool is_package(const struct jit_module *module)
{
    return ends_with(module->name, "*") && *module->path;
}

static bool is_archived(const struct jit_module *package)
{
    return ends_with(package->path, ".jar");
}

/* "com.acme" of "com.acme.shop.*", and "shop" of "shop.cart.*"; to be freed. */
static char *maker_of(const char *package)
{
    size_t length = strcspn(package, ".");
    if (length <= LONGEST_DOMAIN && package[length])
        length += 1 + strcspn(package + length + 1, ".");
    return format_string("%.*s", (int)length, package);
}

static const char *find_main_path(const struct jit_map *map)
{
    pointer_map_each (struct jit_module, module, &map->modules) {
        if (strcmp(module->name, MAIN_PACKAGE) == 0)
            return module->path;
    }
    return "";
}

static void find_own_makers(struct strings *makers, struct profile *profile,
                            const struct jit_map *map, const char *main_path)
{
    struct origin_rules rules;
    origin_rules_init(&rules, profile, NULL);
    pointer_map_each (struct jit_module, package, &map->modules) {
        if (is_package(package) &&
            (!is_archived(package) || (strcmp(package->path, main_path) == 0 &&
                                       origin_by_name(&rules, package->name) == ORIGIN_OWN))) {
            char *maker = maker_of(package->name);
            strings_intern(makers, maker);
            free(maker);
        }
    }
    origin_rules_free(&rules);
}

static bool has_packages(const struct jit_map *map)
{
    pointer_map_each (struct jit_module, module, &map->modules) {
        if (is_package(module))
            return true;
    }
    return false;
}

/* Unknown where the name has to tell: the main archive may have its libraries packed into it. */
static enum code_origin judge(const struct jit_module *package, const struct strings *makers,
                              const char *main_path)
{
    if (!is_archived(package))
        return ORIGIN_OWN;
    char *maker = maker_of(package->name);
    bool is_foreign = strcmp(package->path, main_path) != 0 && !strings_find(makers, maker);
    free(maker);
    return is_foreign ? ORIGIN_LIBRARY : ORIGIN_UNKNOWN;
}

/* Without a package that is surely the program's, a server may have loaded it from any archive. */
static void judge_packages(void *state, const struct process *process)
{
    struct sample_merger *merger = state;
    if (!has_packages(&process->jit))
        return;
    const char *main_path = find_main_path(&process->jit);
    struct strings makers = {0};
    find_own_makers(&makers, merger->profile, &process->jit, main_path);
    pointer_map_each (struct jit_module, package, &process->jit.modules) {
        enum code_origin origin = makers.offsets.count && is_package(package)
                                      ? judge(package, &makers, main_path)
                                      : ORIGIN_UNKNOWN;
        if (!origin)
            continue;
        uint32_t number = symbolizer_add_module(&merger->symbolizer, package->name, NULL, NULL);
        struct profile_module *module = &merger->profile->modules.items[number];
        module->origin = module->origin == ORIGIN_OWN ? ORIGIN_OWN : origin; /* in any process */
    }
    strings_free(&makers);
}

const struct join packages_join = {
    .end_process = judge_packages,
};
