#include "common/log_reader.h"

#include "common/basics.h"

bool log_reader_open(struct log_reader *log, struct cursor bytes)
{
    *log = (struct log_reader){.bytes = bytes, .limit = UINT64_MAX};
    struct jitagent_log_header *header = &log->header;
    struct cursor start = bytes;
    cursor_copy(&start, header, offsetof(struct jitagent_log_header, committed));
    if (!start.failed && header->header_size >= start.at && header->header_size <= bytes.size)
        cursor_copy_sized(&bytes, header, sizeof *header, header->header_size);
    header->boot_id[sizeof header->boot_id - 1] = '\0';
    header->runtime[sizeof header->runtime - 1] = '\0';
    if (start.failed)
        log->damage = "the log is cut in its header";
    else if (memcmp(header->magic, JITAGENT_LOG_MAGIC, sizeof header->magic) != 0)
        log->damage = "no code log starts";
    else if (!header->version || header->version > JITAGENT_LOG_VERSION)
        log->damage = "a log that needs a newer jitagent starts";
    else if (header->header_size > bytes.size)
        log->damage = "the log is cut in its header";
    else if (!bytes.at || header->header_size % 8 || header->committed < header->header_size)
        log->damage = "damaged header";
    else
        log->bytes.at = header->header_size;
    if (header->version == 1)
        header->began = header->created;
    return !log->damage;
}

static bool parse_code(struct code_record *record, struct cursor *body, size_t fixed_size)
{
    struct jitagent_log_code *code = &record->code;
    cursor_copy_sized(body, code, sizeof *code, fixed_size);
    record->offsets = (const struct jitagent_offset *)cursor_take(
        body, (uint64_t)code->offset_count * sizeof *record->offsets);
    if (record->type == JITAGENT_LOG_CODE_LOAD) {
        record->name = cursor_string(body);
        record->tier = cursor_string(body);
    }
    record->bytes = code->byte_count ? cursor_take(body, code->byte_count) : NULL;
    record->lines = cursor_slice(body, body->at, code->lines_size);
    cursor_take(body, code->lines_size);
    record->extras = cursor_slice(body, body->at, code->extras_size);
    cursor_take(body, code->extras_size);
    return code->size && code->size <= UINT64_MAX - code->address &&
           (!code->byte_count || code->byte_count == code->size);
}

static bool parse_body(struct code_record *record, struct cursor *body, size_t fixed_size)
{
    if (record->type == JITAGENT_LOG_EVENT) {
        cursor_copy_sized(body, &record->event, sizeof record->event, fixed_size);
        record->event_body = cursor_from(body, body->at);
        return true;
    }
    if (record->type != JITAGENT_LOG_MODULE_LOAD && record->type != JITAGENT_LOG_MODULE_UNLOAD)
        return parse_code(record, body, fixed_size);
    cursor_copy_sized(body, &record->module, sizeof record->module, fixed_size);
    if (record->type == JITAGENT_LOG_MODULE_LOAD) {
        record->name = cursor_string(body);
        record->path = cursor_string(body);
    }
    return true;
}

/* A later writer may add types, which an older reader can do without. */
static bool is_known(unsigned type)
{
    return type >= JITAGENT_LOG_MODULE_LOAD && type < JITAGENT_LOG_TYPE_COUNT;
}

bool log_record_parse(const struct jitagent_log_record *stored, struct code_record *record)
{
    struct cursor body = cursor_over(stored, stored->size);
    struct jitagent_log_record head;
    cursor_copy(&body, &head, sizeof head);
    *record = (struct code_record){
        .type = head.type, .time = head.time, .tid = head.tid, .stored = stored};
    return is_known(head.type) && parse_body(record, &body, head.fixed_size) && !body.failed;
}

static bool stop_at_damage(struct log_reader *log, const char *what)
{
    log->damage = what;
    return false;
}

static bool disown_lost_code(struct log_reader *log, struct code_record *record)
{
    const struct jitagent_log_header *header = &log->header;
    if (log->has_disowned || log->limit != UINT64_MAX || header->lost_end <= header->lost_start)
        return false;
    *record = (struct code_record){
        .type = JITAGENT_LOG_CODE_UNLOAD,
        .time = header->stopped,
        .code = {.address = header->lost_start, .size = header->lost_end - header->lost_start},
    };
    return log->has_disowned = true;
}

/* Version 1 was written through a mapping, and has zeros beyond its last record. */
static uint64_t end_of_records(const struct log_reader *log)
{
    const struct jitagent_log_header *live = (const void *)log->bytes.data;
    return SMALLER(log->limit, log->header.version == 1
                                   ? __atomic_load_n(&live->committed, __ATOMIC_ACQUIRE)
                                   : LARGER(log->bytes.size, log->header.committed));
}

bool log_reader_next(struct log_reader *log, struct code_record *record)
{
    if (log->damage)
        return false;
    for (uint64_t end = end_of_records(log); log->bytes.at < end;) {
        struct cursor body = cursor_from(&log->bytes, log->bytes.at);
        struct jitagent_log_record head;
        cursor_copy(&body, &head, sizeof head);
        if (!body.failed && (head.size < sizeof head || head.size % 8 || head.fixed_size % 8 ||
                             head.size > JITAGENT_LOG_MAX_RECORD))
            return stop_at_damage(log, "damaged record");
        body = cursor_slice(&body, 0, head.size);
        if (body.failed && log->header.version > 1 && log->bytes.at >= log->header.committed)
            break; /* it is being written, or its call never returned */
        if (body.failed)
            return stop_at_damage(log, "the log is cut in the record");
        if (jitagent_log_checksum(body.data, body.size) != head.checksum)
            return stop_at_damage(log, "damaged record");
        bool is_wanted =
            is_known(head.type) && (head.type != JITAGENT_LOG_EVENT || log->wants_events);
        if (is_wanted && !log_record_parse((const void *)body.data, record))
            return stop_at_damage(log, "malformed record");
        log->bytes.at += head.size;
        if (is_wanted) {
            record->is_carried = log->bytes.at <= log->header.carried_end;
            return true;
        }
    }
    return disown_lost_code(log, record);
}
