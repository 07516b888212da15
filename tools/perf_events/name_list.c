#include "tools/perf_events/name_list.h"

#include <dirent.h>

void name_list_add_directory(struct name_list *names, int base, const char *path)
{
    struct dirent **entries = NULL;
    int count = scandirat(base, path, &entries, NULL, NULL);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            vector_push(&names->all, copy_string(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    name_list_sort(names);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void name_list_sort(struct name_list *names)
{
    vector_sort(&names->all, compare_names);
}

void name_list_free(struct name_list *names)
{
    vector_each (name, &names->all)
        free(*name);
    vector_free(&names->all);
}
