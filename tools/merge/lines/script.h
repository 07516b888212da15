/* A generated script with its source map: what its functions and lines were in the source. */
#ifndef TOOLS_MERGE_LINES_SCRIPT_H
#define TOOLS_MERGE_LINES_SCRIPT_H

#include "tools/base/message.h"
#include "tools/base/roots.h"
#include "tools/formats/source_map.h"

struct script {
    struct source_map map;
    VECTOR(char) units;    /* its text, with one byte for each UTF-16 unit */
    VECTOR(size_t) starts; /* of its lines among those */
    uint64_t written;      /* when it or its map was last changed, since 1970 */
};

/* NULL if it names no map, and after a warning if that cannot be read. */
struct script *script_open(struct rooted_path path, const struct warnings *warnings);
void script_close(struct script *script);

/* Here lines and columns count from 0. Where all of a line came from, or NULL if that is not one
 * line of one source. */
const struct source_segment *script_line(const struct script *script, uint32_t line);

/* Where the text at a place came from, or NULL. */
const struct source_segment *script_place(const struct script *script, uint32_t line,
                                          uint32_t column);

/* The source's name for the function `name`, whose parameters start at that place; or NULL. */
const char *script_function_name(const struct script *script, uint32_t line, uint32_t column,
                                 const char *name);

#endif
