/* One line for each stack, "process;outermost;...;leaf WEIGHT", as flame graph tools read it. */
#include "tools/report/formats.h"

#include "tools/base/escape.h"

struct spelling {
    char *text;
    size_t length;
};

static struct spelling spell(const char *name)
{
    char *text = escape_for_terminal(name);
    for (char *separator = text; (separator = strchr(separator, ';'));)
        *separator = ':';
    return (struct spelling){text, strlen(text)};
}

bool write_folded(FILE *stream, const struct view *view)
{
    enum {
        BATCH_SIZE = 256 << 10
    };
    const struct tree_node *nodes = view->tree.nodes.items;
    size_t name_count = strings_count(&view->names);
    struct spelling *spellings = allocate(name_count, sizeof *spellings);
    for (uint32_t name = 0; name < name_count; name++)
        spellings[name] = spell(strings_at(&view->names, name));

    VECTOR(uint32_t) path = {0};
    VECTOR(char) batch = {0};
    for (uint32_t leaf = 1; leaf < view->self.count && !ferror(stream); leaf++) {
        if (!view->self.items[leaf])
            continue;
        for (uint32_t node = leaf; node; node = nodes[node].parent) {
            vector_push(&path, nodes[node].label);
            __builtin_prefetch(spellings[nodes[node].label].text);
            __builtin_prefetch(spellings[nodes[node].label].text + 63);
        }
        while (path.count) {
            const struct spelling *name = &spellings[path.items[--path.count]];
            vector_append(&batch, name->text, name->length);
            vector_push(&batch, path.count ? ';' : ' ');
        }
        char weight[24];
        size_t length = (size_t)snprintf(weight, sizeof weight, "%llu\n",
                                         (unsigned long long)view->self.items[leaf]);
        vector_append(&batch, weight, length);
        if (batch.count >= BATCH_SIZE)
            batch.count -= fwrite(batch.items, 1, batch.count, stream);
    }
    if (batch.count)
        fwrite(batch.items, 1, batch.count, stream);

    for (size_t name = 0; name < name_count; name++)
        free(spellings[name].text);
    free(spellings);
    vector_free(&path);
    vector_free(&batch);
    return true;
}
