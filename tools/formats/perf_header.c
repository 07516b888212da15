#include "tools/formats/perf_header.h"

#include "common/text.h"

enum {
    MOST_EVENTS = 4096,
    FEATURE_WORDS = 4,
};

static char *default_event_name(const struct perf_event_attr *attributes)
{
    if (attributes->type == PERF_TYPE_SOFTWARE && attributes->config == PERF_COUNT_SW_CPU_CLOCK)
        return copy_string("cpu-clock");
    if (attributes->type == PERF_TYPE_SOFTWARE && attributes->config == PERF_COUNT_SW_TASK_CLOCK)
        return copy_string("task-clock");
    if (attributes->type == PERF_TYPE_HARDWARE && attributes->config == PERF_COUNT_HW_CPU_CYCLES)
        return copy_string("cycles");
    return format_string("event-%u-%llx", attributes->type, attributes->config);
}

/* The attributes state their own size, which grows with the kernel. */
static void read_attributes(struct cursor *cursor, struct perf_event_attr *attributes)
{
    struct cursor ahead = *cursor;
    cursor_u32(&ahead);
    uint32_t size = cursor_u32(&ahead);
    cursor_copy_sized(cursor, attributes, sizeof *attributes, size ? size : PERF_ATTR_SIZE_VER0);
}

static void add_event(struct perf_header *header, const struct perf_event_attr *attributes,
                      struct cursor ids)
{
    if (header->events.count == MOST_EVENTS)
        return;
    vector_push(&header->events,
                (struct perf_file_event){*attributes, default_event_name(attributes)});
    while (cursor_left(&ids) >= 8)
        word_map_put(&header->event_of_id, cursor_u64(&ids), header->events.count);
}

static const char *read_string(struct cursor *cursor)
{
    uint32_t size = cursor_u32(cursor);
    struct cursor string = cursor_slice(cursor, cursor->at, size);
    cursor_take(cursor, size);
    return cursor_string(&string);
}

static void replace(char **target, const char *value)
{
    if (!*value)
        return;
    free(*target);
    *target = copy_string(value);
}

static void read_event_names(struct perf_header *header, struct cursor *feature)
{
    uint32_t count = cursor_u32(feature);
    uint32_t attributes_size = cursor_u32(feature);
    for (size_t i = 0; i < SMALLER(count, header->events.count); i++) {
        cursor_take(feature, attributes_size);
        uint32_t id_count = cursor_u32(feature);
        replace(&header->events.items[i].name, read_string(feature));
        cursor_take(feature, (uint64_t)id_count * 8);
    }
}

static void read_command_line(struct perf_header *header, struct cursor *feature)
{
    char buffer[4096];
    struct text command = text_over(buffer, sizeof buffer);
    for (uint32_t count = cursor_u32(feature); count && !feature->failed; count--) {
        text_add_item(&command, " ", read_string(feature));
    }
    replace(&header->command, command.data);
}

static void read_build_id(struct perf_header *header, struct cursor record)
{
    struct perf_event_header head;
    struct perf_file_build_id entry;
    cursor_copy(&record, &head, sizeof head);
    cursor_u32(&record);
    cursor_copy(&record, entry.build_id.bytes, sizeof entry.build_id.bytes);
    uint8_t size = (uint8_t)cursor_u32(&record);
    entry.build_id.size = head.misc & PERF_BUILD_ID_HAS_SIZE ? SMALLER(size, 20) : 20;
    const char *path = cursor_string(&record);
    if (record.failed)
        return;
    entry.path = copy_string(path);
    vector_push(&header->build_ids, entry);
}

static void read_build_ids(struct perf_header *header, struct cursor *feature)
{
    while (cursor_left(feature)) {
        struct perf_event_header head;
        struct cursor ahead = *feature;
        cursor_copy(&ahead, &head, sizeof head);
        read_build_id(header, cursor_slice(feature, feature->at, head.size));
        cursor_take(feature, LARGER(head.size, sizeof head));
    }
}

void perf_header_set_tracing_data(struct perf_header *header, struct cursor data)
{
    if (!header->tracing_data.count && cursor_left(&data))
        vector_append(&header->tracing_data, data.data, data.size);
}

