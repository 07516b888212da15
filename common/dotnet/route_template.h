/* Rebuilds a route's template, which no event of ASP.NET Core carries, from a path that it matched
 * and the values that routing took from that path. */
#ifndef COMMON_DOTNET_ROUTE_TEMPLATE_H
#define COMMON_DOTNET_ROUTE_TEMPLATE_H

#include "common/text.h"

enum {
    LONGEST_ROUTED_PATH = 2048
};

/* A value may stand in the path more than once, when it is spelt like a literal. */
enum route_search {
    ROUTE_FROM_THE_LEFT,
    ROUTE_FROM_THE_RIGHT,
};

enum route_result {
    ROUTE_UNREADABLE,
    ROUTE_HAS_VALUES,
    ROUTE_IS_LITERAL, /* without any value, so that what was added is the raw path */
};

/* `values` is "[key, value],[key, value]". Adds the path with "{key}" for each value. */
enum route_result route_template_add(struct text *route, const char *path, const char *values,
                                     enum route_search search);

#endif
