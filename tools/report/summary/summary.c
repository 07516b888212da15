/* One screen: where the time went, the program's own hottest methods, and what stands out. */
#include "tools/report/formats.h"

#include "tools/report/findings/findings.h"
#include "tools/report/own_methods.h"
#include "tools/report/terminal/names.h"
#include "tools/report/terminal/rows.h"
#include "tools/report/terminal/waits.h"

#include <limits.h>

enum {
    OWN_ROWS = 6,
    ALL_ROWS = 12, /* of both tables */
};

static uint64_t total_of(const struct view *view, const struct name_weight *weights, size_t count,
                         const char *name)
{
    uint32_t number = strings_find(&view->names, name);
    for (size_t i = 0; i < count; i++) {
        if (weights[i].name == number)
            return weights[i].total;
    }
    return 0;
}

static void write_own_method(FILE *stream, const struct view *view, const struct own_method *method,
                             uint64_t total)
{
    char buffer[PATH_MAX];
    struct text place = text_over(buffer, sizeof buffer);
    add_own_place(&place, view->profile, method);
    size_t room = write_weights(stream, view, method->weight, LARGER(total, method->weight));
    size_t place_room = room ? SMALLER(place.length, room / 2) : 0;
    print_name(stream, profile_string(view->profile, method->name),
               place_room ? room - place_room - 2 : room);
    fputs(place.length ? "  " : "", stream);
    print_name(stream, place.data, place_room);
    fputc('\n', stream);
}

/* Returns how many rows it took. */
static size_t write_own_methods(FILE *stream, const struct view *view,
                                const struct name_weight *weights, size_t count, size_t limit)
{
    const double least_percent = 0.1;
    const struct profile *profile = view->profile;
    struct own_methods own = rank_own_methods(profile, weigh_stacks(view, view->event));
    size_t rows = 0;
    for (; rows < SMALLER(own.heaviest_first.count, limit); rows++) {
        const struct own_method *method = &own.heaviest_first.items[rows];
        if (percent(method->weight, view->total) < least_percent)
            break;
        if (!rows)
            write_heading(stream, view, "Your code, with what it calls outside");
        write_own_method(stream, view, method,
                         total_of(view, weights, count, profile_string(profile, method->name)));
    }
    vector_free(&own.heaviest_first);
    return rows;
}

static void write_tables(FILE *stream, const struct view *view, bool is_of_waits)
{
    size_t count;
    struct name_weight *weights = view_weigh_names(view, &count);
    size_t rows =
        write_own_methods(stream, view, weights, count, is_of_waits ? ALL_ROWS : OWN_ROWS);
    for (size_t i = 0; !is_of_waits && i < SMALLER(count, ALL_ROWS - rows) && weights[i].self;
         i++) {
        if (!i)
            write_heading(stream, view, "Method");
        write_method(stream, view, &weights[i]);
    }
    free(weights);
}

static void write_finding(FILE *stream, const struct finding *finding, size_t width)
{
    const int indent = 10;
    size_t length = strcspn(finding->evidence, "\n");
    fprintf(stream, "\nFinding:  %s: %.*s\n", finding->title, (int)length, finding->evidence);
    if (finding->evidence[length]) {
        fprintf(stream, "%*s", indent, "");
        print_name(stream, finding->evidence + length + 1, room_after(width, indent));
        fputc('\n', stream);
    }
    fprintf(stream, "%*s$ %s\n", indent, "", finding->command);
}

bool write_summary(FILE *stream, const struct view *view)
{
    write_overview(stream, view);
    if (view_ranks_own_waits(view)) {
        struct own_waits waits;
        own_waits_find(&waits, view);
        write_tables(stream, &waits.view, true);
        write_other_waits(stream, &waits);
        own_waits_free(&waits);
    } else {
        write_tables(stream, view, false);
    }
    struct findings findings;
    findings_find(&findings, view);
    vector_each (finding, &findings.list)
        write_finding(stream, finding, view->options->width);
    findings_free(&findings);
    return true;
}
