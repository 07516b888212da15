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
    else if (header->version != JITAGENT_LOG_VERSION)
        log->damage = "a log that needs a newer jitagent starts";
    else if (header->header_size > bytes.size)
        log->damage = "the log is cut in its header";
    else if (!bytes.at || header->header_size % 8 || header->committed < header->header_size)
        log->damage = "damaged header";
    else
        log->bytes.at = header->header_size;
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

static bool stop_at_damage(struct log_reader *log, const char *what)
{
    log->damage = what;
    return false;
}

bool log_reader_next(struct log_reader *log, struct code_record *record)
{
    const struct jitagent_log_header *live = (const void *)log->bytes.data;
    uint64_t committed = __atomic_load_n(&live->committed, __ATOMIC_ACQUIRE);
    while (!log->damage && log->bytes.at < SMALLER(committed, log->limit)) {
        struct cursor body = cursor_from(&log->bytes, log->bytes.at);
        struct jitagent_log_record head;
        cursor_copy(&body, &head, sizeof head);
        if (!body.failed && (head.size < sizeof head || head.size % 8 || head.fixed_size % 8 ||
                             head.size > JITAGENT_LOG_MAX_RECORD))
            return stop_at_damage(log, "damaged record");
        body = cursor_slice(&body, 0, head.size);
        if (body.failed)
            return stop_at_damage(log, "the log is cut in the record");
        if (jitagent_log_checksum(body.data, body.size) != head.checksum)
            return stop_at_damage(log, "damaged record");
        body.at = sizeof head;
        *record = (struct code_record){.type = head.type, .time = head.time, .tid = head.tid};
        /* A later writer may add types, which an older reader can do without. */
        bool is_known = head.type >= JITAGENT_LOG_MODULE_LOAD &&
                        head.type < JITAGENT_LOG_TYPE_COUNT &&
                        (head.type != JITAGENT_LOG_EVENT || log->wants_events);
        if (is_known && (!parse_body(record, &body, head.fixed_size) || body.failed))
            return stop_at_damage(log, "malformed record");
        log->bytes.at += head.size;
        if (is_known)
            return true;
    }
    return false;
}
