/* A view as a gzipped pprof file, as `go tool pprof` reads it. */
#include "tools/report/formats.h"

#include "tools/formats/gzip.h"
#include "tools/formats/labels.h"
#include "tools/report/export/export.h"
#include "tools/report/export/pprof_writer.h"
#include "tools/report/export/sums.h"

#include <unistd.h>

struct writer {
    const struct profile *profile;
    struct pprof_writer pprof;
    struct strings given_keys;
    VECTOR(char *) given_values;
    struct strings own_keys; /* of the profile's labels */
};

/* Where Go's own profiles have such a type, it has Go's name, which the stores know. */
static void add_types(struct pprof_writer *pprof, const struct view *view, enum period_unit unit,
                      uint64_t mean_period)
{
    const struct profile_event *event = &view->profile->events.items[view->event];
    const struct view_description *description = &profile_views[event->view];
    struct value_type amount = {unit == PERIOD_UNKNOWN ? description->pprof_count
                                : event->view == VIEW_CPU && unit == PERIOD_EVENTS
                                    ? profile_string(view->profile, event->name)
                                    : description->pprof_amount,
                                unit_name(unit)};
    pprof_add_sample_type(pprof, (struct value_type){description->pprof_count, "count"});
    if (unit != PERIOD_UNKNOWN)
        pprof_add_sample_type(pprof, amount);
    bool is_periodic = event->view == VIEW_CPU && unit != PERIOD_UNKNOWN;
    pprof_set_period(pprof, amount, is_periodic ? mean_period : 1);
}

/* pprof takes the first mapping for the program's own, whose name starts like the process's. */
static void add_main_mapping(struct writer *writer, const struct profile_sample *sample)
{
    const struct profile *profile = writer->profile;
    const char *name = profile_string(
        profile, profile->processes.items[profile->threads.items[sample->thread].process].name);
    for (uint32_t module = 1; module < profile->modules.count; module++) {
        const struct profile_module *file = &profile->modules.items[module];
        if (file->build_id && starts_with(profile_string(profile, file->name), name)) {
            stack_tables_mapping(&writer->pprof.tables, module, MAPPING_OF_FILE, 0);
            return;
        }
    }
}

static void take_given_labels(struct writer *writer, char *list)
{
    for (char *rest = list; rest;) {
        char *value = strsep(&rest, ",");
        if (strings_intern(&writer->given_keys, strsep(&value, "=")) > writer->given_values.count)
            vector_push(&writer->given_values, value);
    }
}

static void add_unless_given(struct writer *writer, const char *key, const char *value)
{
    if (!strings_find(&writer->given_keys, key))
        pprof_add_label(&writer->pprof, key, value);
}

/* The ids are text, since stores select by text and pprof would scale a number like a size. */
static void add_labels(struct writer *writer, const struct profile_thread *thread)
{
    const struct profile_process *process = &writer->profile->processes.items[thread->process];
    char id[16];
    add_unless_given(writer, "process", profile_string(writer->profile, process->name));
    add_unless_given(writer, "thread", profile_string(writer->profile, thread->name));
    snprintf(id, sizeof id, "%u", process->pid);
    add_unless_given(writer, "pid", id);
    snprintf(id, sizeof id, "%u", thread->tid);
    add_unless_given(writer, "tid", id);
    for (uint32_t i = 0; i < writer->given_values.count; i++)
        pprof_add_label(&writer->pprof, strings_at(&writer->given_keys, i + 1),
                        writer->given_values.items[i]);
}

/* A key that was set again has only its newest value. */
static void add_own_labels(struct writer *writer, uint32_t set)
{
    for (uint32_t i = 1; set && i < strings_count(&writer->own_keys); i++) {
        const char *key = strings_at(&writer->own_keys, i);
        if (labels_value(writer->profile, set, key) || labels_are_unknown(writer->profile, set))
            add_unless_given(writer, key, labels_shown_value(writer->profile, set, key));
    }
}

static void add_samples(struct writer *writer, const struct view *view)
{
    const struct profile *profile = view->profile;
    struct sums sums = {0};
    struct tree owners; /* numbers the pairs of a thread and a set of labels */
    tree_init(&owners);
    vector_each (sample, &profile->samples) {
        if (view_has_sample(view, sample))
            sums_add(&sums, profile, sample,
                     tree_add_child(&owners, sample->thread, sample->labels));
    }
    enum period_unit unit = export_period_unit(view);
    add_types(&writer->pprof, view, unit, sums_mean_period(&sums));
    if (sums.all.count)
        add_main_mapping(writer, sums.all.items[sums.all.count - 1].first);
    vector_each (sum, &sums.all) {
        add_labels(writer, &profile->threads.items[sum->first->thread]);
        add_own_labels(writer, sum->first->labels);
        pprof_add_sample(&writer->pprof, sum->first, (uint64_t[]){sum->count, sum->amount},
                         unit == PERIOD_UNKNOWN ? 1 : 2);
    }
    tree_free(&owners);
    sums_free(&sums);
}

static void add_comments(struct pprof_writer *pprof, const struct view *view)
{
    struct strings comments = {0};
    strings_intern(&comments, profile_string(view->profile, view->profile->summary.command));
    export_notes(view, &comments);
    for (uint32_t i = 1; i < strings_count(&comments); i++)
        pprof_add_comment(pprof, strings_at(&comments, i));
    strings_free(&comments);
}

static struct protobuf encode(const struct view *view)
{
    struct writer writer = {.profile = view->profile, .pprof = pprof_begin(view)};
    char *given = view->options->labels ? copy_string(view->options->labels) : NULL;
    take_given_labels(&writer, given);
    labels_list_keys(view->profile, &writer.own_keys);
    add_samples(&writer, view);
    add_comments(&writer.pprof, view);
    strings_free(&writer.own_keys);
    strings_free(&writer.given_keys);
    vector_free(&writer.given_values);
    free(given);
    return pprof_finish(&writer.pprof, view->profile->summary.wall_start_time);
}

bool write_pprof(FILE *stream, const struct view *view)
{
    if (isatty(fileno(stream)))
        return error_set(
            view->error,
            "pprof is binary, so it is not written to a terminal; add '-o profile.pb.gz'");
    struct protobuf message = encode(view);
    bool fits =
        message.bytes.count <= INT32_MAX ||
        error_set(view->error,
                  "pprof cannot hold more than 2 GB; choose samples with --process or --thread");
    if (fits) {
        gzip_in_place(&message);
        fwrite(message.bytes.items, 1, message.bytes.count, stream);
    }
    protobuf_free(&message);
    return fits;
}
