/* A source map (ECMA-426): where each piece of a generated script came from. */
#ifndef TOOLS_FORMATS_SOURCE_MAP_H
#define TOOLS_FORMATS_SOURCE_MAP_H

#include "common/cursor.h"
#include "tools/base/error.h"
#include "tools/base/strings.h"

/* Lines and columns count from 0, and columns in UTF-16 units. */
struct source_segment {
    uint64_t place;  /* in the script: the pair of line and column */
    uint32_t source; /* a string, or 0 for code that has none */
    uint32_t line, column;
    uint32_t name; /* a string: what the identifier that starts here was called; or 0 */
};

/* All zeros is an empty map. */
struct source_map {
    struct strings strings;
    VECTOR(struct source_segment) segments; /* by place */
};

/* `url` is that of the map. Sources that are relative to it become paths. The map has to be freed
 * after a failure too. */
bool source_map_read(struct source_map *map, struct cursor json, const char *url,
                     struct error *error);
void source_map_free(struct source_map *map);

/* The URL in a script's last sourceMappingURL comment, to be freed; or NULL. */
char *source_map_url(struct cursor script);

/* Decodes a "data:" URL in place. The result has failed if it is of another kind. */
struct cursor source_map_in_url(char *url);

/* The path that `url` means in the file at `base`, or else a copy of `url`. To be freed. */
char *source_map_resolve(const char *base, const char *url);

#endif
