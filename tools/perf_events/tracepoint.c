#include "tools/perf_events/tracepoint.h"

#include "tools/perf_events/tracefs.h"

static char *read_file_of(const char *name, const char *file, size_t *size)
{
    const char *colon = strchr(name, ':');
    if (!colon || strchr(name, '/') || name[0] == '.' || colon[1] == '.')
        return NULL;
    char *path = format_string("events/%.*s/%s/%s", (int)(colon - name), name, colon + 1, file);
    char *text = tracefs_read(path, size);
    free(path);
    return text;
}

uint64_t tracepoint_id(const char *name)
{
    char *text = read_file_of(name, "id", NULL);
    uint64_t id = text ? strtoull(text, NULL, 10) : 0;
    free(text);
    return id;
}

char *tracepoint_format(const char *name, size_t *size)
{
    return read_file_of(name, "format", size);
}

void tracepoints_list(struct name_list *names)
{
    char *text = tracefs_read("available_events", NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (strchr(line, ':'))
            vector_push(&names->all, copy_string(line));
    }
    free(text);
    name_list_sort(names);
}

void tracepoints_suggest(struct suggestions *near)
{
    struct name_list names = {0};
    tracepoints_list(&names);
    const char *word = near->word;
    vector_each (name, &names.all)
        suggestions_offer(near, strchr(word, ':') ? *name : strchr(*name, ':') + 1, *name);
    /* The right name in the wrong system. */
    if (!near->count && strchr(word, ':')) {
        near->word = strchr(word, ':') + 1;
        vector_each (name, &names.all)
            suggestions_offer(near, strchr(*name, ':') + 1, *name);
        near->word = word;
    }
    name_list_free(&names);
}
