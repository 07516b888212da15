/* The methods by their own time, with the time that they spent on the stack beside it. */
#include "tools/report/formats.h"

#include "tools/report/terminal/label_groups.h"
#include "tools/report/terminal/names.h"
#include "tools/report/terminal/rows.h"
#include "tools/report/terminal/waits.h"

/* `is_left_out` is a flag for each name, or NULL. */
static void write_methods(FILE *stream, const struct view *view, size_t limit,
                          const bool *is_left_out)
{
    const struct report_options *options = view->options;
    size_t count;
    struct name_weight *weights = view_weigh_names(view, &count);
    bool is_of_own = view_ranks_own_waits(view);
    size_t shown = 0;
    for (size_t i = 0; i < count && (!limit || shown < limit); i++) {
        const char *name = strings_at(&view->names, weights[i].name);
        if ((options->method && !strstr(name, options->method)) ||
            (is_left_out && is_left_out[weights[i].name]) ||
            (is_of_own && !view->facts.items[weights[i].name].is_own))
            continue;
        shown++;
        write_method(stream, view, &weights[i]);
    }
    free(weights);
}

static void write_values(FILE *stream, const struct view *view, const struct tree *values,
                         uint32_t node)
{
    if (values->nodes.items[node].parent)
        write_values(stream, view, values, values->nodes.items[node].parent);
    fputc(' ', stream);
    print_name(stream, strings_at(&view->names, values->nodes.items[node].label), 0);
}

/* The limit is on the groups, and the rows that it allows are shared among them. */
static void write_groups(FILE *stream, const struct view *view)
{
    const size_t least_methods = 3;
    struct label_groups groups;
    label_groups_find(&groups, view);
    size_t limit = view->options->limit;
    size_t count = groups.heaviest_first.count;
    size_t shown = limit ? SMALLER(limit, count) : count;
    struct view part = *view;
    part.self.items = allocate(view->self.count, sizeof *part.self.items);
    for (size_t i = 0; i < shown; i++) {
        const struct label_group *group = &groups.heaviest_first.items[i];
        fprintf(stream, "%s%7s %6.2f%% %*llu ", i ? "\n" : "", "",
                percent(group->weight, view->total), weight_width(view),
                (unsigned long long)group->weight);
        write_values(stream, view, &groups.values, group->node);
        fputc('\n', stream);
        for (size_t node = 0; node < view->self.count; node++)
            part.self.items[node] =
                groups.of_node[node] == group->node ? view->self.items[node] : 0;
        write_methods(stream, &part, limit ? LARGER(limit / shown, least_methods) : 0,
                      groups.is_label);
    }
    if (shown < count)
        fprintf(stream, "\nand %zu more; --limit 0 shows all\n", count - shown);
    free(part.self.items);
    label_groups_free(&groups);
}

static void write_table(FILE *stream, const struct view *view)
{
    static const char *const headings[GROUP_COUNT] = {"Method", "Type", "Namespace", "Module"};
    if (view->total)
        write_heading(stream, view, headings[view->options->grouping]);
    if (view->options->by)
        write_groups(stream, view);
    else
        write_methods(stream, view, view->options->limit, NULL);
}

bool write_top(FILE *stream, const struct view *view)
{
    write_overview(stream, view);
    if (!view_ranks_own_waits(view)) {
        write_table(stream, view);
        return true;
    }
    struct own_waits waits;
    own_waits_find(&waits, view);
    write_table(stream, &waits.view);
    write_other_waits(stream, &waits);
    own_waits_free(&waits);
    return true;
}
