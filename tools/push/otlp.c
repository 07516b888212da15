/* OTLP profiles over HTTP, as profiles/v1development and the specification in
 * opentelemetry-proto 1.11 have them. */
#include "tools/push/protocols.h"

#include "tools/base/escape.h"
#include "tools/formats/labels.h"
#include "tools/formats/protobuf_reader.h"

#include <sys/random.h>

// clang-format off
enum { REQUEST_RESOURCE_PROFILES = 1, REQUEST_DICTIONARY };
enum { DICTIONARY_MAPPING = 1, DICTIONARY_LOCATION, DICTIONARY_FUNCTION, DICTIONARY_LINK,
       DICTIONARY_STRING, DICTIONARY_ATTRIBUTE, DICTIONARY_STACK };
enum { GROUP_DESCRIPTION = 1, GROUP_MEMBER }; /* ResourceProfiles and ScopeProfiles */
enum { RESOURCE_ATTRIBUTE = 1 };
enum { SCOPE_NAME = 1, SCOPE_VERSION };
enum { ATTRIBUTE_KEY = 1, ATTRIBUTE_VALUE };
enum { ANY_STRING = 1 };
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_TIME, PROFILE_DURATION, PROFILE_PERIOD_TYPE,
       PROFILE_PERIOD, PROFILE_ID };
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_STACK = 1, SAMPLE_ATTRIBUTES, SAMPLE_VALUES = 4 };
enum { MAPPING_LIMIT = 2, MAPPING_FILE = 4, MAPPING_ATTRIBUTES };
enum { STACK_LOCATIONS = 1 };
enum { LINK_TRACE = 1, LINK_SPAN };
enum { RESPONSE_PARTIAL_SUCCESS = 1 };
enum { PARTIAL_REJECTED = 1, ANSWER_MESSAGE }; /* the message of a Status has that number too */
// clang-format on

struct writer {
    const struct service_profile *source;
    struct stack_tables tables; /* whose message is the dictionary */
    struct word_map stacks, attributes;
    struct strings values; /* of the attributes */
    struct protobuf profile, item, packed, entry, inner;
};

/* Item 0 of each table stands for none. */
static void add_blank_items(struct writer *writer)
{
    static const uint8_t zeros[16];
    static const unsigned tables[] = {DICTIONARY_MAPPING, DICTIONARY_LOCATION, DICTIONARY_FUNCTION,
                                      DICTIONARY_ATTRIBUTE, DICTIONARY_STACK};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        protobuf_add_part(&writer->tables.message, tables[i], &writer->entry);
    protobuf_add_bytes(&writer->entry, LINK_TRACE, zeros, 16);
    protobuf_add_bytes(&writer->entry, LINK_SPAN, zeros, 8);
    protobuf_add_part(&writer->tables.message, DICTIONARY_LINK, &writer->entry);
}

static void add_text(struct protobuf *message, unsigned field, const char *text)
{
    char *safe = escape_for_terminal(text);
    protobuf_add_string(message, field, safe);
    free(safe);
}

static void add_value(struct writer *writer, const char *value)
{
    add_text(&writer->inner, ANY_STRING, value);
    protobuf_add_part(&writer->entry, ATTRIBUTE_VALUE, &writer->inner);
}

/* Its number goes into `packed`. */
static void pack_attribute(struct writer *writer, const char *key, const char *value)
{
    if (!value || !*value)
        return;
    uint32_t key_number = stack_tables_string(&writer->tables, key);
    uint64_t pair = word_of_pair(key_number, strings_intern(&writer->values, value));
    uint64_t number = word_map_get(&writer->attributes, pair);
    if (!number) {
        number = writer->attributes.count + 1;
        word_map_put(&writer->attributes, pair, number);
        protobuf_add_number(&writer->entry, ATTRIBUTE_KEY, key_number);
        add_value(writer, value);
        protobuf_add_part(&writer->tables.message, DICTIONARY_ATTRIBUTE, &writer->entry);
    }
    protobuf_pack(&writer->packed, number);
}

