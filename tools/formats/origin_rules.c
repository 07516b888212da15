#include "tools/formats/origin_rules.h"

#include "common/runtimes.h"
#include "common/text.h"

#include <fnmatch.h>

#define WILDCARDS "*?[\\"

static const struct code_place system_places[] = {
    {.patterns = "libc.so*|libc-*|libm.so*|libm-*|libpthread*|libdl*|librt.*|ld-*|libstdc++*|"
                 "libc++*|libgcc_s*|*vdso*|libjitagent*|libmono-profiler-jitagent.so"},
    {.patterns = "/usr/lib*.so*|/lib*.so*|/usr/local/lib*.so*|/nix/store/*.so*",
     .is_library = true},
};

/* Every name of a profile is tried, so most are turned away before fnmatch sees them. */
static bool matches(const char *pattern, const char *text)
{
    bool starts_plainly = *pattern != '?' && *pattern != '[' && *pattern != '\\';
    if (*pattern != '*')
        return (*pattern == *text || !starts_plainly) && fnmatch(pattern, text, 0) == 0;
    if (pattern[1] == '/' && !strchr(text, '/'))
        return false;
    size_t length = strcspn(pattern + 1, WILDCARDS);
    return memmem(text, strlen(text), pattern + 1, length) && fnmatch(pattern, text, 0) == 0;
}

static void add_places(struct origin_rules *rules, const struct code_place *places, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (const char *at = places[i].patterns; at && *at;) {
            int length = (int)strcspn(at, "|");
            struct origin_rule rule = {format_string("%.*s", length, at),
                                       places[i].is_library ? ORIGIN_LIBRARY : ORIGIN_FRAMEWORK};
            vector_push(&rules->known, rule);
            at += length + (at[length] != '\0');
        }
    }
}

static void add_given(struct origin_rules *rules, const char *patterns)
{
    char *copy = copy_string(patterns);
    for (char *rest = copy; rest;) {
        const char *item = strsep(&rest, ",");
        item += strspn(item, " ");
        const char *pattern = item + (*item == '+' || *item == '-');
        if (!*pattern)
            continue;
        struct origin_rule rule = {copy_string(pattern),
                                   *item == '-' ? ORIGIN_LIBRARY : ORIGIN_OWN};
        vector_push(&rules->given, rule);
        rules->given_replace_known |= pattern == item;
    }
    free(copy);
}

static enum code_origin first_match(const struct origin_rules *rules, const char *text,
                                    const char *other)
{
    vector_each (rule, &rules->known) {
        if (matches(rule->pattern, text) || (other && matches(rule->pattern, other)))
            return rule->origin;
    }
    return ORIGIN_UNKNOWN;
}

/* Unknown for a module that is no file, such as that of all of an engine's scripts. */
static enum code_origin module_origin(const struct origin_rules *rules,
                                      const struct profile_module *module)
{
    if (module->origin >= ORIGIN_OWN && module->origin <= ORIGIN_FRAMEWORK)
        return module->origin;
    enum code_origin origin = first_match(rules, profile_string(rules->profile, module->path),
                                          profile_string(rules->profile, module->name));
    return origin || !module->path ? origin : ORIGIN_OWN;
}

void origin_rules_init(struct origin_rules *rules, const struct profile *profile,
                       const char *patterns)
{
    *rules =
        (struct origin_rules){.profile = profile, .of_module = allocate(profile->modules.count, 1)};
    for (size_t i = 0; i < runtime_count; i++)
        add_places(rules, runtimes[i].code_places, COUNT_OF(runtimes[i].code_places));
    add_places(rules, system_places, COUNT_OF(system_places));
    add_given(rules, patterns ? patterns : "");
    for (size_t i = 1; i < profile->modules.count; i++) {
        const struct profile_module *module = &profile->modules.items[i];
        rules->of_module[i] = (uint8_t)module_origin(rules, module);
        if (module->origin && ends_with(profile_string(profile, module->name), "*"))
            word_map_put(&rules->of_package, module->name, rules->of_module[i]);
    }
}

void origin_rules_free(struct origin_rules *rules)
{
    vector_each (rule, &rules->known)
        free(rule->pattern);
    vector_each (rule, &rules->given)
        free(rule->pattern);
    vector_free(&rules->known);
    vector_free(&rules->given);
    free(rules->of_module);
    word_map_free(&rules->of_package);
}

enum code_origin origin_by_name(const struct origin_rules *rules, const char *name)
{
    char *script = name_script(name);
    enum code_origin origin = first_match(rules, script ? script : name, NULL);
    free(script);
    return origin ? origin : ORIGIN_OWN;
}

static enum code_origin package_origin(const struct origin_rules *rules, const char *name)
{
    char *space = rules->of_package.count ? name_scope(name, 2) : NULL;
    if (!space)
        return ORIGIN_UNKNOWN;
    char *package = format_string("%s.*", space);
    uint32_t known = strings_find(&rules->profile->strings, package);
    free(package);
    free(space);
    return known ? (enum code_origin)word_map_get(&rules->of_package, known) : ORIGIN_UNKNOWN;
}

enum code_origin origin_by_place(const struct origin_rules *rules, struct shown_function function)
{
    if (rules->of_module[function.module])
        return rules->of_module[function.module];
    const char *name = profile_string(rules->profile, function.name);
    enum code_origin origin = function.module ? ORIGIN_UNKNOWN : package_origin(rules, name);
    return origin ? origin : origin_by_name(rules, name);
}

/* Plain text may also be the start of a name, or with a slash any part of a path. It is not sought
 * inside names, where it would find List<Shop.Item>. */
static bool given_matches(const char *pattern, const char *name, const char *const places[],
                          size_t count)
{
    bool found = starts_with(name, pattern) || matches(pattern, name);
    for (size_t i = 0; i < count && !found; i++)
        found = places[i] && *places[i] &&
                (matches(pattern, places[i]) || matches(pattern, base_name(places[i])) ||
                 (strchr(pattern, '/') && strstr(places[i], pattern)));
    return found;
}

enum code_origin origin_corrected(const struct origin_rules *rules, struct shown_function function,
                                  uint32_t file, enum code_origin origin)
{
    if (!rules->given.count)
        return origin;
    const struct profile *profile = rules->profile;
    const char *name = profile_string(profile, function.name);
    char *script = name_script(name);
    char *package = function_package(profile, function);
    const char *const places[] = {
        package, script, profile_string(profile, file),
        profile_string(profile, profile->modules.items[function.module].path)};
    bool is_own = origin == ORIGIN_OWN && !rules->given_replace_known;
    vector_each (rule, &rules->given) {
        if (given_matches(rule->pattern, name, places, COUNT_OF(places)))
            is_own = rule->origin == ORIGIN_OWN;
    }
    free(package);
    free(script);
    return is_own ? ORIGIN_OWN : origin == ORIGIN_OWN ? ORIGIN_LIBRARY : origin;
}
