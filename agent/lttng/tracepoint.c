#define LTTNG_UST_COMPAT_API_VERSION 1 /* or `tracepoint` would be a macro */

#include "agent/lttng/tracepoint.h"

#include "common/basics.h"

#include <lttng/tracepoint.h>
#include <lttng/urcu/urcu-ust.h>
#include <lttng/ust-events.h>
#include <lttng/ust-ringbuffer-context.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_TRACEPOINTS = 256,
    LENGTH_TYPE = 2, /* u32 */
};

/* LTTng only compares this between a tracepoint and its probe. */
#define SIGNATURE "const struct value *, values"

static const struct field_type field_types[] = {
    {"u8", FORM_INTEGER, 1, false, 10},         {"u16", FORM_INTEGER, 2, false, 10},
    {"u32", FORM_INTEGER, 4, false, 10},        {"u64", FORM_INTEGER, 8, false, 10},
    {"i32", FORM_INTEGER, 4, true, 10},         {"i64", FORM_INTEGER, 8, true, 10},
    {"x32", FORM_INTEGER, 4, false, 16},        {"x64", FORM_INTEGER, 8, false, 16},
    {"f64", FORM_REAL, 8, false, 10},           {"text", FORM_TEXT, 1, false, 10},
    {"guid", FORM_GUID, 1, false, 16},          {"bytes", FORM_SEQUENCE, 1, false, 10},
    {"addresses", FORM_SEQUENCE, 8, false, 16},
};

struct tracepoint_set {
    struct lttng_ust_probe_desc probe;
    const struct lttng_ust_event_desc *events[MOST_TRACEPOINTS];
    struct lttng_ust_tracepoint *sites[MOST_TRACEPOINTS];
};

struct described_tracepoint {
    struct tracepoint tracepoint;
    struct lttng_ust_event_desc event;
    struct lttng_ust_tracepoint_class class;
    const struct lttng_ust_event_field *fields[2 * MOST_FIELDS];
};

/* Buffers are packed on x86 and naturally aligned elsewhere. */
static size_t alignment_of(size_t width)
{
    return SMALLER(width, lttng_ust_rb_alignof(uint64_t));
}

static const struct lttng_ust_type_common *describe_type(const struct field_type *type)
{
    static struct lttng_ust_type_integer integers[COUNT_OF(field_types)];
    static struct lttng_ust_type_sequence sequences[COUNT_OF(field_types)];
    static struct lttng_ust_type_array guid;
    static const struct lttng_ust_type_string text = {
        {lttng_ust_type_string}, sizeof text, lttng_ust_string_encoding_UTF8};
    static const struct lttng_ust_type_float real = {
        .parent = {lttng_ust_type_float},
        .struct_size = sizeof real,
        .exp_dig = 64 - DBL_MANT_DIG,
        .mant_dig = DBL_MANT_DIG,
        .alignment = lttng_ust_rb_alignof(double) * CHAR_BIT,
    };
    struct lttng_ust_type_integer *integer = &integers[type - field_types];
    struct lttng_ust_type_sequence *sequence = &sequences[type - field_types];
    if (!integer->struct_size) {
        *integer = (struct lttng_ust_type_integer){
            .parent = {lttng_ust_type_integer},
            .struct_size = sizeof *integer,
            .size = type->width * CHAR_BIT,
            .alignment = (unsigned short)(alignment_of(type->width) * CHAR_BIT),
            .signedness = type->is_signed,
            .base = type->base,
        };
        *sequence = (struct lttng_ust_type_sequence){
            {lttng_ust_type_sequence}, sizeof *sequence, .elem_type = &integer->parent};
        if (type->form == FORM_GUID)
            guid = (struct lttng_ust_type_array){
                {lttng_ust_type_array}, sizeof guid, &integer->parent, .length = GUID_SIZE};
    }
    const struct lttng_ust_type_common *by_form[] = {
        [FORM_INTEGER] = &integer->parent,   [FORM_REAL] = &real.parent,
        [FORM_TEXT] = &text.parent,          [FORM_GUID] = &guid.parent,
        [FORM_SEQUENCE] = &sequence->parent,
    };
    return by_form[type->form];
}

/* Returns the copy of the name that the field has, or NULL. */
static const char *describe_field(struct described_tracepoint *described, const char *name,
                                  const struct field_type *type, bool is_length)
{
    size_t name_size = strlen(name) + sizeof "__length";
    struct lttng_ust_event_field *field = malloc(sizeof *field + name_size);
    if (!field)
        return NULL;
    char *own_name = (char *)(field + 1);
    snprintf(own_name, name_size, is_length ? "_%s_length" : "%s", name);
    *field = (struct lttng_ust_event_field){sizeof *field, own_name, describe_type(type),
                                            .nofilter = is_length};
    described->fields[described->class.nr_fields++] = field;
    return own_name;
}

