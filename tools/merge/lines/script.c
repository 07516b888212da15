#include "tools/merge/lines/script.h"

#include "common/text.h"
#include "tools/base/mapped_file.h"

#include <ctype.h>
#include <errno.h>

enum {
    FARTHEST_NAME = 6 /* segments before the parameters */
};

static void index_text(struct script *script, struct cursor text)
{
    vector_push(&script->starts, 0);
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if ((byte & 0xc0) != 0x80)
            vector_push(&script->units, (char)byte);
        if (byte >= 0xf0)
            vector_push(&script->units, (char)byte);
        if (byte == '\n')
            vector_push(&script->starts, script->units.count);
    }
    vector_push(&script->units, '\0');
}

static bool read_map(struct script *script, struct rooted_path path, char *url, struct error *error)
{
    struct cursor embedded = source_map_in_url(url);
    if (!embedded.failed)
        return source_map_read(&script->map, embedded, path.inside, error);
    url[strcspn(url, "?#")] = '\0';
    char *place = source_map_resolve(path.inside, url);
    struct mapped_file file;
    bool is_read = false;
    if (*place == '/' && mapped_file_open_in(&file, (struct rooted_path){path.root, place})) {
        script->written = LARGER(script->written, nanoseconds_of(file.status.st_mtim));
        is_read = source_map_read(&script->map, mapped_file_cursor(&file), place, error);
        mapped_file_close(&file);
    } else if (*place == '/' && errno != ENOENT) { /* many packages are shipped without theirs */
        error_set(error, "%s", strerror(errno));
    }
    free(place);
    return is_read;
}

struct script *script_open(struct rooted_path path, const struct warnings *warnings)
{
    struct mapped_file file;
    if (!mapped_file_open_in(&file, path))
        return NULL;
    char *url = source_map_url(mapped_file_cursor(&file));
    struct script *script = allocate(1, sizeof *script);
    script->written = nanoseconds_of(file.status.st_mtim);
    struct error error = {0};
    if (url && read_map(script, path, url, &error)) {
        index_text(script, mapped_file_cursor(&file));
    } else {
        if (*error.message)
            warn_to(warnings, "the source map of %s is not used: %s", path.inside, error.message);
        script_close(script);
        script = NULL;
    }
    free(url);
    mapped_file_close(&file);
    return script;
}

void script_close(struct script *script)
{
    if (!script)
        return;
    source_map_free(&script->map);
    vector_free(&script->units);
    vector_free(&script->starts);
    free(script);
}

static const struct source_segment *last_up_to(const struct script *script, uint32_t line,
                                               uint32_t column)
{
    size_t count = vector_count_at_most(&script->map.segments, word_of_pair(line, column));
    const struct source_segment *last = count ? &script->map.segments.items[count - 1] : NULL;
    return last && last->place >> 32 == line ? last : NULL;
}

static const struct source_segment *before_in_line(const struct script *script,
                                                   const struct source_segment *segment)
{
    bool is_first = segment == script->map.segments.items;
    return !is_first && segment[-1].place >> 32 == segment->place >> 32 ? segment - 1 : NULL;
}

const struct source_segment *script_line(const struct script *script, uint32_t line)
{
    const struct source_segment *found = NULL;
    for (const struct source_segment *at = last_up_to(script, line, UINT32_MAX); at;
         at = before_in_line(script, at)) {
        if (found && at->source && (at->source != found->source || at->line != found->line))
            return NULL;
        found = at->source ? at : found;
    }
    return found;
}

const struct source_segment *script_place(const struct script *script, uint32_t line,
                                          uint32_t column)
{
    const struct source_segment *segment = last_up_to(script, line, column);
    return segment && segment->source ? segment : NULL;
}

/* Whether there is only what stands between a function's name and its parameters. */
static bool leads_to_parameters(const char *text, const char *end)
{
    if (text < end && isalnum((unsigned char)*text))
        return false;
    while (text < end) {
        size_t length = starts_with(text, "function") ? strlen("function")
                        : starts_with(text, "async")  ? strlen("async")
                                                      : strspn(text, " \t=:*");
        if (!length)
            return false;
        text += length;
    }
    return true;
}

const char *script_function_name(const struct script *script, uint32_t line, uint32_t column,
                                 const char *name)
{
    if (line >= script->starts.count || script->starts.items[line] + column >= script->units.count)
        return NULL;
    const char *text = script->units.items + script->starts.items[line];
    const struct source_segment *segment = last_up_to(script, line, column);
    for (int tried = 0; segment && *name && tried < FARTHEST_NAME; tried++) {
        const char *start = text + (uint32_t)segment->place;
        if (segment->name && start + strlen(name) <= text + column && starts_with(start, name) &&
            leads_to_parameters(start + strlen(name), text + column))
            return strings_at(&script->map.strings, segment->name);
        segment = before_in_line(script, segment);
    }
    return NULL;
}
