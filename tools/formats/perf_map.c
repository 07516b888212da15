#include "tools/formats/perf_map.h"

#include "tools/base/memory.h"
#include "tools/base/message.h"
#include "tools/base/scan.h"

enum {
    BAD_LINES_SHOWN = 3
};

/* Returns what is wrong with the line, or NULL. */
static const char *parse_line(const char *line, struct code_record *record)
{
    *record = (struct code_record){.type = JITAGENT_LOG_CODE_LOAD, .tier = ""};
    struct jitagent_log_code *code = &record->code;
    if (!scan_hexadecimal(&line, &code->address) || !scan_blanks(&line) ||
        !scan_hexadecimal(&line, &code->size) || (*line && !scan_blanks(&line)))
        return "it does not start with an address and a size in hexadecimal";
    if (code->size > UINT64_MAX - code->address)
        return "its range runs past the end of memory";
    if (!*line)
        return "it has no name";
    record->name = line;
    return strlen(line) > JITAGENT_MAX_NAME ? "its name is longer than 16384 bytes" : NULL;
}

bool perf_map_next(struct perf_map *map, struct code_record *record)
{
    if (map->at == 0 && is_wide_text(map->text, map->size)) {
        warn_to(map->warnings, "%s:1: it is UTF-16; save it as UTF-8", map->path);
        map->at = map->size;
    }
    while (map->at < map->size) {
        char *line = map->text + map->at;
        size_t left = map->size - map->at;
        char *end = memchr(line, '\n', left);
        char *old_mac_end = memchr(line, '\r', end ? (size_t)(end - line) : left);
        end = old_mac_end && old_mac_end + 1 != end ? old_mac_end : end;
        map->at += end ? (size_t)(end - line) + 1 : left;
        map->line++;
        if (end)
            *end = '\0';
        else
            line = map->last_line =
                format_string("%.*s", (int)SMALLER(left, 2 * JITAGENT_MAX_NAME), line);
        const char *content = trim_line(line, map->line == 1);
        scan_blanks(&content);
        if (!*content || *content == '#')
            continue;
        const char *problem = parse_line(content, record);
        if (!problem && !end)
            warn_to(map->warnings,
                    "%s:%zu: the last line has no line break, so its name may be cut", map->path,
                    map->line);
        if (!problem && record->code.size)
            return true;
        if (problem && ++map->bad_lines <= BAD_LINES_SHOWN)
            warn_to(map->warnings, "%s:%zu: leaving out this line%s: %s", map->path, map->line,
                    map->bad_lines == BAD_LINES_SHOWN ? " and any more like it" : "", problem);
    }
    return false;
}
