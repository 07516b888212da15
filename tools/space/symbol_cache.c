#include "tools/space/symbol_cache.h"

#include "tools/base/memory.h"

char *symbol_cache_path(const char *build_id, enum cached_kind kind)
{
    const char *cache = getenv("XDG_CACHE_HOME");
    bool is_chosen = cache && cache[0] == '/';
    const char *top = is_chosen ? cache : getenv("HOME");
    size_t length = strlen(build_id);
    if (!top || !*top || length < 4 || length > 40 || length % 2 ||
        strspn(build_id, "0123456789abcdef") != length)
        return NULL;
    return format_string("%s%s/jitagent/.build-id/%.2s/%s%s", top, is_chosen ? "" : "/.cache",
                         build_id, build_id + 2, kind == CACHED_SYMBOLS ? ".debug" : "");
}
