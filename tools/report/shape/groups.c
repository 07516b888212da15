#include "tools/report/shape/groups.h"

#include "tools/formats/name_parts.h"
#include "tools/formats/origins.h"

const char *const grouping_names[] = {"method", "type", "namespace", "module", NULL};

static int compare_scopes(const void *left, const void *right)
{
    const struct profile_scope *a = left;
    const struct profile_scope *b = right;
    return COMPARE(a->name, b->name);
}

/* A type or a namespace, which by the dots alone is `levels` above the name; or NULL. */
static char *scope_of(const struct profile *profile, uint32_t name, enum grouping grouping,
                      unsigned levels)
{
    const struct profile_scope *known =
        profile->scopes.count
            ? bsearch(&(struct profile_scope){.name = name}, profile->scopes.items,
                      profile->scopes.count, sizeof *known, compare_scopes)
            : NULL;
    if (!known)
        return name_scope(profile_string(profile, name), levels);
    uint32_t scope = grouping == GROUP_TYPE ? known->type : known->name_space;
    return scope ? copy_string(profile_string(profile, scope)) : NULL;
}

/* The object that an allocation or an exception has for its leaf. */
static char *group_of_type(const struct profile *profile, uint32_t name, enum grouping grouping)
{
    char *scope = grouping == GROUP_NAMESPACE ? scope_of(profile, name, grouping, 1) : NULL;
    return scope ? scope : copy_string(profile_string(profile, name));
}

char *group_name(const struct profile *profile, enum grouping grouping, uint32_t code,
                 uint32_t position)
{
    const struct profile_code *outer = &profile->codes.items[code];
    struct shown_function function = shown_function(profile, code, position);
    const char *name = profile_string(profile, function.name);
    if (grouping == GROUP_METHOD || outer->flags & CODE_IS_MARK || outer->kind == CODE_UNSAMPLED)
        return copy_string(name);
    if (outer->kind == CODE_KERNEL)
        return copy_string(KERNEL_GROUP);
    if (outer->kind == CODE_STUB)
        return copy_string("[stub]");
    if (outer->kind == CODE_UNKNOWN && !code_is_awaiting(outer))
        return group_of_type(profile, function.name, grouping);
    /* The dots in the name of a C function are its compiler's, as in "parse.isra.0". */
    bool has_scope = outer->flags & CODE_IS_MANAGED || strstr(name, "::");
    char *scope = grouping != GROUP_MODULE && has_scope
                      ? scope_of(profile, function.name, grouping, grouping == GROUP_TYPE ? 1 : 2)
                      : NULL;
    if (scope)
        return scope;
    char *package = function_package(profile, function);
    if (package && (grouping == GROUP_MODULE || *package == '['))
        return package;
    char *bracketed = format_string("[%s]", package ? package : "no namespace");
    free(package);
    return bracketed;
}
