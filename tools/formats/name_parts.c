#include "tools/formats/name_parts.h"

#include "common/runtimes.h"
#include "common/text.h"

#include <ctype.h>

enum {
    PACKAGE_LEVELS = 3 /* as in org.apache.kafka */
};

static char *copy_part(const char *start, size_t length)
{
    return length ? format_string("%.*s", (int)length, start) : NULL;
}

struct shown_function shown_function(const struct profile *profile, uint32_t code,
                                     uint32_t position)
{
    const struct profile_code *outer = &profile->codes.items[code];
    const struct profile_position *place = &profile->positions.items[position];
    if (!place->caller || !place->function)
        return (struct shown_function){outer->name, outer->module};
    return (struct shown_function){place->function, place->module ? place->module : outer->module};
}

static size_t length_without_place(const char *name)
{
    size_t length = strlen(name);
    for (int numbers = 0; numbers < 2; numbers++) {
        size_t end = length;
        while (end && isdigit((unsigned char)name[end - 1]))
            end--;
        if (end && end < length && name[end - 1] == ':')
            length = end - 1;
    }
    return length;
}

char *name_script(const char *name)
{
    if (!strchr(name, ':'))
        return NULL;
    size_t length = length_without_place(name);
    const char *before = name[length] ? strstr(name, " /") : NULL;
    before = before ? before : strstr(name, ":/");
    const char *colon = strrchr(name, ':');
    before = before || colon[1] != '<' ? before : colon; /* "<string>" and the like */
    before = before || !name[length] ? before : memrchr(name, ' ', length);
    if (!before || before >= name + length || (before > name && before[-1] == ':'))
        return NULL;
    while (starts_with(before + 1, "//")) /* of a URL */
        before++;
    return copy_part(before + 1, (size_t)(name + length - before - 1));
}

/* The name up to its parameters, without type arguments, and without a C++ return type. */
static char *bare_name(const char *name)
{
    char *bare = allocate(strlen(name) + 1, 1);
    char *end = bare;
    int depth = 0;
    for (const char *at = name; *at && (depth || (*at != '(' && *at != '[')); at++) {
        depth += *at == '<';
        if (!depth && *at == ' ' && at[1] != '[' && strstr(at, "::") && !strchr(bare, ':'))
            end = bare;
        else if (!depth)
            *end++ = *at;
        depth -= *at == '>' && depth;
        *end = '\0';
    }
    return bare;
}

static void drop_last_part(char *name)
{
    char *last = name + strlen(name);
    while (last > name && *last != '.' && *last != ':')
        last--;
    while (last > name && (last[-1] == '.' || last[-1] == ':')) /* "::" and "..ctor" */
        last--;
    *last = '\0';
}

char *name_scope(const char *name, unsigned levels)
{
    char *scope = name_script(name);
    if (scope) {
        char *slash = strrchr(scope, '/');
        if (levels > 1 && slash && slash > scope)
            *slash = '\0';
        return scope;
    }
    scope = bare_name(name);
    char *lambda = strstr(scope, ".lambda#"); /* it follows the method that it is in */
    if (lambda)
        *lambda = '\0';
    char *made = strstr(scope, "$$Lambda"); /* a class that Java makes for one, after its host */
    char *method = made ? strrchr(made, '.') : NULL;
    if (method)
        memmove(made, method, strlen(method) + 1);
    while (levels--)
        drop_last_part(scope);
    if (*scope)
        return scope;
    free(scope);
    return NULL;
}

static char *script_package(const char *script)
{
    const char *package = NULL;
    for (const char *at = script; (at = strchr(at, '/')); at++) {
        size_t length = runtime_package_directory(at);
        package = length ? at + length : package;
    }
    if (!package)
        return copy_string(*script == '/' ? base_name(script) : script);
    size_t length = strcspn(package, "/");
    if (*package == '@' && package[length]) /* a scope, and then the name */
        length += 1 + strcspn(package + length + 1, "/");
    return copy_part(package, length);
}

char *function_package(const struct profile *profile, struct shown_function function)
{
    const struct profile_module *module = &profile->modules.items[function.module];
    const char *name = profile_string(profile, function.name);
    char *script = module->path ? NULL : name_script(name);
    if (script) {
        char *package = script_package(script);
        free(script);
        return package;
    }
    if (module->name)
        return copy_string(profile_string(profile, module->name));
    char *package = name_scope(name, 2);
    char *end = package;
    for (int level = 0; end && level < PACKAGE_LEVELS; level++)
        end = strchr(end + 1, '.');
    if (end)
        *end = '\0';
    return package;
}