static void apply_feature(struct perf_header *header, uint64_t number, struct cursor feature)
{
    switch (number) {
    case PERF_FEATURE_TRACING_DATA: perf_header_set_tracing_data(header, feature); break;
    case PERF_FEATURE_BUILD_ID: read_build_ids(header, &feature); break;
    case PERF_FEATURE_VERSION: {
        const char *version = read_string(&feature);
        if (starts_with(version, PERF_OWN_VERSION_PREFIX))
            header->own_version =
                (unsigned)strtoul(version + strlen(PERF_OWN_VERSION_PREFIX), NULL, 10);
        break;
    }
    case PERF_FEATURE_HOST_NAME: replace(&header->host_name, read_string(&feature)); break;
    case PERF_FEATURE_KERNEL_RELEASE:
        replace(&header->kernel_release, read_string(&feature));
        break;
    case PERF_FEATURE_ARCHITECTURE: replace(&header->architecture, read_string(&feature)); break;
    case PERF_FEATURE_COMMAND_LINE: read_command_line(header, &feature); break;
    case PERF_FEATURE_EVENT_NAMES: read_event_names(header, &feature); break;
    case PERF_FEATURE_CLOCK: {
        cursor_u64(&feature);
        uint64_t wall = cursor_u64(&feature);
        header->wall_clock_offset = (int64_t)(wall - cursor_u64(&feature));
        break;
    }
    default: break;
    }
}

static struct cursor read_section(struct cursor *entry, const struct cursor *file)
{
    uint64_t offset = cursor_u64(entry);
    return cursor_slice(file, offset, cursor_u64(entry));
}

struct cursor perf_header_read_file(struct perf_header *header, struct cursor file)
{
    struct cursor head = cursor_from(&file, 16);
    uint64_t entry_size = cursor_u64(&head);
    struct cursor entries = read_section(&head, &file);
    uint64_t data_offset = cursor_u64(&head);
    uint64_t data_size = cursor_u64(&head);
    cursor_take(&head, 16);
    if (head.failed || entries.failed || entry_size < PERF_ATTR_SIZE_VER0 + 16)
        return (struct cursor){.failed = true};
    while (cursor_left(&entries) >= entry_size) {
        struct perf_event_attr attributes;
        cursor_copy_sized(&entries, &attributes, sizeof attributes, entry_size - 16);
        add_event(header, &attributes, read_section(&entries, &file));
    }

    /* A perf that was killed never wrote the size, nor the features behind the data. */
    struct cursor data = cursor_slice(&file, data_offset, data_size);
    header->is_cut = data.failed || data_size == 0;
    if (header->is_cut)
        return cursor_from(&file, data_offset);
    struct cursor features = cursor_from(&file, data_offset + data_size);
    for (unsigned word = 0; word < FEATURE_WORDS; word++) {
        for (uint64_t bits = cursor_u64(&head); bits; bits &= bits - 1) {
            struct cursor feature = read_section(&features, &file);
            header->is_cut |= features.failed || feature.failed;
            apply_feature(header, word * 64 + (unsigned)__builtin_ctzll(bits), feature);
        }
    }
    return data;
}

void perf_header_apply_record(struct perf_header *header, uint32_t type, struct cursor record)
{
    const uint64_t update_of_name = 2;
    struct cursor body = cursor_from(&record, sizeof(struct perf_event_header));
    if (type == PERF_USER_ATTRIBUTES) {
        struct perf_event_attr attributes;
        read_attributes(&body, &attributes);
        if (!body.failed)
            add_event(header, &attributes, body);
    } else if (type == PERF_USER_FEATURE) {
        uint64_t number = cursor_u64(&body);
        apply_feature(header, number, cursor_from(&body, body.at));
    } else if (type == PERF_USER_BUILD_ID) {
        read_build_id(header, record);
    } else if (type == PERF_USER_EVENT_UPDATE && cursor_u64(&body) == update_of_name) {
        uint64_t event = word_map_get(&header->event_of_id, cursor_u64(&body));
        if (event)
            replace(&header->events.items[event - 1].name, cursor_string(&body));
    }
}

void perf_header_free(struct perf_header *header)
{
    vector_each (event, &header->events)
        free(event->name);
    vector_each (entry, &header->build_ids)
        free(entry->path);
    vector_free(&header->events);
    vector_free(&header->build_ids);
    vector_free(&header->tracing_data);
    word_map_free(&header->event_of_id);
    free(header->command);
    free(header->host_name);
    free(header->kernel_release);
    free(header->architecture);
}
