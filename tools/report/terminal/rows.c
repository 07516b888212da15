#include "tools/report/terminal/rows.h"

#include "tools/report/terminal/names.h"

/* A function without a name has its module in its brackets, and may be known by its work. */
static const char *module_of(const struct view *view, uint32_t name)
{
    const struct profile *profile = view->profile;
    unsigned kind = view->facts.items[name].unnamed_kind;
    if (kind == CODE_GC || kind == CODE_JIT_COMPILER || kind == CODE_RUNTIME)
        return code_kind_name(kind);
    uint32_t module = view->facts.items[name].module;
    return profile_string(profile, profile->modules.items[module].name);
}

int weight_width(const struct view *view)
{
    const struct profile_event *event = &view->profile->events.items[view->event];
    return event->view == VIEW_CPU && !event->periods_vary ? 8 : 13;
}

void write_heading(FILE *stream, const struct view *view, const char *subject)
{
    const struct profile_event *event = &view->profile->events.items[view->event];
    fprintf(stream, "\n%7s %7s %*s  %s\n", "Self", "Total", weight_width(view),
            profile_weight_unit(view->profile, event).heading, subject);
}

size_t write_weights(FILE *stream, const struct view *view, uint64_t self, uint64_t total)
{
    int used = fprintf(stream, "%6.2f%% %6.2f%% %*llu  ", percent(self, view->total),
                       percent(total, view->total), weight_width(view), (unsigned long long)self);
    return room_after(view->options->width, (size_t)LARGER(used, 0));
}

void write_method(FILE *stream, const struct view *view, const struct name_weight *weight)
{
    const char *name = strings_at(&view->names, weight->name);
    const char *module = module_of(view, weight->name);
    size_t room = write_weights(stream, view, weight->self, weight->total);
    print_name(stream, name, room);
    if (*module && (!room || strlen(name) + strlen(module) + 5 <= room)) {
        fputs("  in ", stream);
        print_name(stream, module, 0);
    }
    fputc('\n', stream);
}
