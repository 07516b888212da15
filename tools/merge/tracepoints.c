#include "tools/merge/tracepoints.h"

#include "tools/base/message.h"
#include "tools/formats/tracing_data.h"

#include <limits.h>
#include <traceevent/event-parse.h>

enum {
    COMMON_FIELDS_SIZE = 8,
    LARGEST_RAW = 1 << 16,
    /* libtraceevent trusts the 16-bit places and sizes in a sample, so it reads from a copy with
     * room for the worst of them. */
    COPY_SIZE = 4 * LARGEST_RAW,
};

struct tracepoints {
    struct tep_handle *formats;
    struct symbolizer *symbolizer;
    struct trace_seq printed;
    struct word_map details; /* by the hash of a sample's fields, since most come up many times */
    uint8_t copy[COPY_SIZE];
};

static char *terminated(struct cursor text)
{
    return format_string("%.*s", (int)SMALLER(text.size, INT_MAX), (const char *)text.data);
}

static void add_format(void *context, const char *system, struct cursor text)
{
    struct tracepoints *tracepoints = context;
    char *copy = terminated(text);
    tep_parse_event(tracepoints->formats, copy, strlen(copy), system);
    free(copy);
}

static void add_strings(void *context, struct cursor text)
{
    struct tracepoints *tracepoints = context;
    char *copy = terminated(text);
    tep_parse_printk_formats(tracepoints->formats, copy);
    free(copy);
}

static char *name_function(void *context, unsigned long long *address, char **module)
{
    struct symbolizer *symbolizer = context;
    const struct profile *profile = symbolizer->profile;
    uint32_t frame = symbolize_kernel(symbolizer, *address);
    const struct profile_code *code = &profile->codes.items[profile->frames.items[frame].code];
    *module = NULL;
    if (code->flags & CODE_IS_UNNAMED)
        return NULL;
    *address = code->address;
    return (char *)profile_string(profile, code->name);
}

struct tracepoints *tracepoints_open(struct cursor tracing_data, struct symbolizer *symbolizer)
{
    struct tracepoints *tracepoints = allocate(1, sizeof *tracepoints);
    tep_set_loglevel(TEP_LOG_NONE);
    tracepoints->formats = tep_alloc();
    tracepoints->symbolizer = symbolizer;
    trace_seq_init(&tracepoints->printed);
    tep_set_long_size(tracepoints->formats, sizeof(long));
    tep_set_function_resolver(tracepoints->formats, name_function, symbolizer);
    if (!tracing_data_read(tracing_data,
                           &(struct tracing_data_handler){tracepoints, add_format, add_strings}))
        warn("the recording's descriptions of its tracepoints are missing or damaged, so some "
             "samples have no fields");
    return tracepoints;
}

void tracepoints_close(struct tracepoints *tracepoints)
{
    if (!tracepoints)
        return;
    tep_free(tracepoints->formats);
    trace_seq_destroy(&tracepoints->printed);
    word_map_free(&tracepoints->details);
    free(tracepoints);
}

static struct tep_event *find(const struct tracepoints *tracepoints, uint64_t id)
{
    return id <= UINT16_MAX ? tep_find_event(tracepoints->formats, (int)id) : NULL;
}

char *tracepoint_name(const struct tracepoints *tracepoints, uint64_t id)
{
    const struct tep_event *event = find(tracepoints, id);
    return event ? format_string("%s:%s", event->system, event->name) : NULL;
}

static bool fields_fit(const struct tep_format_field *field, size_t size)
{
    for (; field; field = field->next) {
        if (field->offset < 0 || field->size < 0 ||
            (size_t)field->offset + (size_t)field->size > size)
            return false;
    }
    return true;
}

static uint32_t print_fields(struct tracepoints *tracepoints, uint64_t id, struct cursor raw)
{
    const struct tep_event *event = find(tracepoints, id);
    if (!event || !fields_fit(event->format.common_fields, raw.size) ||
        !fields_fit(event->format.fields, raw.size))
        return 0;
    struct trace_seq *printed = &tracepoints->printed;
    struct tep_record record = {.data = tracepoints->copy, .size = (int)raw.size};
    memcpy(tracepoints->copy, raw.data, raw.size);
    trace_seq_reset(printed);
    tep_print_event(tracepoints->formats, printed, &record, "%s", TEP_PRINT_INFO);
    trace_seq_terminate(printed);
    memset(tracepoints->copy, 0, raw.size);
    return profile_intern(tracepoints->symbolizer->profile, printed->buffer);
}

uint32_t tracepoint_details(struct tracepoints *tracepoints, uint64_t id, struct cursor raw)
{
    struct cursor head = raw;
    if (raw.size < COMMON_FIELDS_SIZE || raw.size > LARGEST_RAW || cursor_u16(&head) != id)
        return 0;
    uint64_t key = hash_bytes(raw.data + COMMON_FIELDS_SIZE, raw.size - COMMON_FIELDS_SIZE) + id;
    uint32_t details = (uint32_t)word_map_get(&tracepoints->details, key);
    if (!details && (details = print_fields(tracepoints, id, raw)))
        word_map_put(&tracepoints->details, key, details);
    return details;
}

struct raw_field tracepoint_field(const struct tracepoints *tracepoints, uint64_t id,
                                  const char *name)
{
    struct tep_event *event = find(tracepoints, id);
    const struct tep_format_field *field = event ? tep_find_any_field(event, name) : NULL;
    if (!field)
        return (struct raw_field){0};
    return (struct raw_field){(uint32_t)field->offset, (uint32_t)field->size,
                              field->flags & TEP_FIELD_IS_DYNAMIC};
}

struct cursor raw_field_bytes(struct raw_field field, struct cursor raw)
{
    struct cursor bytes = cursor_slice(&raw, field.offset, field.size);
    if (!field.is_indirect)
        return bytes;
    uint16_t offset = cursor_u16(&bytes);
    return cursor_slice(&raw, offset, cursor_u16(&bytes));
}
