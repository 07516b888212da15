/* `callers` and `callees`: indented trees that run from a method outwards or inwards. */
#include "tools/report/formats.h"

#include "tools/report/terminal/names.h"

enum {
    DEEPEST_INDENT = 60
};

struct graph {
    const struct view *view;
    struct tree tree;
    VECTOR(uint64_t) weights; /* of each node with all below it */
};

struct branch {
    uint32_t parent;
    uint32_t node;
    uint64_t weight;
};

/* `path` is leaf first and ends with the process. `is_start` is NULL if no method was asked for.
 * A method that recurses counts once: from its outermost call, whichever way the tree runs. */
static void add_path(struct graph *graph, uint32_t *path, size_t length, const bool *is_start,
                     bool outwards, uint64_t weight)
{
    size_t start = outwards ? 0 : length - 1;
    if (is_start) {
        for (start = length - 1; start-- > 0 && !is_start[path[start]];) {
        }
        if (start == SIZE_MAX)
            return;
    }
    size_t count = outwards ? length - 1 - start : start + 1;
    path += outwards ? start : 0;
    for (size_t i = 0; outwards && i < count / 2; i++) {
        uint32_t inner = path[i];
        path[i] = path[count - 1 - i];
        path[count - 1 - i] = inner;
    }
    uint32_t node = tree_add_path(&graph->tree, path, count);
    while (graph->weights.count < graph->tree.nodes.count)
        vector_push(&graph->weights, 0);
    for (; node; node = graph->tree.nodes.items[node].parent)
        graph->weights.items[node] += weight;
}

static void build(struct graph *graph, bool outwards)
{
    const struct view *view = graph->view;
    const char *method = view->options->method;
    bool *is_start = method ? allocate(strings_count(&view->names), sizeof *is_start) : NULL;
    for (uint32_t name = 0; method && name < strings_count(&view->names); name++)
        is_start[name] = strstr(strings_at(&view->names, name), method) != NULL;
    VECTOR(uint32_t) path = {0};
    for (uint32_t leaf = 1; leaf < view->self.count; leaf++) {
        if (!view->self.items[leaf])
            continue;
        path.count = 0;
        for (uint32_t node = leaf; node; node = view->tree.nodes.items[node].parent)
            vector_push(&path, view->tree.nodes.items[node].label);
        add_path(graph, path.items, path.count, is_start, outwards, view->self.items[leaf]);
    }
    vector_free(&path);
    free(is_start);
}

static int compare_branches(const void *left, const void *right)
{
    const struct branch *a = left;
    const struct branch *b = right;
    return a->parent != b->parent   ? COMPARE(a->parent, b->parent)
           : a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                    : COMPARE(a->node, b->node);
}

struct printer {
    FILE *stream;
    const struct graph *graph;
    const char *arrow;
    VECTOR(struct branch) branches; /* by parent, heaviest first, with a last one that is none */
    size_t *first_branch;           /* for each node */
};

/* A method's only branch stays at its indent, so that a deep stack does not run off the page. */
static const struct branch *only_branch(const struct printer *printer, const struct branch *branch)
{
    const struct branch *first = &printer->branches.items[printer->first_branch[branch->node]];
    return first->parent == branch->node && first[1].parent != branch->node ? first : NULL;
}

static void print_branch(const struct printer *printer, const struct branch *branch,
                         unsigned indent)
{
    const struct view *view = printer->graph->view;
    const struct tree_node *nodes = printer->graph->tree.nodes.items;
    const char *marker = indent ? printer->arrow : "";
    for (;;) {
        unsigned repeats = 1;
        const struct branch *next;
        for (; (next = only_branch(printer, branch)) && next->weight == branch->weight &&
               nodes[next->node].label == nodes[branch->node].label;
             branch = next)
            repeats++;
        int used = fprintf(printer->stream, "%6.2f%%  %*s%s", percent(branch->weight, view->total),
                           (int)SMALLER(indent, DEEPEST_INDENT), "", marker);
        print_name(printer->stream, strings_at(&view->names, nodes[branch->node].label),
                   room_after(view->options->width, (size_t)LARGER(used, 0)));
        if (repeats > 1)
            fprintf(printer->stream, " (%u times)", repeats);
        fputc('\n', printer->stream);
        if (!next || !indent)
            break;
        branch = next;
        marker = "   ";
    }
    for (const struct branch *child = &printer->branches.items[printer->first_branch[branch->node]];
         child->parent == branch->node; child++)
        print_branch(printer, child, indent + 2);
}

static void print_graph(FILE *stream, const struct graph *graph, const char *arrow)
{
    const struct report_options *options = graph->view->options;
    struct printer printer = {.stream = stream, .graph = graph, .arrow = arrow};
    /* Under a method that was asked for, the threshold is a share of that method. */
    uint64_t whole = 0;
    for (uint32_t node = 1; node < graph->tree.nodes.count; node++)
        whole += graph->tree.nodes.items[node].parent ? 0 : graph->weights.items[node];
    for (uint32_t node = 1; node < graph->tree.nodes.count; node++) {
        struct branch branch = {graph->tree.nodes.items[node].parent, node,
                                graph->weights.items[node]};
        if (percent(branch.weight, whole) >= options->min_percent)
            vector_push(&printer.branches, branch);
    }
    vector_sort(&printer.branches, compare_branches);
    printer.first_branch = allocate(graph->tree.nodes.count, sizeof *printer.first_branch);
    for (size_t i = printer.branches.count; i-- > 0;)
        printer.first_branch[printer.branches.items[i].parent] = i;
    vector_push(&printer.branches, (struct branch){.parent = UINT32_MAX});
    for (size_t i = 0; !printer.branches.items[i].parent && (!options->limit || i < options->limit);
         i++) {
        fputs(i ? "\n" : "", stream);
        print_branch(&printer, &printer.branches.items[i], 0);
    }
    free(printer.first_branch);
    vector_free(&printer.branches);
}

static bool write_graph(FILE *stream, const struct view *view, bool outwards)
{
    struct graph graph = {.view = view};
    tree_init(&graph.tree);
    build(&graph, outwards);
    bool has_start =
        graph.tree.nodes.count > 1 || !view->options->method ||
        error_set(view->error, "no sampled method has '%s' in its name; '--format top' lists them",
                  view->options->method);
    print_graph(stream, &graph, outwards ? "<- " : "-> ");
    tree_free(&graph.tree);
    vector_free(&graph.weights);
    return has_start;
}

bool write_callers(FILE *stream, const struct view *view)
{
    return write_graph(stream, view, true);
}

bool write_callees(FILE *stream, const struct view *view)
{
    return write_graph(stream, view, false);
}
