#include "agent/lttng/runtime_events.h"

#include "agent/lttng/own_events.h"
#include "agent/lttng/payload.h"
#include "agent/lttng/tracepoint.h"
#include "common/basics.h"
#include "common/dotnet/clr_events.h"
#include "common/event_names.h"
#include "common/utf16.h"

/* The runtime's own names for a payload that stays bytes, which PerfView knows. */
#define PACKED_FIELDS "length:u32 __data__:bytes"

/* All other events also pass through. */
#define MAIN_KEYWORDS                                                                              \
    (CLR_BIT(CLR_GC) | CLR_BIT(CLR_EXCEPTION) | CLR_BIT(CLR_CONTENTION) | CLR_BIT(CLR_JIT) |       \
     CLR_BIT(CLR_LOADER) | CLR_BIT(CLR_THREADING))

enum {
    ALLOCATION_TICK_ID = 10,
    VERSION_LIMIT = 6,
    SMALL_TEXTS = 2048,
};

static struct offer {
    const struct clr_event *event;
    const struct tracepoint *versions[VERSION_LIMIT];
} offers[CLR_PROVIDER_COUNT][CLR_ID_LIMIT];

static bool is_packed(const struct clr_event *event)
{
    return event->fields[0] == '*';
}

static bool add_versions(struct tracepoint_set *set, struct offer *offer)
{
    const struct clr_event *event = offer->event;
    size_t length = 0;
    for (unsigned version = event->first_version; version <= clr_event_last_version(event);
         version++) {
        char name[CLR_NAME_SIZE];
        clr_event_name(event, version, name);
        length += strcspn(event->fields + length, "|");
        offer->versions[version] =
            is_packed(event) ? tracepoint_add(set, name, PACKED_FIELDS, strlen(PACKED_FIELDS))
                             : tracepoint_add(set, name, event->fields, length);
        if (!offer->versions[version])
            return false;
        length++;
    }
    return true;
}

bool runtime_events_register(void)
{
    for (size_t index = 0; index < CLR_PROVIDER_COUNT; index++) {
        const struct clr_provider *provider = &clr_providers[index];
        struct tracepoint_set *set = tracepoint_set_new(provider->lttng_name);
        for (size_t i = 0; i < provider->event_count; i++) {
            struct offer *offer = &offers[index][provider->events[i].id];
            offer->event = &provider->events[i];
            if (!add_versions(set, offer))
                return false;
        }
        if (!tracepoint_set_register(set))
            return false;
    }
    return true;
}

/* A version only adds fields, so a script that knows an older name still gets the event. */
static const struct tracepoint *newest_enabled(const struct offer *offer, uint32_t version)
{
    for (size_t i = SMALLER(version, VERSION_LIMIT - 1) + 1; i-- > 0;) {
        if (offer->versions[i] && tracepoint_is_enabled(offer->versions[i]))
            return offer->versions[i];
    }
    return NULL;
}

static struct value read_value(const struct field_type *type, struct cursor *payload,
                               struct text *texts)
{
    if (type->form == FORM_GUID)
        return (struct value){.items = cursor_take(payload, GUID_SIZE)};
    if (type->form == FORM_TEXT) {
        const char *text = texts->data + texts->length;
        text_add_utf16(texts, payload);
        text_add_char(texts, '\0');
        return (struct value){.text = text};
    }
    uint64_t number = cursor_unsigned(payload, type->width);
    uint64_t sign = type->is_signed ? UINT64_C(1) << (8 * type->width - 1) : 0;
    return (struct value){.number = (number ^ sign) - sign};
}

/* False if the payload is too short for the fields. */
static bool write_fields(const struct tracepoint *tracepoint,
                         const struct jitagent_raw_event *event)
{
    char small[SMALL_TEXTS];
    size_t capacity = (size_t)event->payload_size / 2 * 3 + MOST_FIELDS + 4;
    char *buffer = capacity <= sizeof small ? small : malloc(capacity);
    if (!buffer)
        return false;
    struct text texts = text_over(buffer, capacity);
    struct cursor payload = cursor_over(event->payload, event->payload_size);
    struct value values[MOST_FIELDS];
    for (size_t i = 0; i < tracepoint->field_count; i++)
        values[i] = read_value(tracepoint->field_types[i], &payload, &texts);
    if (!payload.failed)
        tracepoint_write(tracepoint, NULL, values);
    if (buffer != small)
        free(buffer);
    return !payload.failed;
}

static bool write_named(const struct offer *offer, const struct jitagent_raw_event *event)
{
    const struct tracepoint *tracepoint = newest_enabled(offer, event->version);
    if (!tracepoint)
        return true;
    if (!is_packed(offer->event))
        return write_fields(tracepoint, event);
    const struct value values[] = {{.number = event->payload_size},
                                   {.items = event->payload, .count = event->payload_size}};
    tracepoint_write(tracepoint, NULL, values);
    return true;
}

void runtime_events_take(const struct jitagent_raw_event *event)
{
    size_t index = 0;
    while (index < CLR_PROVIDER_COUNT && strcmp(event->provider, clr_providers[index].name) != 0)
        index++;
    const struct offer *offer =
        index < CLR_PROVIDER_COUNT && event->id < CLR_ID_LIMIT ? &offers[index][event->id] : NULL;
    bool is_named = offer && offer->event && write_named(offer, event);
    if (!is_named || index != CLR_PUBLIC || !(CLR_BIT(offer->event->keyword) & MAIN_KEYWORDS))
        own_pass_through(event);
}

void runtime_events_take_event_source(const struct jitagent_event *event)
{
    const struct tracepoint *tracepoint =
        newest_enabled(&offers[CLR_PUBLIC][CLR_EVENT_SOURCE_ID], 0);
    if (!tracepoint)
        return;
    char *payload = payload_as_json(event);
    const struct value values[] = {
        {.number = event_number(event, "id")},
        {.text = event_text(event, "name")},
        {.text = event_text(event, "provider")},
        {.text = payload},
    };
    tracepoint_write(tracepoint, NULL, values);
    free(payload);
}

void runtime_events_demand(unsigned *groups, struct text *providers)
{
    for (size_t index = 0; index < CLR_PROVIDER_COUNT; index++) {
        uint64_t keywords = 0;
        unsigned level = 0;
        for (size_t id = 0; id < CLR_ID_LIMIT; id++) {
            const struct offer *offer = &offers[index][id];
            if (!offer->event || !newest_enabled(offer, VERSION_LIMIT))
                continue;
            if (index == CLR_PUBLIC && id == CLR_EVENT_SOURCE_ID) {
                *groups |= 1U << JITAGENT_GROUP_EVENTSOURCE;
                continue;
            }
            keywords |= CLR_BIT(offer->event->keyword);
            level = LARGER(level, offer->event->level);
        }
        /* .NET 10 raises no allocation ticks while it samples, and a wildcard enables both. */
        if (index == CLR_PUBLIC &&
            newest_enabled(&offers[index][ALLOCATION_TICK_ID], VERSION_LIMIT))
            keywords &= ~CLR_BIT(CLR_ALLOCATION_SAMPLING);
        if (!keywords)
            continue;
        text_add(providers, clr_providers[index].name);
        text_add(providers, ":0x");
        text_add_number(providers, keywords, 16);
        text_add_char(providers, ':');
        text_add_number(providers, level, 10);
        text_add_char(providers, ',');
    }
}
