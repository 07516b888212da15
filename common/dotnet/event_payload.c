/* Metadata is the event's id, name, keywords, version and level, and a count of parameters. Each is
 * a type and then a name. If one is an array the count is 0, and a tagged block behind it has them
 * all again, each as its size, its name and then its type. */
#include "common/dotnet/event_payload.h"

#include "common/basics.h"
#include "common/utf16.h"

#include <stdio.h>

enum {
    TAG_PARAMETERS = 2,
    DEEPEST_NESTING = 8,
    MOST_STEPS = 100000,
    LONGEST_NAME = 256,
    LONGEST_VALUE = 4096,
};

/* Events with a manifest and self-describing ones write the same types differently, and the
 * metadata does not say which it is. Only one way uses up the payload exactly. */
struct dialect {
    uint8_t boolean_size;
    uint8_t count_size;
};

struct reading {
    struct event_payload *out;
    struct cursor types;
    struct cursor payload;
    struct dialect dialect;
    bool names_come_first;
    unsigned steps;
    unsigned skipping;  /* above 0 while only the types are passed over */
    struct text *array; /* where values go while an array is read, or NULL */
};

static const char *keep(struct event_payload *out, const char *string)
{
    size_t room = sizeof out->storage - out->used;
    if (room < 4)
        return "...";
    struct text kept = text_over(out->storage + out->used, room);
    text_add(&kept, string);
    out->used += kept.length + 1;
    return kept.data;
}

static void add_to_array(struct text *array, struct jitagent_field field)
{
    char number[32];
    if (array->full)
        return;
    if (field.kind == JITAGENT_FIELD_REAL)
        snprintf(number, sizeof number, "%.15g", field.real);
    else if (field.kind == JITAGENT_FIELD_SIGNED)
        snprintf(number, sizeof number, "%lld", (long long)field.signed_number);
    else if (field.kind == JITAGENT_FIELD_BOOLEAN)
        snprintf(number, sizeof number, "%s", field.number ? "true" : "false");
    else if (field.kind == JITAGENT_FIELD_UNSIGNED)
        snprintf(number, sizeof number, "%llu", (unsigned long long)field.number);
    text_add(array, array->length > 1 ? ", " : "");
    text_add(array, field.kind == JITAGENT_FIELD_TEXT ? field.text : number);
}

static void add_field(struct reading *reading, const char *name, struct jitagent_field field)
{
    struct event_payload *out = reading->out;
    if (reading->array) {
        add_to_array(reading->array, field);
    } else if (out->count < COUNT_OF(out->fields)) {
        field.name = keep(out, name);
        if (field.kind == JITAGENT_FIELD_TEXT)
            field.text = keep(out, field.text);
        out->fields[out->count++] = field;
    }
}

static void add_text(struct reading *reading, const char *name, const char *text)
{
    add_field(reading, name, (struct jitagent_field){.kind = JITAGENT_FIELD_TEXT, .text = text});
}

static void add_hex(struct text *text, uint64_t value, int digits)
{
    while (digits--)
        text_add_number(text, value >> 4 * digits & 15, 16);
}

static void read_guid(struct text *text, struct cursor *payload)
{
    static const uint8_t widths[] = {4, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        text_add(text, (i >= 1 && i <= 3) || i == 5 ? "-" : "");
        add_hex(text, cursor_unsigned(payload, widths[i]), 2 * widths[i]);
    }
}

/* It is stored as tenths of microseconds since 1601. */
static void read_date(struct text *text, struct cursor *payload)
{
    const int64_t seconds_until_1970 = 11644473600;
    uint64_t ticks = cursor_u64(payload);
    time_t seconds = (time_t)(ticks / 10000000) - seconds_until_1970;
    struct tm parts = {0};
    char date[96];
    gmtime_r(&seconds, &parts);
    snprintf(date, sizeof date, "%04d-%02d-%02dT%02d:%02d:%02d.%07uZ", parts.tm_year + 1900,
             parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
             (unsigned)(ticks % 10000000));
    text_add(text, date);
}

