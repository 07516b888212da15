/* A list of EventPipe providers with their keywords and levels, and its written form:
 * NAME[:KEYWORDS[:LEVEL]], with ',' or '+' between entries, as dotnet-trace takes them. */
#ifndef COMMON_DOTNET_PROVIDER_LIST_H
#define COMMON_DOTNET_PROVIDER_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MOST_PROVIDERS = 32,
    LONGEST_PROVIDER_NAME = 127,
};

/* All zeros is empty. */
struct provider_list {
    size_t count;
    struct provider {
        char name[LONGEST_PROVIDER_NAME + 1];
        uint64_t keywords;
        uint32_t level;
    } items[MOST_PROVIDERS];
};

const struct provider *provider_list_find(const struct provider_list *list, const char *name);

/* A provider that is there already gains the keywords and the level. False if there is no room. */
bool provider_list_add(struct provider_list *list, const char *name, uint64_t keywords,
                       uint32_t level);

/* Adds every entry that it can. Returns where the first that it could not starts, or NULL. */
const char *provider_list_parse(struct provider_list *list, const char *text);

#endif
