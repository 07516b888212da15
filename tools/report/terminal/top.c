/* The methods by their own time, with the time that they spent on the stack beside it. */
#include "tools/report/formats.h"

#include "tools/report/terminal/names.h"

static const char *module_of(const struct view *view, uint32_t name)
{
    const struct profile *profile = view->profile;
    const struct profile_code *code = &profile->codes.items[view->code_of_name.items[name]];
    if (code->flags & CODE_IS_UNNAMED)
        return "";
    return profile_string(profile, profile->modules.items[code->module].name);
}

bool write_top(FILE *stream, const struct view *view)
{
    const struct report_options *options = view->options;
    write_overview(stream, view);
    size_t count;
    struct name_weight *weights = view_weigh_names(view, &count);
    const struct profile_event *event = &view->profile->events.items[view->event];
    int width = event->view == VIEW_CPU && !event->periods_vary ? 8 : 13;
    if (count)
        fprintf(stream, "\n%7s %7s %*s  %s\n", "Self", "Total", width,
                profile_weight_unit(view->profile, event).heading, "Method");
    size_t shown = 0;
    for (size_t i = 0; i < count && (!options->limit || shown < options->limit); i++) {
        const char *name = strings_at(&view->names, weights[i].name);
        if (options->method && !strstr(name, options->method))
            continue;
        shown++;
        int used = fprintf(stream, "%6.2f%% %6.2f%% %*llu  ", percent(weights[i].self, view->total),
                           percent(weights[i].total, view->total), width,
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
    return true;
}
