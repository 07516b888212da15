/* Pyroscope's push.v1.PusherService: a unary call of the Connect protocol that carries a pprof.
 * It follows api/push/v1/push.proto and pkg/validation of Pyroscope 2.2. */
#include "tools/push/protocols.h"

#include "tools/base/escape.h"
#include "tools/formats/gzip.h"
#include "tools/formats/labels.h"

#include <json-c/json.h>

// clang-format off
enum { REQUEST_SERIES = 1 };
enum { SERIES_LABEL = 1, SERIES_SAMPLE };
enum { LABEL_NAME = 1, LABEL_VALUE };
enum { SAMPLE_PROFILE = 1 };
// clang-format on

enum {
    MOST_LABELS = 30, /* of a series, with those of its samples */
    LONGEST_NAME = 1024,
    LONGEST_VALUE = 2048,
};

/* Ours come first, so that the limit never costs one of them. */
static const struct {
    const char *attribute, *label;
} known_labels[] = {
    {ATTRIBUTE_SERVICE, "service_name"}, {ATTRIBUTE_HOST, "host"},
    {ATTRIBUTE_CONTAINER, "container"},  {ATTRIBUTE_POD, "pod"},
    {ATTRIBUTE_NAMESPACE, "namespace"},  {ATTRIBUTE_RUNTIME, "runtime"},
};

/* To be freed. Names that begin with two underscores are the store's. */
static char *legal_name(const char *key)
{
    char *name = format_string("%.*s", LONGEST_NAME, key);
    make_legal_name(name);
    if (starts_with(name, "__"))
        name[0] = 'x';
    return name;
}

/* To be freed. It is cut between two characters. */
static char *legal_value(const char *text)
{
    char *value = escape_for_terminal(text);
    size_t length = strnlen(value, LONGEST_VALUE);
    while ((value[length] & 0xc0) == 0x80)
        length--;
    value[length] = '\0';
    return value;
}

static bool is_known(const char *attribute)
{
    for (size_t i = 0; i < COUNT_OF(known_labels); i++) {
        if (strcmp(attribute, known_labels[i].attribute) == 0)
            return true;
    }
    return false;
}

/* A label of the user's goes over one of ours with its name. */
static void list_labels(struct attributes *labels, const struct service_profile *profile)
{
    attributes_set(labels, "__name__", profile->type->family);
    /* Otherwise it takes allocations for running totals, and subtracts the window before. */
    attributes_set(labels, "__delta__", "false");
    for (size_t i = 0; i < COUNT_OF(known_labels); i++)
        attributes_set(labels, known_labels[i].label,
                       attributes_get(profile->attributes, known_labels[i].attribute));
    size_t of_samples = strings_count(profile->label_keys) - 1;
    vector_each (attribute, &profile->attributes->all) {
        char *name = legal_name(attribute->key);
        if (!is_known(attribute->key) && labels->all.count + of_samples < MOST_LABELS)
            attributes_set(labels, name, attribute->value);
        free(name);
    }
}

static void add_sample_labels(struct pprof_writer *writer, const struct service_profile *profile,
                              uint32_t set)
{
    for (uint32_t i = 1; set && i < strings_count(profile->label_keys); i++) {
        const char *key = strings_at(profile->label_keys, i);
        const char *text = labels_value(profile->view->profile, set, key);
        if (!text)
            continue;
        char *name = legal_name(key);
        char *value = legal_value(text);
        pprof_add_label(writer, name, value);
        free(value);
        free(name);
    }
}

static struct protobuf encode_pprof(const struct service_profile *profile)
{
    const struct profile_type *type = profile->type;
    struct pprof_writer writer = pprof_begin(profile->view);
    if (type->count)
        pprof_add_sample_type(&writer, (struct value_type){type->count, "count"});
    pprof_add_sample_type(&writer, type->amount);
    pprof_set_period(&writer, type->period, profile->period);
    for (const struct sum *sum = profile->sums; sum < profile->sums + profile->count; sum++) {
        uint64_t values[] = {sum->count, type->has_no_amounts ? sum->count : sum->amount};
        add_sample_labels(&writer, profile, sum->first->labels);
        pprof_add_sample(&writer, sum->first, values + !type->count, type->count ? 2 : 1);
    }
    return pprof_finish(&writer, profile->wall_start_time);
}

static struct protobuf encode(const struct service_profile *profile, size_t *plain_size)
{
    struct protobuf request = {0}, series = {0}, part = {0};
    struct attributes labels = {0};
    list_labels(&labels, profile);
    vector_each (label, &labels.all) {
        char *value = legal_value(label->value);
        protobuf_add_string(&part, LABEL_NAME, label->key);
        protobuf_add_string(&part, LABEL_VALUE, value);
        protobuf_add_part(&series, SERIES_LABEL, &part);
        free(value);
    }
    struct protobuf pprof = encode_pprof(profile);
    *plain_size = pprof.bytes.count;
    gzip_in_place(&pprof);
    protobuf_add_part(&part, SAMPLE_PROFILE, &pprof);
    protobuf_add_part(&series, SERIES_SAMPLE, &part);
    protobuf_add_part(&request, REQUEST_SERIES, &series);
    attributes_free(&labels);
    protobuf_free(&pprof);
    protobuf_free(&part);
    protobuf_free(&series);
    return request;
}

static bool is_retried(long status)
{
    return status == 408 || status == 429 || (status >= 500 && status != 501);
}

/* Connect's errors are JSON, whatever the request was. */
static bool read_answer(long status, struct cursor body, struct text *reason)
{
    if (status < 300 || !body.size)
        return false;
    char *text = format_string("%.*s", (int)body.size, (const char *)body.data);
    json_object *root = json_tokener_parse(text);
    json_object *message = json_object_object_get(root, "message");
    if (json_object_is_type(message, json_type_string))
        text_add(reason, json_object_get_string(message));
    json_object_put(root);
    free(text);
    return false;
}

const struct protocol pyroscope_protocol = {
    .name = "pyroscope",
    .path = "push.v1.PusherService/Push",
    .headers = {"Content-Type: application/proto", "Connect-Protocol-Version: 1"},
    .encode = encode,
    .is_retried = is_retried,
    .read_answer = read_answer,
};
