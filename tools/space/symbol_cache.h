/* Where `jitagent symbols` keeps what it has fetched, and every merge looks. */
#ifndef TOOLS_SPACE_SYMBOL_CACHE_H
#define TOOLS_SPACE_SYMBOL_CACHE_H

enum cached_kind {
    CACHED_SYMBOLS,
    CACHED_BINARY, /* only that tells the address of an offset in the file */
};

/* The path for a build id in hexadecimal, to be freed. NULL if the user has no home, or the text is
 * no build id. */
char *symbol_cache_path(const char *build_id, enum cached_kind kind);

#endif
