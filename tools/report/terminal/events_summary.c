/* What `jitagent events` ends with: counts, GC pauses and JIT time. */
#include "tools/report/terminal/events.h"

#include "common/basics.h"
#include "tools/report/terminal/names.h"

#include <inttypes.h>

enum {
    SLOWEST_METHODS = 5
};

struct weighed_time {
    uint64_t time;
    uint64_t weight;
};

struct row {
    char *label;
    VECTOR(struct weighed_time) times;
    uint64_t count;
    uint64_t total;
};

struct table {
    VECTOR(struct row) rows;
    struct strings labels; /* numbered like the rows, from 1 */
};

static double milliseconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / 1e6;
}

static void add_time(struct table *table, const char *label,
                     const struct profile_runtime_event *event, uint64_t time)
{
    struct weighed_time added = {time, 1 + (uint64_t)event->repeats};
    label = *label ? label : "?";
    size_t index = strings_intern(&table->labels, label) - 1;
    if (index == table->rows.count)
        vector_push(&table->rows, (struct row){.label = copy_string(label)});
    vector_push(&table->rows.items[index].times, added);
    table->rows.items[index].count += added.weight;
    table->rows.items[index].total += time * added.weight;
}

static int compare_labels(const void *left, const void *right)
{
    return strcmp(((const struct row *)left)->label, ((const struct row *)right)->label);
}

/* `rank` counts from 0, in a row that is sorted. */
static double time_at(const struct row *row, uint64_t rank)
{
    const struct weighed_time *each = row->times.items;
    for (; rank >= each->weight; each++)
        rank -= each->weight;
    return milliseconds(each->time);
}

static void write_row(FILE *stream, struct row *row)
{
    uint64_t last = row->count - 1;
    vector_sort(&row->times, compare_first_word);
    fprintf(stream, "%9" PRIu64 " %11.3f %11.3f %11.3f %11.3f  ", row->count,
            milliseconds(row->total), time_at(row, last / 2), time_at(row, last - row->count / 100),
            time_at(row, last));
    print_name(stream, row->label, 0);
    fputc('\n', stream);
}

static void write_table(FILE *stream, struct table *table, const char *title, const char *what,
                        uint64_t span)
{
    uint64_t total = 0;
    size_t count = 0;
    vector_each (row, &table->rows) {
        total += row->total;
        count += row->count;
    }
    if (!count)
        return;
    fprintf(stream, "\n%s: %.3f ms in %zu %s%s", title, milliseconds(total), count, what,
            count == 1 ? "" : "s");
    if (span)
        fprintf(stream, ", %.1f%% of %.3f s", percent(total, span), (double)span / 1e9);
    fprintf(stream, "\n%9s %11s %11s %11s %11s\n", "count", "total ms", "median ms", "99% ms",
            "longest ms");
    vector_sort(&table->rows, compare_labels);
    vector_each (row, &table->rows)
        write_row(stream, row);
}

static void free_table(struct table *table)
{
    vector_each (row, &table->rows) {
        free(row->label);
        vector_free(&row->times);
    }
    vector_free(&table->rows);
    strings_free(&table->labels);
}

static uint64_t number_of(const struct profile *profile, const struct profile_runtime_event *event,
                          const char *name)
{
    const struct profile_field *field = event_field(profile, event, name);
    return field && field->type == FIELD_UNSIGNED ? field->value : 0;
}

static const char *text_of(const struct profile *profile, const struct profile_runtime_event *event,
                           const char *name)
{
    const struct profile_field *field = event_field(profile, event, name);
    return field && field->type == FIELD_TEXT ? profile_string(profile, (uint32_t)field->value)
                                              : "";
}

static void add_collection(struct table *table, const struct profile *profile,
                           const struct profile_runtime_event *event)
{
    char *label =
        format_string("generation %" PRIu64 ", %s, %s", number_of(profile, event, "generation"),
                      text_of(profile, event, "kind"), text_of(profile, event, "reason"));
    add_time(table, label, event, number_of(profile, event, "pause"));
    free(label);
}

static void note_if_slow(const struct profile_runtime_event **slowest,
                         const struct profile_runtime_event *event)
{
    for (size_t i = 0; event && i < SLOWEST_METHODS; i++) {
        const struct profile_runtime_event *held = slowest[i];
        if (!held || held->duration < event->duration) {
            slowest[i] = event;
            event = held;
        }
    }
}

static void write_counts(FILE *stream, struct table *counts, size_t listed)
{
    size_t total = 0;
    vector_each (row, &counts->rows)
        total += row->count;
    fprintf(stream, "%zu event%s%s", total, total == 1 ? "" : "s", total ? ": " : "");
    vector_sort(&counts->rows, compare_labels);
    vector_each (row, &counts->rows) {
        fprintf(stream, "%s%" PRIu64 " ", row == counts->rows.items ? "" : ", ", row->count);
        print_name(stream, row->label, 0);
    }
    if (total != listed)
        fprintf(stream, " (a flood was sampled: %zu were logged, with weights)", listed);
    fputc('\n', stream);
}

static bool has_only_compilations(const struct profile *profile)
{
    vector_each (event, &profile->runtime_events) {
        if (strcmp(profile_string(profile, event->name), "jit") != 0)
            return false;
    }
    return true;
}

void write_events_summary(FILE *stream, const struct chosen_events *events)
{
    const struct profile *profile = events->profile;
    struct table counts = {0};
    struct table pauses = {0};
    struct table tiers = {0};
    const struct profile_runtime_event *slowest[SLOWEST_METHODS] = {0};
    uint64_t end = profile->summary.end_time;
    vector_each (each, &events->in_order) {
        const struct profile_runtime_event *event = *each;
        const char *name = profile_string(profile, event->name);
        end = LARGER(end, event->time + event->duration);
        add_time(&counts, name, event, 0);
        if (strcmp(name, "gc") == 0) {
            add_collection(&pauses, profile, event);
        } else if (strcmp(name, "jit") == 0) {
            add_time(&tiers, text_of(profile, event, "tier"), event, event->duration);
            note_if_slow(slowest, event);
        }
    }
    uint64_t span = end - profile->summary.start_time;
    write_counts(stream, &counts, events->in_order.count);
    write_table(stream, &pauses, "GC pauses", "collection", span);
    write_table(stream, &tiers, "JIT time", "compilation", span);
    for (size_t i = 0; i < SLOWEST_METHODS && slowest[i]; i++) {
        fprintf(stream, "%s%21.3f  ", i ? "" : "\nSlowest to compile, in ms:\n",
                milliseconds(slowest[i]->duration));
        print_name(stream, text_of(profile, slowest[i], "method"),
                   room_after(terminal_width(stream), 23));
        fputc('\n', stream);
    }
    if (has_only_compilations(profile))
        fputs("\nFor GC, exceptions, locks and more, record with --events all.\n", stream);
    free_table(&counts);
    free_table(&pauses);
    free_table(&tiers);
}
