#include "common/dotnet/provider_list.h"

#include "common/basics.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

enum {
    HIGHEST_LEVEL = 5
};

const struct provider *provider_list_find(const struct provider_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].name, name) == 0)
            return &list->items[i];
    }
    return NULL;
}

bool provider_list_add(struct provider_list *list, const char *name, uint64_t keywords,
                       uint32_t level)
{
    const struct provider *known = provider_list_find(list, name);
    if (!known && (list->count == MOST_PROVIDERS || strlen(name) > LONGEST_PROVIDER_NAME))
        return false;
    struct provider *provider = &list->items[known ? (size_t)(known - list->items) : list->count++];
    if (!known)
        memcpy(provider->name, name, strlen(name) + 1);
    provider->keywords |= keywords;
    provider->level = LARGER(provider->level, level);
    return true;
}

/* Reads ":NUMBER" if that comes next. An empty number leaves `value` as it is. */
static bool read_number(const char **at, int base, uint64_t *value)
{
    if (**at != ':' || !isxdigit((unsigned char)*++*at))
        return true;
    int saved_errno = errno;
    errno = 0;
    *value = strtoull(*at, (char **)at, base);
    bool fits = errno == 0;
    errno = saved_errno;
    return fits;
}

static bool add_entry(struct provider_list *list, const char *at, const char *end)
{
    char name[LONGEST_PROVIDER_NAME + 1] = "";
    uint64_t keywords = UINT64_MAX;
    uint64_t level = HIGHEST_LEVEL;
    while (strchr(BLANKS, end[-1]))
        end--;
    size_t length = SMALLER(strcspn(at, ":"), (size_t)(end - at));
    /* To the runtime "*" is every event that it has, and some of those force collections. */
    if (!length || length > LONGEST_PROVIDER_NAME || *at == '*')
        return false;
    memcpy(name, at, length);
    at += length;
    return read_number(&at, 16, &keywords) && read_number(&at, 10, &level) && at == end &&
           level <= HIGHEST_LEVEL &&
           provider_list_add(list, name, keywords, level ? (uint32_t)level : HIGHEST_LEVEL);
}

const char *provider_list_parse(struct provider_list *list, const char *text)
{
    const char *problem = NULL;
    for (const char *end; *(text += strspn(text, ",+" BLANKS)); text = end) {
        end = text + strcspn(text, ",+");
        if (!add_entry(list, text, end) && !problem)
            problem = text;
    }
    return problem;
}