static void add_packed_attributes(struct writer *writer, unsigned field)
{
    if (writer->packed.bytes.count)
        protobuf_add_part(&writer->item, field, &writer->packed);
}

static uint64_t stack_for(struct writer *writer, const struct profile_sample *sample)
{
    uint64_t key = sums_key(writer->source->view->profile, sample, 0);
    uint64_t number = word_map_get(&writer->stacks, key);
    if (number || !key)
        return number;
    number = writer->stacks.count + 1;
    word_map_put(&writer->stacks, key, number);
    stack_tables_pack(&writer->tables, sample, &writer->inner);
    protobuf_add_part(&writer->entry, STACK_LOCATIONS, &writer->inner);
    protobuf_add_part(&writer->tables.message, DICTIONARY_STACK, &writer->entry);
    return number;
}

static void add_sample(struct writer *writer, const struct profile_sample *sample, uint64_t value)
{
    const struct strings *keys = writer->source->label_keys;
    protobuf_add_number(&writer->item, SAMPLE_STACK, stack_for(writer, sample));
    for (uint32_t i = 1; i < strings_count(keys); i++)
        pack_attribute(
            writer, strings_at(keys, i),
            labels_value(writer->source->view->profile, sample->labels, strings_at(keys, i)));
    add_packed_attributes(writer, SAMPLE_ATTRIBUTES);
    protobuf_pack(&writer->packed, value);
    protobuf_add_part(&writer->item, SAMPLE_VALUES, &writer->packed);
    protobuf_add_part(&writer->profile, PROFILE_SAMPLE, &writer->item);
}

/* Stores know CPU time as a count of periods. Samples may have other periods, so what is rounded
 * off one stack goes to the next, and the total holds. */
static void add_samples(struct writer *writer)
{
    const struct service_profile *source = writer->source;
    uint64_t unit = profile_type_is_cpu_time(source->type) ? source->period : 1;
    uint64_t carried = unit / 2;
    for (const struct sum *sum = source->sums; sum < source->sums + source->count; sum++) {
        carried += source->type->has_no_amounts ? sum->count : sum->amount;
        if (carried >= unit)
            add_sample(writer, sum->first, carried / unit);
        carried %= unit;
    }
}

static void add_value_type(struct writer *writer, unsigned field, struct value_type type)
{
    protobuf_add_number(&writer->item, VALUE_TYPE, stack_tables_string(&writer->tables, type.type));
    protobuf_add_number(&writer->item, VALUE_UNIT, stack_tables_string(&writer->tables, type.unit));
    protobuf_add_part(&writer->profile, field, &writer->item);
}

/* Pyroscope names a profile after its period's type, but knows off-CPU time by having none. */
static void describe_profile(struct writer *writer)
{
    const struct service_profile *source = writer->source;
    const struct profile_type *type = source->type;
    const struct profile_summary *summary = &source->view->profile->summary;
    add_value_type(writer, PROFILE_SAMPLE_TYPE,
                   profile_type_is_cpu_time(type) ? (struct value_type){type->count, "count"}
                                                  : type->amount);
    protobuf_add_fixed64(&writer->profile, PROFILE_TIME, source->wall_start_time);
    protobuf_add_number(&writer->profile, PROFILE_DURATION,
                        summary->end_time - summary->start_time);
    if (view_kind(source->view) != VIEW_OFF_CPU) {
        add_value_type(writer, PROFILE_PERIOD_TYPE, type->amount);
        protobuf_add_number(&writer->profile, PROFILE_PERIOD, source->period);
    }
    uint8_t id[16];
    if (getrandom(id, sizeof id, GRND_NONBLOCK) == sizeof id)
        protobuf_add_bytes(&writer->profile, PROFILE_ID, id, sizeof id);
}

