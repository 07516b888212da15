#include "tools/report/html/html.h"

#include "tools/formats/origins.h"
#include "tools/formats/requests.h"
#include "tools/formats/stack_end.h"
#include "tools/report/html/findings.h"
#include "tools/report/html/listings.h"
#include "tools/report/html/page.h"
#include "tools/report/html/requests.h"

struct writer {
    const struct view *view;
    const struct profile *profile;
    struct pack data;
    struct page_stacks stacks;
    struct page_requests requests;
    bool *process_is_chosen;
    uint64_t last_time;
};

/* The columns that only some views have. */
struct extras {
    bool logical_stacks;
    bool request_weights;
};

struct timed {
    uint64_t time;
    size_t index;
};

/* Threads keep the profile's numbers, but those that were left out give nothing away. */
static void add_threads(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    struct json *head = &writer->data.head;
    bool *is_used = allocate(profile->processes.count, sizeof *is_used);
    json_array(head, "threads");
    for (size_t i = 0; i < profile->threads.count; i++) {
        const struct profile_thread *thread =
            &profile->threads.items[writer->view->thread_is_chosen[i] ? i : 0];
        is_used[thread->process] = true;
        json_object(head, NULL);
        json_unsigned(head, "process", thread->process);
        json_unsigned(head, "tid", thread->tid);
        pack_write_text(&writer->data, "name", profile_string(profile, thread->name));
        json_end(head);
    }
    json_end(head);
    json_array(head, "processes");
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct profile_process *process = &profile->processes.items[is_used[i] ? i : 0];
        json_object(head, NULL);
        json_unsigned(head, "pid", process->pid);
        pack_write_text(&writer->data, "name", profile_string(profile, process->name));
        json_end(head);
    }
    json_end(head);
    free(is_used);
}

static struct pack_table add_view_table(struct writer *writer, size_t view_index,
                                        const char *columns)
{
    char name[32];
    snprintf(name, sizeof name, "samples%zu", view_index);
    return pack_add_table(&writer->data, name, columns);
}

/* These three have a row for each sample too, and only a page that needs them pays for them. */
static void add_owners(struct writer *writer, size_t view_index, const struct timed *order,
                       size_t count)
{
    struct pack_table table = add_view_table(writer, view_index, "endpoint request");
    for (size_t i = 0; i < count; i++) {
        uint32_t labels = writer->profile->samples.items[order[i].index].labels;
        struct page_owner owner = page_requests_owner(&writer->requests, labels);
        pack_add_row(table, owner.endpoint, owner.request);
    }
}

static void add_logical_stacks(struct writer *writer, size_t view_index, const struct timed *order,
                               size_t count)
{
    struct pack_table table =
        add_view_table(writer, view_index, "logicalNode logicalOwnerless logicalEnd");
    for (size_t i = 0; i < count; i++) {
        unsigned end = sample_logical(&writer->profile->samples.items[order[i].index]).end;
        struct page_leaf leaf = writer->stacks.logical_leaves[order[i].index];
        pack_add_row(table, leaf.node, leaf.ownerless, SMALLER(end, STACK_END_COUNT));
    }
}

static void add_request_weights(struct writer *writer, size_t view_index, const struct timed *order,
                                size_t count)
{
    struct pack_table table = add_view_table(writer, view_index, "requestWeight");
    for (size_t i = 0; i < count; i++) {
        double weight = sample_request_weight(&writer->profile->samples.items[order[i].index]);
        pack_add_row(table, (uint64_t)(weight * REQUEST_WEIGHT_STEPS));
    }
}

