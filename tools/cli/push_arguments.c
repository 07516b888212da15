#include "tools/cli/push_arguments.h"

#include "tools/base/message.h"
#include "tools/push/protocols.h"

/* With our own they stay within Pyroscope's 30. */
enum {
    MOST_GIVEN_LABELS = 16,
    MOST_SAMPLE_LABELS = 5,
    DEFAULT_SPOOL_MEGABYTES = 64,
};

static size_t count_items(const char *list)
{
    size_t count = list != NULL;
    for (; list && *list; list++)
        count += *list == ',';
    return count;
}

struct push_options parse_push_arguments(const struct command *command,
                                         const struct push_arguments *given)
{
    if (!wants_push(given) && (given->service || given->label_keys || given->spool_size))
        usage_error(command, "--service, --push-label and --push-spool go with --push");
    if (count_items(given->label_keys) > MOST_SAMPLE_LABELS)
        usage_error(command, "--push-label takes at most %d keys", MOST_SAMPLE_LABELS);
    double megabytes = parse_number(command, "--push-spool", given->spool_size,
                                    DEFAULT_SPOOL_MEGABYTES, 0.001, 1e6);
    return (struct push_options){
        .url = given->url,
        .protocol =
            protocol_at(parse_choice(command, "protocol", given->protocol, protocol_names())),
        .label_keys = given->label_keys,
        .spool_size = (uint64_t)(megabytes * (1 << 20)),
    };
}

struct service_options parse_service_arguments(const struct command *command,
                                               const struct push_arguments *given,
                                               const char *labels, bool is_whole_machine)
{
    if (given->service && !*given->service)
        usage_error(command, "--service needs a name");
    if (count_items(labels) > MOST_GIVEN_LABELS)
        usage_error(command, "--push takes at most %d of --label", MOST_GIVEN_LABELS);
    struct service_options options = {0};
    if (!attributes_parse(&options.defaults, getenv("OTEL_RESOURCE_ATTRIBUTES")))
        warn("OTEL_RESOURCE_ATTRIBUTES is ignored: it is not a list of at most %d KEY=VALUE",
             MOST_ATTRIBUTES);
    attributes_set(&options.defaults, ATTRIBUTE_SERVICE, getenv("OTEL_SERVICE_NAME"));
    /* There it would be the recorder's own name. */
    if (is_whole_machine)
        attributes_remove(&options.defaults, ATTRIBUTE_SERVICE);
    char *copy = labels ? copy_string(labels) : NULL;
    for (char *rest = copy; rest;) {
        char *value = strsep(&rest, ",");
        const char *key = strsep(&value, "=");
        attributes_set(&options.overrides, key, value);
    }
    free(copy);
    attributes_set(&options.overrides, ATTRIBUTE_SERVICE, given->service);
    return options;
}
