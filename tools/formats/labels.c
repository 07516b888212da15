#include "tools/formats/labels.h"

/* It has no '=', so it is no label. */
#define UNKNOWN "(unknown)"

static uint32_t add_node(struct profile *profile, uint32_t set, const char *text)
{
    return tree_add_child(&profile->label_sets, set, profile_intern(profile, text));
}

uint32_t labels_with(struct profile *profile, uint32_t set, const char *key, const char *value)
{
    char *text = format_string("%s=%s", key, value);
    set = add_node(profile, set, text);
    free(text);
    return set;
}

const char *labels_value(const struct profile *profile, uint32_t set, const char *key)
{
    const struct tree_node *nodes = profile->label_sets.nodes.items;
    size_t length = strlen(key);
    for (; set; set = nodes[set].parent) {
        const char *text = profile_string(profile, nodes[set].label);
        if (strncmp(text, key, length) == 0 && text[length] == '=')
            return text + length + 1;
    }
    return NULL;
}

uint32_t labels_unknown(struct profile *profile)
{
    return add_node(profile, 0, UNKNOWN);
}

bool labels_are_unknown(const struct profile *profile, uint32_t set)
{
    const struct tree_node *nodes = profile->label_sets.nodes.items;
    while (nodes[set].parent)
        set = nodes[set].parent;
    return strcmp(profile_string(profile, nodes[set].label), UNKNOWN) == 0;
}

const char *labels_shown_value(const struct profile *profile, uint32_t set, const char *key)
{
    const char *value = labels_value(profile, set, key);
    if (value)
        return value;
    if (labels_are_unknown(profile, set))
        return UNKNOWN;
    bool is_of_requests = strcmp(key, LABEL_ENDPOINT) == 0 || strcmp(key, LABEL_REQUEST) == 0;
    return is_of_requests && !labels_value(profile, set, LABEL_REQUEST) &&
                   !labels_value(profile, set, LABEL_ENDPOINT)
               ? "(no request)"
               : "(none)";
}

void labels_list_keys(const struct profile *profile, struct strings *keys)
{
    vector_each (node, &profile->label_sets.nodes) {
        const char *text = profile_string(profile, node->label);
        const char *sign = strchr(text, '=');
        char *key = sign ? format_string("%.*s", (int)(sign - text), text) : NULL;
        if (key)
            strings_intern(keys, key);
        free(key);
    }
}