static void add_samples(struct writer *writer, size_t event, size_t view_index,
                        struct extras extras)
{
    const struct profile *profile = writer->profile;
    VECTOR(struct timed) order = {0};
    bool is_sorted = true;
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        if (sample->event != event || !writer->stacks.leaves[i].node)
            continue;
        uint64_t time = page_time(profile, sample->time);
        is_sorted &= !order.count || order.items[order.count - 1].time <= time;
        vector_push(&order, (struct timed){time, i});
    }
    if (!is_sorted)
        vector_sort(&order, compare_first_word);

    struct pack_table table =
        add_view_table(writer, view_index, "step node ownerless thread weight kind origin end");
    uint64_t time = 0;
    vector_each (each, &order) {
        const struct profile_sample *sample = &profile->samples.items[each->index];
        struct page_leaf leaf = writer->stacks.leaves[each->index];
        pack_add_row(table, each->time - time, leaf.node, leaf.ownerless, sample->thread,
                     profile_weight(profile, sample), page_kind(sample->kind), sample->origin,
                     SMALLER(sample->end, STACK_END_COUNT));
        time = each->time;
    }
    if (writer->requests.owners)
        add_owners(writer, view_index, order.items, order.count);
    if (extras.logical_stacks)
        add_logical_stacks(writer, view_index, order.items, order.count);
    if (extras.request_weights)
        add_request_weights(writer, view_index, order.items, order.count);
    writer->last_time = LARGER(writer->last_time, time);
    vector_free(&order);
}

static void describe_view(struct writer *writer, const struct profile_event *event,
                          struct extras extras)
{
    const struct profile *profile = writer->profile;
    bool is_from_kernel = event->view == VIEW_CPU || event->view == VIEW_OFF_CPU;
    uint64_t lost = event->lost + (is_from_kernel ? profile->summary.lost_samples : 0);
    struct json *head = &writer->data.head;
    json_object(head, NULL);
    json_string(head, "kind", profile_views[event->view].name);
    json_string(head, "unit", profile_weight_unit(profile, event).name);
    json_unsigned(head, "frequency", event->view == VIEW_CPU ? event->frequency : 0);
    json_unsigned(head, "lost", lost);
    json_boolean(head, "logical", extras.logical_stacks);
    json_number(head, "requestWeightSteps", "%g",
                extras.request_weights ? REQUEST_WEIGHT_STEPS : 0);
    pack_write_text(&writer->data, "event", profile_string(profile, event->name));
    json_end(head);
}

/* A view that was recorded but stayed empty is shown, since that is an answer too. Events without
 * samples that only serve the recorder are not. */
static void add_views(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    bool *is_shown = allocate(profile->events.count, sizeof *is_shown);
    struct extras *extras = allocate(profile->events.count, sizeof *extras);
    vector_each (sample, &profile->samples) {
        is_shown[sample->event] = true;
        extras[sample->event].request_weights |= sample_request_weight(sample) != 1;
        extras[sample->event].logical_stacks |=
            sample->logical_stack && sample->logical_stack != sample->stack;
    }
    is_shown[writer->view->event] = true;
    size_t count = 0;
    size_t first = 0;
    json_array(&writer->data.head, "views");
    for (size_t i = 0; i < profile->events.count; i++) {
        if (!is_shown[i] && profile->events.items[i].view == VIEW_CPU)
            continue;
        first = i == writer->view->event ? count : first;
        describe_view(writer, &profile->events.items[i], extras[i]);
        add_samples(writer, i, count++, extras[i]);
    }
    json_end(&writer->data.head);
    json_unsigned(&writer->data.head, "firstView", first);
    free(extras);
    free(is_shown);
}

/* Returns its length. A collection in the background lasts longer than it pauses the program. */
static uint64_t describe_marker(struct text *text, const struct profile *profile,
                                const struct profile_runtime_event *event)
{
    static const char *const shown[] = {"generation", "kind", "reason", "method", "name", "tier"};
    uint64_t duration = event->duration;
    for (uint32_t i = 0; i < event->field_count; i++) {
        const struct profile_field *field = &profile->fields.items[event->first_field + i];
        const char *name = profile_string(profile, field->name);
        if (field->type == FIELD_UNSIGNED && strcmp(name, "pause") == 0)
            duration = field->value;
        for (size_t j = 0; j < COUNT_OF(shown); j++) {
            if (strcmp(name, shown[j]) != 0)
                continue;
            text_add(text, text->length ? ", " : "");
            if (field->type == FIELD_TEXT) {
                text_add(text, profile_string(profile, (uint32_t)field->value));
            } else {
                text_add(text, name);
                text_add_char(text, ' ');
                text_add_number(text, field->value, 10);
            }
        }
    }
    return duration;
}

