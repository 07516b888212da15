#include "tools/formats/source_map.h"

#include "common/text.h"

#include <ctype.h>
#include <json-c/json.h>
#include <limits.h>

#define URL_COMMENT "# sourceMappingURL="

enum field {
    COLUMN,
    SOURCE,
    SOURCE_LINE,
    SOURCE_COLUMN,
    NAME,
    FIELD_COUNT
};

struct numbers {
    VECTOR(uint32_t) strings;
};

static int base64_digit(char letter)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const char *found = memchr(digits, letter, sizeof digits - 1);
    return found ? (int)(found - digits) : -1;
}

char *source_map_url(struct cursor script)
{
    const char *text = (const char *)script.data;
    size_t end = script.size;
    while (end && isspace((unsigned char)text[end - 1]))
        end--;
    /* Only comments may follow it, so the search goes back over lines that are comments. */
    while (end) {
        const char *newline = memrchr(text, '\n', end);
        const char *line = newline ? newline + 1 : text;
        size_t length = (size_t)(text + end - line);
        const char *found = memmem(line, length, "//" URL_COMMENT, strlen("//" URL_COMMENT));
        if (found) {
            found += strlen("//" URL_COMMENT);
            char *url = format_string("%.*s", (int)SMALLER(text + end - found, INT_MAX), found);
            url[strcspn(url, " \t\r")] = '\0';
            if (!strpbrk(url, "\"'`"))
                return url;
            free(url);
        }
        if (length > 1 && memcmp(line, "//", 2) != 0)
            break;
        end = newline ? (size_t)(newline - text) : 0;
    }
    return NULL;
}

static size_t decode_percents(char *text)
{
    char *to = text;
    for (const char *from = text; *from; to++) {
        bool is_escape =
            *from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]);
        *to = (char)(is_escape ? strtol((char[]){from[1], from[2], '\0'}, NULL, 16) : *from);
        from += is_escape ? 3 : 1;
    }
    *to = '\0';
    return (size_t)(to - text);
}

struct cursor source_map_in_url(char *url)
{
    char *comma = starts_with(url, "data:") ? strchr(url, ',') : NULL;
    if (!comma)
        return (struct cursor){.failed = true};
    *comma = '\0';
    char *data = comma + 1;
    if (!ends_with(url, ";base64"))
        return cursor_over(data, decode_percents(data));
    size_t size = 0;
    unsigned bits = 0;
    unsigned count = 0;
    for (const char *from = data; base64_digit(*from) >= 0; from++) {
        bits = bits << 6 | (unsigned)base64_digit(*from);
        count += 6;
        if (count >= CHAR_BIT)
            data[size++] = (char)(bits >> (count -= CHAR_BIT));
    }
    return cursor_over(data, size);
}

/* As for a URL, without a look at the files. */
static void remove_dots(char *path)
{
    char *to = path;
    for (const char *from = path; *from;) {
        size_t length = 1 + strcspn(from + 1, "/");
        if (length == 3 && starts_with(from, "/..")) {
            while (to > path && *--to != '/') {
            }
        } else if (length != 2 || !starts_with(from, "/.")) {
            to = (char *)memmove(to, from, length) + length;
        }
        from += length;
    }
    *to = '\0';
}

char *source_map_resolve(const char *base, const char *url)
{
    if (starts_with(url, "file:///"))
        url += strlen("file://");
    const char *slash = strrchr(base, '/');
    if (url[strcspn(url, ":/")] == ':' || !slash)
        return copy_string(url);
    int kept = *url == '/' ? 0 : (int)(slash + 1 - base);
    char *path = format_string("%.*s%s", kept, base, url);
    decode_percents(path + kept);
    remove_dots(path);
    return path;
}

static json_object *member(json_object *object, const char *key, json_type type)
{
    json_object *value = NULL;
    json_object_object_get_ex(object, key, &value);
    return json_object_is_type(value, type) ? value : NULL;
}

static size_t length_of(json_object *array)
{
    return array ? json_object_array_length(array) : 0;
}