static void read_text(struct reading *reading, uint32_t code, const char *name)
{
    char buffer[LONGEST_VALUE];
    struct text text = text_over(buffer, sizeof buffer);
    struct cursor *payload = &reading->payload;
    if (code == TYPE_STRING) {
        text_add_utf16(&text, payload);
    } else if (code == TYPE_GUID) {
        read_guid(&text, payload);
    } else if (code == TYPE_DATE) {
        read_date(&text, payload);
    } else {
        uint16_t unit = cursor_u16(payload);
        struct cursor one = cursor_over(&unit, sizeof unit);
        text_add_utf16(&text, &one);
    }
    add_text(reading, name, text.data);
}

static void read_number(struct reading *reading, uint32_t code, const char *name)
{
    struct cursor *payload = &reading->payload;
    struct jitagent_field field = {.kind = JITAGENT_FIELD_REAL};
    if (code == TYPE_BOOLEAN) {
        field.kind = JITAGENT_FIELD_BOOLEAN;
        field.number = cursor_unsigned(payload, reading->dialect.boolean_size) != 0;
    } else if (code == TYPE_SINGLE) {
        float single;
        cursor_copy(payload, &single, sizeof single);
        field.real = single;
    } else if (code == TYPE_DOUBLE || code == TYPE_DECIMAL) {
        field.number = cursor_u64(payload);
    } else {
        unsigned width = 1u << (code - TYPE_INT8) / 2;
        bool is_signed = (code - TYPE_INT8) % 2 == 0;
        uint64_t sign = is_signed ? UINT64_C(1) << (8 * width - 1) : 0;
        field.kind = is_signed ? JITAGENT_FIELD_SIGNED : JITAGENT_FIELD_UNSIGNED;
        field.number = (cursor_unsigned(payload, width) ^ sign) - sign;
    }
    add_field(reading, name, field);
}

static void read_plain(struct reading *reading, uint32_t code, const char *name)
{
    if (code == TYPE_CHAR || code >= TYPE_DATE)
        read_text(reading, code, name);
    else
        read_number(reading, code, name);
}

static void read_value(struct reading *reading, const char *name, unsigned depth);

static void skip_type(struct reading *reading, unsigned depth)
{
    reading->skipping++;
    read_value(reading, "", depth);
    reading->skipping--;
}

static void read_members(struct reading *reading, const char *prefix, unsigned depth)
{
    struct cursor *types = &reading->types;
    for (uint32_t count = cursor_u32(types); count-- && !types->failed;) {
        char buffer[LONGEST_NAME];
        struct text name = text_over(buffer, sizeof buffer);
        text_add(&name, prefix);
        text_add(&name, *prefix ? "." : "");
        size_t type_at = types->at;
        if (reading->names_come_first)
            cursor_u32(types);
        else
            skip_type(reading, depth);
        text_add_utf16(&name, types);
        if (reading->names_come_first) {
            read_value(reading, name.data, depth);
        } else if (!reading->skipping) {
            size_t next = types->at;
            cursor_seek(types, type_at);
            read_value(reading, name.data, depth);
            cursor_seek(types, next);
        }
    }
}

static void read_array(struct reading *reading, const char *name, unsigned depth)
{
    char buffer[LONGEST_VALUE];
    struct text items = text_over(buffer, sizeof buffer);
    struct text *outer = reading->array;
    size_t element_at = reading->types.at;
    uint64_t count = cursor_unsigned(&reading->payload, reading->dialect.count_size);
    text_add_char(&items, '[');
    reading->array = &items;
    for (; count && !reading->payload.failed && !reading->types.failed; count--) {
        read_value(reading, "", depth);
        cursor_seek(&reading->types, element_at);
    }
    reading->array = outer;
    skip_type(reading, depth);
    text_add_char(&items, ']');
    add_text(reading, name, items.data);
}

