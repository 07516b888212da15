#include "tools/formats/event_list.h"

#include "common/event_names.h"
#include "tools/base/memory.h"

#define SEPARATORS ",+ \t\r\n"

/* Returns the error for the first word that is no group, or NULL. */
static char *add_groups(unsigned *groups, const char *list)
{
    for (size_t length; *(list += strspn(list, SEPARATORS)); list += length) {
        length = strcspn(list, SEPARATORS);
        if (!event_groups_add(groups, list, length))
            return format_string("unknown event group '%.*s'; the groups are " EVENT_GROUP_LIST,
                                 (int)length, list);
    }
    return NULL;
}

char *event_list_check(const char *list)
{
    if (!list[strspn(list, SEPARATORS)])
        return copy_string("--events names no group; the groups are " EVENT_GROUP_LIST);
    return add_groups(&(unsigned){0}, list);
}

unsigned event_list_groups(const char *list)
{
    unsigned groups = 0;
    free(add_groups(&groups, list));
    return groups;
}