static bool add_field(struct described_tracepoint *described, const char *name,
                      const char *type_name)
{
    struct tracepoint *tracepoint = &described->tracepoint;
    size_t index = 0;
    while (index < COUNT_OF(field_types) &&
           (!type_name || strcmp(field_types[index].name, type_name) != 0))
        index++;
    if (index == COUNT_OF(field_types) || tracepoint->field_count == MOST_FIELDS)
        return false;
    const struct field_type *type = &field_types[index];
    if (type->form == FORM_SEQUENCE &&
        !describe_field(described, name, &field_types[LENGTH_TYPE], true))
        return false;
    const char *own_name = describe_field(described, name, type, false);
    tracepoint->field_names[tracepoint->field_count] = own_name;
    tracepoint->field_types[tracepoint->field_count++] = type;
    return own_name != NULL;
}

static bool add_fields(struct described_tracepoint *described, const char *fields, size_t length)
{
    char *words = strndup(fields, length);
    bool added = words != NULL;
    char *rest = NULL;
    for (char *name = added ? strtok_r(words, " |:", &rest) : NULL; name && added;
         name = strtok_r(NULL, " |:", &rest))
        added = add_field(described, name, strtok_r(NULL, " |:", &rest));
    free(words);
    return added;
}

/* LTTng needs a function to hang on an enabled tracepoint. `tracepoint_write` takes the data that
 * comes with it, and never calls it. */
static void probe(void)
{
}

struct tracepoint_set *tracepoint_set_new(const char *provider)
{
    struct tracepoint_set *set = calloc(1, sizeof *set);
    if (set)
        set->probe = (struct lttng_ust_probe_desc){
            .struct_size = sizeof set->probe,
            .provider_name = provider,
            .event_desc = set->events,
            .major = LTTNG_UST_PROVIDER_MAJOR,
            .minor = LTTNG_UST_PROVIDER_MINOR,
        };
    return set;
}

struct tracepoint *tracepoint_add(struct tracepoint_set *set, const char *name, const char *fields,
                                  size_t length)
{
    static const int level = LTTNG_UST_TRACEPOINT_LOGLEVEL_DEBUG_LINE; /* LTTng's default */
    static const int *level_reference = &level;
    static const char *no_model;
    if (!set || set->probe.nr_events == MOST_TRACEPOINTS)
        return NULL;
    struct described_tracepoint *described = calloc(1, sizeof *described + strlen(name) + 1);
    if (!described)
        return NULL;
    char *own_name = memcpy(described + 1, name, strlen(name) + 1);
    described->tracepoint.site = (struct lttng_ust_tracepoint){
        .struct_size = sizeof described->tracepoint.site,
        .provider_name = set->probe.provider_name,
        .event_name = own_name,
        .signature = SIGNATURE,
    };
    described->class = (struct lttng_ust_tracepoint_class){
        .struct_size = sizeof described->class,
        .fields = described->fields,
        .probe_callback = probe,
        .signature = SIGNATURE,
        .probe_desc = &set->probe,
    };
    described->event = (struct lttng_ust_event_desc){
        .struct_size = sizeof described->event,
        .event_name = own_name,
        .probe_desc = &set->probe,
        .tp_class = &described->class,
        .loglevel = &level_reference,
        .model_emf_uri = &no_model,
    };
    set->events[set->probe.nr_events] = &described->event;
    set->sites[set->probe.nr_events++] = &described->tracepoint.site;
    return add_fields(described, fields, length) ? &described->tracepoint : NULL;
}

bool tracepoint_set_register(struct tracepoint_set *set)
{
    return set &&
           lttng_ust_tracepoint_module_register(set->sites, (int)set->probe.nr_events) == 0 &&
           lttng_ust_probe_register(&set->probe);
}

static const char *text_of(const struct value *value)
{
    return value->text ? value->text : "";
}

/* Filters and captures read a word for each field, after a count for those with items. */
static void lay_out_for_filter(const struct tracepoint *tracepoint, const struct value *values,
                               uint64_t *words)
{
    for (size_t i = 0; i < tracepoint->field_count; i++) {
        enum field_form form = tracepoint->field_types[i]->form;
        if (form == FORM_GUID || form == FORM_SEQUENCE)
            *words++ = form == FORM_GUID ? GUID_SIZE : values[i].count;
        *words++ = form == FORM_TEXT ? (uintptr_t)text_of(&values[i]) : values[i].number;
    }
}

static size_t size_of(const struct field_type *type, const struct value *value)
{
    if (type->form == FORM_TEXT)
        return strlen(text_of(value)) + 1;
    if (type->form == FORM_SEQUENCE)
        return (size_t)value->count * type->width;
    return type->form == FORM_GUID ? GUID_SIZE : type->width;
}

