#include "tools/formats/source_map.h"

#include "tests/fuzz/fuzz.h"

/* The input is a map, or a script that has one inside. */
static void fuzz(struct cursor input)
{
    char *url = source_map_url(input);
    struct source_map map = {0};
    source_map_read(&map, url ? source_map_in_url(url) : input, "/app/out/a.js.map",
                    &(struct error){0});
    source_map_free(&map);
    free(url);
}
