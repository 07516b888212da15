#include "tests/fuzz/fuzz.h"
#include "tools/merge/names/crossgen_maps.h"

static void fuzz(struct cursor input)
{
    struct crossgen_maps maps = {.sources = &(struct code_sources){0}};
    char *text = format_string("%.*s", (int)input.size, input.size ? (const char *)input.data : "");
    crossgen_maps_add_list(&maps, 7, text);
    crossgen_maps_find(&maps, 7, "/app/Shop.dll", 0x5010);
    crossgen_maps_free(&maps);
    free(text);
}
