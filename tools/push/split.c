#include "tools/push/split.h"

#include "tools/formats/labels.h"

/* By default Pyroscope refuses more stacks, and puts off for ever what exceeds its burst of 2 MB.
 */
enum {
    MOST_STACKS = 16000,
    LARGEST_PROFILE = 1500 << 10,
};

struct service {
    uint32_t attributes; /* a string of the profile */
    struct sums sums;
};

/* For each set of labels, a number that is the same where the labels that go along are. */
static uint32_t *number_label_sets(const struct profile *profile, const struct strings *keys)
{
    uint32_t *numbers = allocate(profile->label_sets.nodes.count + 1, sizeof *numbers);
    struct strings values = {0};
    struct tree combinations;
    tree_init(&combinations);
    for (uint32_t set = 0; set < LARGER(profile->label_sets.nodes.count, 1); set++) {
        for (uint32_t i = 1; i < strings_count(keys); i++) {
            const char *value = labels_value(profile, set, strings_at(keys, i));
            numbers[set] = tree_add_child(&combinations, numbers[set],
                                          strings_intern(&values, value ? value : ""));
        }
    }
    tree_free(&combinations);
    strings_free(&values);
    return numbers;
}

/* Pyroscope may take two profiles of one series and one millisecond for copies of each other. */
static void encode_in_parts(const struct splitter *splitter, struct service_profile part)
{
    size_t most = MOST_STACKS;
    for (size_t left = part.count; left;) {
        size_t size;
        part.count = SMALLER(left, most);
        struct protobuf body = splitter->protocol->encode(&part, &size);
        if (size > LARGEST_PROFILE && part.count > 1) {
            most = part.count / 2;
        } else {
            splitter->take(splitter->context, &part, &body);
            part.sums += part.count;
            part.wall_start_time += NANOSECONDS_PER_MILLISECOND;
            left -= part.count;
        }
        protobuf_free(&body);
    }
}

static uint64_t period_of(const struct view *view, const struct profile_type *type,
                          const struct sums *sums)
{
    uint32_t frequency = view->profile->events.items[view->event].frequency;
    if (view_kind(view) != VIEW_CPU || type->has_no_amounts)
        return 1;
    uint64_t period = profile_type_is_cpu_time(type) && frequency
                          ? NANOSECONDS_PER_SECOND / frequency
                          : sums_mean_period(sums);
    return LARGER(period, 1);
}

static void split_event(const struct splitter *splitter, const struct view *view,
                        const uint32_t *label_numbers)
{
    const struct profile *profile = view->profile;
    struct word_map services = {0};
    vector_each (sample, &profile->samples) {
        uint32_t process = profile->threads.items[sample->thread].process;
        uint32_t attributes = profile->processes.items[process].attributes;
        if (sample->event != view->event || !attributes)
            continue;
        struct service *service = pointer_map_get(&services, attributes);
        if (!service) {
            pointer_map_put(&services, attributes, service = allocate(1, sizeof *service));
            service->attributes = attributes;
        }
        sums_add(&service->sums, profile, sample, label_numbers[sample->labels]);
    }
    char name[EVENT_TYPE_SIZE];
    struct profile_type type = profile_type_of(view, name);
    pointer_map_each (struct service, service, &services) {
        struct attributes attributes = {0};
        attributes_parse(&attributes, profile_string(profile, service->attributes));
        encode_in_parts(
            splitter, (struct service_profile){view, &type, period_of(view, &type, &service->sums),
                                               profile->summary.wall_start_time, &attributes,
                                               splitter->label_keys, service->sums.all.items,
                                               service->sums.all.count});
        attributes_free(&attributes);
        sums_free(&service->sums);
        free(service);
    }
    word_map_free(&services);
}

void split_into_requests(const struct splitter *splitter, const struct profile *profile)
{
    const struct report_options options = {0};
    uint32_t *label_numbers = number_label_sets(profile, splitter->label_keys);
    for (size_t event = 1; event < profile->events.count; event++)
        split_event(
            splitter,
            &(struct view){.profile = profile, .options = &options, .event = (uint16_t)event},
            label_numbers);
    free(label_numbers);
}