/* With a `url`, the list is that of the sources. */
static struct numbers intern_list(struct source_map *map, json_object *part, const char *key,
                                  const char *url)
{
    struct numbers numbers = {0};
    json_object *list = member(part, key, json_type_array);
    const char *root = json_object_get_string(member(part, "sourceRoot", json_type_string));
    root = url && root ? root : "";
    for (size_t i = 0; i < length_of(list); i++) {
        const char *item = json_object_get_string(json_object_array_get_idx(list, i));
        const char *between = *root && !ends_with(root, "/") ? "/" : "";
        char *joined = format_string("%s%s%s", root, between, item ? item : "");
        char *text = url ? source_map_resolve(url, joined) : copy_string(joined);
        vector_push(&numbers.strings, item ? strings_intern(&map->strings, text) : 0);
        free(text);
        free(joined);
    }
    return numbers;
}

/* Five bits to a digit, lowest first; the lowest of all is the sign. */
static bool add_quantity(const char **text, int64_t *sum)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 32; shift += 5) {
        int digit = base64_digit(**text);
        if (digit < 0)
            return false;
        ++*text;
        value |= (uint64_t)(digit & 31) << shift;
        if (digit < 32) {
            *sum += value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
            return *sum >= 0 && *sum <= INT32_MAX;
        }
    }
    return false;
}

static bool add_segments(struct source_map *map, const char *text, uint64_t start,
                         const struct numbers *sources, const struct numbers *names)
{
    int64_t fields[FIELD_COUNT] = {[COLUMN] = (uint32_t)start};
    for (uint32_t line = (uint32_t)(start >> 32); *text;) {
        if (*text == ';' || *text == ',') {
            line += *text == ';';
            fields[COLUMN] *= *text++ == ',';
            continue;
        }
        size_t count = 0;
        for (; *text && *text != ';' && *text != ','; count++) {
            if (count == FIELD_COUNT || !add_quantity(&text, &fields[count]))
                return false;
        }
        if ((count > 1 && (count < NAME || (size_t)fields[SOURCE] >= sources->strings.count)) ||
            (count > NAME && (size_t)fields[NAME] >= names->strings.count))
            return false;
        struct source_segment segment = {
            word_of_pair(line, (uint32_t)fields[COLUMN]),
            count > 1 ? sources->strings.items[fields[SOURCE]] : 0, (uint32_t)fields[SOURCE_LINE],
            (uint32_t)fields[SOURCE_COLUMN], count > NAME ? names->strings.items[fields[NAME]] : 0};
        vector_push(&map->segments, segment);
    }
    return true;
}

static bool add_part(struct source_map *map, json_object *part, uint64_t start, const char *url)
{
    const char *text = json_object_get_string(member(part, "mappings", json_type_string));
    struct numbers sources = intern_list(map, part, "sources", url);
    struct numbers names = intern_list(map, part, "names", NULL);
    bool is_sound = text && add_segments(map, text, start, &sources, &names);
    vector_free(&sources.strings);
    vector_free(&names.strings);
    return is_sound;
}

static bool add_section(struct source_map *map, json_object *section, const char *url)
{
    json_object *offset = member(section, "offset", json_type_object);
    int32_t line = json_object_get_int(member(offset, "line", json_type_int));
    int32_t column = json_object_get_int(member(offset, "column", json_type_int));
    return offset && add_part(map, member(section, "map", json_type_object),
                              word_of_pair((uint32_t)line, (uint32_t)column), url);
}

bool source_map_read(struct source_map *map, struct cursor json, const char *url,
                     struct error *error)
{
    /* A byte order mark may come first, or the line that keeps browsers from running it. */
    const uint8_t *start = json.size ? memchr(json.data, '{', json.size) : NULL;
    json_tokener *tokener = json_tokener_new();
    if (!tokener)
        out_of_memory();
    int size = start ? (int)SMALLER(json.data + json.size - start, INT_MAX) : 0;
    json_object *whole = start ? json_tokener_parse_ex(tokener, (const char *)start, size) : NULL;
    json_tokener_free(tokener);
    if (!whole)
        return error_set(error, "it is not JSON");
    json_object *sections = member(whole, "sections", json_type_array);
    bool is_sound = sections || add_part(map, whole, 0, url);
    for (size_t i = 0; is_sound && i < length_of(sections); i++)
        is_sound = add_section(map, json_object_array_get_idx(sections, i), url);
    json_object_put(whole);
    vector_sort(&map->segments, compare_first_word);
    return is_sound || error_set(error, "its mappings are missing or damaged");
}

void source_map_free(struct source_map *map)
{
    strings_free(&map->strings);
    vector_free(&map->segments);
}
