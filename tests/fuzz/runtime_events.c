#include "tests/fuzz/fuzz.h"

#include "common/dotnet/event_payload.h"
#include "common/dotnet/provider_list.h"
#include "common/dotnet/source_classes.h"
#include "common/event_names.h"
#include "common/event_record.h"
#include "tools/formats/event_list.h"

static void use_fields(const struct jitagent_field *fields, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        fputs(fields[i].name, nowhere());
        if (fields[i].kind == JITAGENT_FIELD_TEXT)
            fputs(fields[i].text, nowhere());
    }
}

/* The size of the metadata, the metadata and the payload. */
static void fuzz_payload(struct cursor input)
{
    static struct event_payload read;
    struct jitagent_raw_event event = {.provider = "", .metadata_size = cursor_u16(&input)};
    event.metadata = cursor_take(&input, event.metadata_size);
    event.payload_size = (uint32_t)cursor_left(&input);
    event.payload = cursor_take(&input, event.payload_size);
    event_payload_read(&read, &event);
    use_fields(read.fields, read.count);
}

static void fuzz_record(struct cursor input)
{
    struct code_record record = {.type = JITAGENT_LOG_EVENT};
    struct event_record read;
    cursor_copy(&input, &record.event, sizeof record.event);
    record.event_body = cursor_from(&input, input.at);
    if (!event_record_read(&read, &record))
        return;
    use_fields(read.fields, read.event.field_count);
    fputs(event_text(&read.event, "type"), nowhere());
    if (read.event.frame_count)
        fwrite(read.event.frames, sizeof(uint64_t), read.event.frame_count, nowhere());
}

static void fuzz_text(struct cursor input)
{
    char *text = format_string("%.*s", (int)input.size, (const char *)input.data);
    struct provider_list providers = {0};
    provider_list_parse(&providers, text);
    free(event_list_check(text));
    free(text);
}

static void fuzz(struct cursor input)
{
    char buffer[64];
    struct text name = text_over(buffer, sizeof buffer);
    fuzz_payload(input);
    fuzz_record(input);
    fuzz_text(input);
    source_name_from_attribute(&name, input);
}