static void read_value(struct reading *reading, const char *name, unsigned depth)
{
    uint32_t code = cursor_u32(&reading->types);
    bool is_known = code == TYPE_OBJECT || (code >= TYPE_BOOLEAN && code <= TYPE_ARRAY);
    /* One array may be inside an object; the buffers of more would take too much of the stack. */
    if (!is_known || depth > DEEPEST_NESTING || ++reading->steps > MOST_STEPS ||
        (code == TYPE_ARRAY && reading->array))
        reading->types.failed = true;
    else if (code == TYPE_OBJECT)
        read_members(reading, name, depth + 1);
    else if (code == TYPE_ARRAY && reading->skipping)
        read_value(reading, name, depth + 1);
    else if (code == TYPE_ARRAY)
        read_array(reading, name, depth + 1);
    else if (!reading->skipping)
        read_plain(reading, code, name);
}

/* Leaves `types` at the count of the parameters. */
static void find_parameters(struct reading *reading)
{
    struct cursor tags = reading->types;
    if (cursor_u32(&tags) != 0)
        return;
    while (cursor_left(&tags)) {
        uint32_t size = cursor_u32(&tags);
        if (cursor_u8(&tags) == TAG_PARAMETERS) {
            reading->types = tags;
            reading->names_come_first = true;
            return;
        }
        cursor_take(&tags, size);
    }
}

void event_payload_begin(struct event_payload *payload, const char *provider, const char *name,
                         uint32_t id)
{
    struct reading reading = {.out = payload};
    payload->count = 0;
    payload->used = 0;
    payload->fields[payload->count++] =
        (struct jitagent_field){"provider", JITAGENT_FIELD_TEXT, .text = provider};
    add_text(&reading, "name", name);
    add_field(&reading, "id", (struct jitagent_field){.number = id});
}

void event_payload_add(struct event_payload *payload, const char *name, enum type_code code,
                       struct cursor value)
{
    read_plain(&(struct reading){.out = payload, .payload = value, .dialect.boolean_size = 1}, code,
               name);
}

void event_payload_add_array(struct event_payload *payload, const char *name, enum type_code code,
                             struct cursor values)
{
    char buffer[LONGEST_VALUE];
    struct text items = text_over(buffer, sizeof buffer);
    struct reading reading = {
        .out = payload, .payload = values, .dialect.boolean_size = 1, .array = &items};
    text_add_char(&items, '[');
    while (cursor_left(&reading.payload) && !items.full)
        read_plain(&reading, code, "");
    text_add_char(&items, ']');
    add_text(&(struct reading){.out = payload}, name, items.data);
}

void event_payload_read(struct event_payload *read, const struct jitagent_raw_event *event)
{
    static const struct dialect dialects[] = {{4, 4}, {1, 2}, {4, 2}};
    struct reading start = {
        .out = read,
        .types = cursor_over(event->metadata, event->metadata_size),
        .payload = cursor_over(event->payload, event->payload_size),
    };
    char buffer[LONGEST_VALUE];
    struct text text = text_over(buffer, LONGEST_NAME);
    cursor_u32(&start.types);
    text_add_utf16(&text, &start.types);
    cursor_take(&start.types, 16); /* the keywords, the version and the level */
    find_parameters(&start);
    event_payload_begin(read, event->provider, text.data, event->id);

    const uint32_t own_fields = read->count;
    const size_t own_storage = read->used;
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        struct reading reading = start;
        reading.dialect = dialects[i];
        read_members(&reading, "", 0);
        if (!reading.types.failed && !reading.payload.failed && !cursor_left(&reading.payload))
            return;
        read->count = own_fields;
        read->used = own_storage;
    }
    text = text_over(buffer, sizeof buffer);
    while (cursor_left(&start.payload) && !text.full)
        add_hex(&text, cursor_u8(&start.payload), 2);
    add_text(&start, "payload", text.data);
}
