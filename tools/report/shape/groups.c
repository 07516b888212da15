#include "tools/report/shape/groups.h"

#include "tools/formats/name_parts.h"
#include "tools/formats/origins.h"

const char *const grouping_names[] = {"method", "type", "namespace", "module", NULL};

/* The object that an allocation or an exception has for its leaf. */
static char *group_of_type(const char *name, enum grouping grouping)
{
    char *scope = grouping == GROUP_NAMESPACE ? name_scope(name, 1) : NULL;
    return scope ? scope : copy_string(name);
}

char *group_name(const struct profile *profile, enum grouping grouping, uint32_t code,
                 uint32_t position)
{
    const struct profile_code *outer = &profile->codes.items[code];
    struct shown_function function = shown_function(profile, code, position);
    const char *name = profile_string(profile, function.name);
    if (grouping == GROUP_METHOD || outer->flags & CODE_IS_MARK || outer->kind == CODE_UNSAMPLED)
        return copy_string(name);
    if (outer->kind == CODE_STUB)
        return copy_string("[stub]");
    if (outer->kind == CODE_UNKNOWN && !code_is_awaiting(outer))
        return group_of_type(name, grouping);
    /* The dots in the name of a C function are its compiler's, as in "parse.isra.0". */
    bool has_scope = outer->flags & CODE_IS_MANAGED || strstr(name, "::");
    char *scope = grouping != GROUP_MODULE && has_scope
                      ? name_scope(name, grouping == GROUP_TYPE ? 1 : 2)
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
