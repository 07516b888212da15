#include "tools/report/terminal/label_groups.h"

static int compare_groups(const void *left, const void *right)
{
    const struct label_group *a = left;
    const struct label_group *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->node, b->node);
}

/* For each group, whether a frame in it matches --method; the caller frees them. */
static bool *find_wanted(const struct label_groups *groups, const struct view *view)
{
    const char *method = view->options->method;
    bool *is_wanted = allocate(groups->values.nodes.count, sizeof *is_wanted);
    for (uint32_t node = 1; node < view->tree.nodes.count; node++) {
        uint32_t name = view->tree.nodes.items[node].label;
        is_wanted[groups->of_node[node]] |=
            !method || (!groups->is_label[name] && strstr(strings_at(&view->names, name), method));
    }
    return is_wanted;
}

void label_groups_find(struct label_groups *groups, const struct view *view)
{
    const struct tree_node *nodes = view->tree.nodes.items;
    size_t count = view->tree.nodes.count;
    size_t levels = 1;
    for (const char *at = view->options->by; (at = strchr(at, ',')); at++)
        levels++;
    *groups = (struct label_groups){
        .of_node = allocate(count, sizeof *groups->of_node),
        .is_label = allocate(strings_count(&view->names), sizeof *groups->is_label),
    };
    tree_init(&groups->values);
    uint32_t *depths = allocate(count, sizeof *depths);
    uint64_t *weights = allocate(count, sizeof *weights);
    for (uint32_t node = 1; node < count; node++) {
        uint32_t group = groups->of_node[nodes[node].parent];
        depths[node] = view_is_frame(view, node) ? depths[nodes[node].parent] + 1 : 0;
        if (depths[node] && depths[node] <= levels) {
            group = tree_add_child(&groups->values, group, nodes[node].label);
            groups->is_label[nodes[node].label] = true;
        }
        groups->of_node[node] = group;
        weights[group] += view->self.items[node];
    }
    bool *is_wanted = find_wanted(groups, view);
    for (uint32_t group = 1; group < groups->values.nodes.count; group++) {
        if (weights[group] && is_wanted[group])
            vector_push(&groups->heaviest_first, (struct label_group){weights[group], group});
    }
    vector_sort(&groups->heaviest_first, compare_groups);
    free(is_wanted);
    free(weights);
    free(depths);
}

void label_groups_free(struct label_groups *groups)
{
    tree_free(&groups->values);
    free(groups->of_node);
    free(groups->is_label);
    vector_free(&groups->heaviest_first);
}