static void add_mappings(struct writer *writer)
{
    struct stack_tables *tables = &writer->tables;
    vector_each (mapping, &tables->mappings) {
        protobuf_add_number(&writer->item, MAPPING_LIMIT, mapping->limit);
        protobuf_add_number(&writer->item, MAPPING_FILE,
                            stack_tables_mapping_file(tables, mapping));
        pack_attribute(writer, "process.executable.build_id.gnu",
                       stack_tables_build_id(tables, mapping));
        add_packed_attributes(writer, MAPPING_ATTRIBUTES);
        protobuf_add_part(&tables->message, DICTIONARY_MAPPING, &writer->item);
    }
}

static void add_resource_profiles(struct writer *writer, struct protobuf *request)
{
    struct protobuf *group = &writer->packed;
    vector_each (attribute, &writer->source->attributes->all) {
        add_text(&writer->entry, ATTRIBUTE_KEY, attribute->key);
        add_value(writer, attribute->value);
        protobuf_add_part(&writer->item, RESOURCE_ATTRIBUTE, &writer->entry);
    }
    protobuf_add_part(group, GROUP_DESCRIPTION, &writer->item);
    protobuf_add_string(&writer->entry, SCOPE_NAME, "jitagent");
    protobuf_add_string(&writer->entry, SCOPE_VERSION, JITAGENT_VERSION);
    protobuf_add_part(&writer->item, GROUP_DESCRIPTION, &writer->entry);
    protobuf_add_part(&writer->item, GROUP_MEMBER, &writer->profile);
    protobuf_add_part(group, GROUP_MEMBER, &writer->item);
    protobuf_add_part(request, REQUEST_RESOURCE_PROFILES, group);
}

static struct protobuf encode(const struct service_profile *profile, size_t *plain_size)
{
    struct writer writer = {.source = profile,
                            .tables = {.view = profile->view,
                                       .layout = {.location_field = DICTIONARY_LOCATION,
                                                  .function_field = DICTIONARY_FUNCTION}}};
    struct protobuf request = {0};
    add_blank_items(&writer);
    describe_profile(&writer);
    add_samples(&writer);
    add_mappings(&writer);
    add_resource_profiles(&writer, &request);
    struct protobuf dictionary = stack_tables_finish(&writer.tables, DICTIONARY_STRING);
    protobuf_add_part(&request, REQUEST_DICTIONARY, &dictionary);
    *plain_size = request.bytes.count;
    struct protobuf *scratch[] = {&dictionary,    &writer.profile, &writer.item,
                                  &writer.packed, &writer.entry,   &writer.inner};
    for (size_t i = 0; i < COUNT_OF(scratch); i++)
        protobuf_free(scratch[i]);
    word_map_free(&writer.stacks);
    word_map_free(&writer.attributes);
    strings_free(&writer.values);
    return request;
}

static bool is_retried(long status)
{
    return status == 429 || status == 502 || status == 503 || status == 504;
}

/* Of a Status or a partial success. Returns how many profiles the latter rejects. */
static uint64_t read_verdict(struct cursor message, struct text *reason)
{
    struct cursor text = {0};
    uint64_t rejected = 0;
    for (struct protobuf_field field; protobuf_next(&message, &field);) {
        if (field.number == PARTIAL_REJECTED)
            rejected = field.value;
        else if (field.number == ANSWER_MESSAGE)
            text = field.bytes;
    }
    if (text.size && !message.failed)
        text_add_bytes(reason, (const char *)text.data, text.size);
    return message.failed ? 0 : rejected;
}

static bool read_answer(long status, struct cursor body, struct text *reason)
{
    if (status >= 300) {
        read_verdict(body, reason);
        return false;
    }
    for (struct protobuf_field field; protobuf_next(&body, &field);) {
        if (field.number == RESPONSE_PARTIAL_SUCCESS)
            return read_verdict(field.bytes, reason) > 0;
    }
    return false;
}

const struct protocol otlp_protocol = {
    .name = "otlp",
    .path = "v1development/profiles",
    .headers = {"Content-Type: application/x-protobuf"},
    .gzips_body = true,
    .encode = encode,
    .is_retried = is_retried,
    .read_answer = read_answer,
};