/* A pause stops a whole process, whichever of its threads logged it. */
static void add_markers(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    struct pack_table table =
        pack_add_table(&writer->data, "marker", "step duration process name text");
    uint64_t time = 0;
    vector_each (event, &profile->runtime_events) {
        const char *name = profile_string(profile, event->name);
        uint32_t process = profile->threads.items[event->thread].process;
        if ((strcmp(name, "gc") != 0 && strcmp(name, "jit") != 0) ||
            !writer->process_is_chosen[process] ||
            event->time + event->duration < profile->summary.start_time)
            continue;
        char buffer[200];
        struct text text = text_over(buffer, sizeof buffer);
        uint64_t duration = describe_marker(&text, profile, event);
        uint64_t start = LARGER(page_time(profile, event->time), time);
        uint32_t name_number = pack_string(&writer->data, name);
        pack_add_row(table, start - time, (duration + 500) / 1000, process, name_number,
                     pack_string(&writer->data, text.data));
        time = start;
    }
}

static void add_summary(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    const struct report_options *options = writer->view->options;
    struct json *head = &writer->data.head;
    uint64_t end = LARGER(writer->last_time, page_time(profile, profile->summary.end_time));
    json_unsigned(head, "duration", end + 1);
    json_boolean(head, "lines", options->lines);
    json_boolean(head, "tiers", options->tiers);
    json_boolean(head, "logical", options->is_async);
    json_boolean(head, "mine", options->mine != NULL);
    json_string(head, "group", grouping_names[options->grouping]);
    json_string(head, "sort", options->sorts_by_total ? "total" : "self");
    JSON_ARRAY_OF(head, "origins", ORIGIN_COUNT, json_string(head, NULL, origin_name((unsigned)i)));
    pack_write_text(&writer->data, "command", profile_string(profile, profile->summary.command));
    JSON_ARRAY_OF(
        head, "notes", profile->notes.count,
        pack_write_text(&writer->data, NULL, profile_string(profile, profile->notes.items[i])));
    JSON_ARRAY_OF(head, "stackEnds", STACK_END_COUNT + 1,
                  pack_write_text(&writer->data, NULL, stack_end_explanation((unsigned)i)));
    json_unsigned(head, "unstatedEnd", STACK_NOT_STATED);
}

static bool *choose_processes(const struct view *view)
{
    const struct profile *profile = view->profile;
    bool *is_chosen = allocate(profile->processes.count, sizeof *is_chosen);
    for (size_t i = 0; i < profile->threads.count; i++)
        is_chosen[profile->threads.items[i].process] |= view->thread_is_chosen[i];
    return is_chosen;
}

bool write_html(FILE *stream, const struct view *view)
{
    struct writer writer = {
        .view = view, .profile = view->profile, .process_is_chosen = choose_processes(view)};
    struct pack listings;
    pack_init(&writer.data);
    pack_init(&listings);
    page_stacks_build(&writer.stacks, &writer.data, view);
    add_threads(&writer);
    page_requests_add(&writer.requests, &writer.data, view->profile, writer.process_is_chosen);
    add_views(&writer);
    add_markers(&writer);
    add_summary(&writer);
    pack_add_findings(&writer.data, view);
    pack_add_listings(&listings, view->profile, &writer.stacks);
    bool written = write_page(stream, &writer.data, &listings, view->error);
    free(writer.process_is_chosen);
    page_requests_free(&writer.requests);
    page_stacks_free(&writer.stacks);
    pack_free(&listings);
    pack_free(&writer.data);
    return written;
}