static bool record(const struct tracepoint *tracepoint, const struct value *values,
                   struct lttng_ust_event_recorder *recorder, struct lttng_ust_probe_ctx *caller)
{
    const size_t count_alignment = alignment_of(sizeof values->count);
    size_t sizes[MOST_FIELDS];
    size_t total = 0;
    size_t largest_alignment = 1;
    for (size_t i = 0; i < tracepoint->field_count; i++) {
        const struct field_type *type = tracepoint->field_types[i];
        if (type->form == FORM_SEQUENCE) {
            total = align_up(total, count_alignment) + sizeof values->count;
            largest_alignment = LARGER(largest_alignment, count_alignment);
        }
        sizes[i] = size_of(type, &values[i]);
        total = align_up(total, alignment_of(type->width)) + sizes[i];
        largest_alignment = LARGER(largest_alignment, alignment_of(type->width));
    }
    const struct lttng_ust_channel_buffer_ops *buffer = recorder->chan->ops;
    struct lttng_ust_ring_buffer_ctx context;
    lttng_ust_ring_buffer_ctx_init(&context, recorder, total, (int)largest_alignment, caller);
    if (buffer->event_reserve(&context) < 0)
        return false;
    for (size_t i = 0; i < tracepoint->field_count; i++) {
        const struct field_type *type = tracepoint->field_types[i];
        const struct value *value = &values[i];
        bool has_items = type->form == FORM_GUID || type->form == FORM_SEQUENCE;
        if (type->form == FORM_SEQUENCE)
            buffer->event_write(&context, &value->count, sizeof value->count, count_alignment);
        if (type->form == FORM_TEXT)
            buffer->event_strcpy(&context, text_of(value), sizes[i]);
        else
            buffer->event_write(&context, has_items ? value->items : &value->number, sizes[i],
                                alignment_of(type->width));
    }
    buffer->event_commit(&context);
    return true;
}

static bool is_listening(const struct lttng_ust_event_common *event, const void *session)
{
    if (!CMM_ACCESS_ONCE(event->enabled))
        return false;
    if (event->type != LTTNG_UST_EVENT_TYPE_RECORDER)
        return !session && event->type == LTTNG_UST_EVENT_TYPE_NOTIFIER;
    const struct lttng_ust_event_recorder *recorder = event->child;
    const struct lttng_ust_channel_common *channel = recorder->chan->parent;
    return (!session || channel->session == session) && CMM_ACCESS_ONCE(channel->enabled) &&
           CMM_ACCESS_ONCE(channel->session->active);
}

static bool deliver(const struct tracepoint *tracepoint, const struct value *values,
                    const struct lttng_ust_event_common *event)
{
    struct lttng_ust_probe_ctx caller = {sizeof caller, __builtin_return_address(0)};
    uint64_t words[2 * MOST_FIELDS];
    bool is_trigger = event->type == LTTNG_UST_EVENT_TYPE_NOTIFIER;
    bool has_filter = CMM_ACCESS_ONCE(event->eval_filter);
    if (has_filter || is_trigger)
        lay_out_for_filter(tracepoint, values, words);
    if (has_filter && event->run_filter(event, (const char *)words, &caller, NULL) !=
                          LTTNG_UST_EVENT_FILTER_ACCEPT)
        return true;
    if (!is_trigger)
        return record(tracepoint, values, event->child, &caller);
    const struct lttng_ust_event_notifier *notifier = event->child;
    struct lttng_ust_notification_ctx notification = {sizeof notification,
                                                      CMM_ACCESS_ONCE(notifier->eval_capture)};
    notifier->notification_send(notifier, (const char *)words, &caller, &notification);
    return true;
}

bool tracepoint_write(const struct tracepoint *tracepoint, const void *session,
                      const struct value *values)
{
    if (!tracepoint_is_enabled(tracepoint))
        return true;
    bool written = true;
    lttng_ust_urcu_read_lock();
    for (const struct lttng_ust_tracepoint_probe *listener =
             __atomic_load_n(&tracepoint->site.probes, __ATOMIC_ACQUIRE);
         listener && listener->func; listener++) {
        if (listener->func == probe && is_listening(listener->data, session))
            written &= deliver(tracepoint, values, listener->data);
    }
    lttng_ust_urcu_read_unlock();
    return written;
}

static void (*session_handler)(const void *session);

static void on_state_dump(void *unused, struct lttng_ust_session *session)
{
    (void)unused;
    session_handler(session);
}

/* LTTng has no callback for a new session, but it fires a tracepoint, and anybody may probe one. */
void tracepoint_watch_sessions(void (*handler)(const void *session))
{
    session_handler = handler;
    lttng_ust_tracepoint_provider_register("lttng_ust_statedump", "start",
                                           (void (*)(void))on_state_dump, NULL,
                                           "struct lttng_ust_session *, session");
}
