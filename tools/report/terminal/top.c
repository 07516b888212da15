/* The methods by their own time, with the time that they spent on the stack beside it. */
#include "tools/report/formats.h"

#include "tools/report/terminal/label_groups.h"
#include "tools/report/terminal/names.h"

/* A function without a name has its module in its brackets, and may be known by its work. */
static const char *module_of(const struct view *view, uint32_t name)
{
    const struct profile *profile = view->profile;
    const struct profile_code *code = &profile->codes.items[view->code_of_name.items[name]];
    if (code->flags & CODE_IS_UNNAMED) {
        bool is_of_runtime =
            code->kind == CODE_GC || code->kind == CODE_JIT_COMPILER || code->kind == CODE_RUNTIME;
        return is_of_runtime ? code_kind_name(code->kind) : "";
    }
    return profile_string(profile, profile->modules.items[code->module].name);
}

static int weight_width(const struct view *view)
{
    const struct profile_event *event = &view->profile->events.items[view->event];
    return event->view == VIEW_CPU && !event->periods_vary ? 8 : 13;
}

/* `is_left_out` is a flag for each name, or NULL. */
static void write_methods(FILE *stream, const struct view *view, size_t limit,
                          const bool *is_left_out)
{
    const struct report_options *options = view->options;
    size_t count;
    struct name_weight *weights = view_weigh_names(view, &count);
    size_t shown = 0;
    for (size_t i = 0; i < count && (!limit || shown < limit); i++) {
        const char *name = strings_at(&view->names, weights[i].name);
        if ((options->method && !strstr(name, options->method)) ||
            (is_left_out && is_left_out[weights[i].name]))
            continue;
        shown++;
        int used = fprintf(stream, "%6.2f%% %6.2f%% %*llu  ", percent(weights[i].self, view->total),
                           percent(weights[i].total, view->total), weight_width(view),
                           (unsigned long long)weights[i].self);
        size_t room = room_after(options->width, (size_t)LARGER(used, 0));
        const char *module = module_of(view, weights[i].name);
        print_name(stream, name, room);
        if (*module && (!room || strlen(name) + strlen(module) + 5 <= room)) {
            fputs("  in ", stream);
            print_name(stream, module, 0);
        }
        fputc('\n', stream);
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

bool write_top(FILE *stream, const struct view *view)
{
    static const char *const headings[GROUP_COUNT] = {"Method", "Type", "Namespace", "Module"};
    write_overview(stream, view);
    const struct profile_event *event = &view->profile->events.items[view->event];
    if (view->total)
        fprintf(stream, "\n%7s %7s %*s  %s\n", "Self", "Total", weight_width(view),
                profile_weight_unit(view->profile, event).heading,
                headings[view->options->grouping]);
    if (view->options->by)
        write_groups(stream, view);
    else
        write_methods(stream, view, view->options->limit, NULL);
    return true;
}
