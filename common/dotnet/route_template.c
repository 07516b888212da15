#include "common/dotnet/route_template.h"

#include "common/basics.h"

#include <strings.h>

#define SEPARATOR "],["

enum {
    MOST_VALUES = 32
};

struct value {
    const char *key, *text;
    size_t key_length, length;
    bool is_placed; /* at `place` in the path */
    size_t place;
};

struct values {
    struct value items[MOST_VALUES];
    size_t count;
};

static bool read_values(struct values *values, const char *list)
{
    size_t length = strlen(list);
    values->count = 0;
    if (!length)
        return true;
    if (list[0] != '[' || list[length - 1] != ']')
        return false;
    for (const char *key = list + 1; key < list + length;) {
        const char *end = strstr(key, SEPARATOR);
        const char *comma = strstr(key, ", ");
        end = end ? end : list + length - 1;
        if (!comma || comma + 2 > end || values->count == MOST_VALUES)
            return false;
        values->items[values->count++] = (struct value){
            key, comma + 2, (size_t)(comma - key), (size_t)(end - comma - 2), false, 0};
        key = end + SMALLER(strlen(SEPARATOR), strlen(end));
    }
    return true;
}

static bool has_key(const struct value *value, const char *key)
{
    return value->key_length == strlen(key) && strncasecmp(value->key, key, strlen(key)) == 0;
}

static bool any_has_key(const struct values *values, const char *key)
{
    for (size_t i = 0; i < values->count; i++) {
        if (has_key(&values->items[i], key))
            return true;
    }
    return false;
}

/* These are the program's own names, and tell one endpoint from another. */
static bool names_an_action(const struct values *values, const struct value *value)
{
    if (has_key(value, "page"))
        return value->length && value->text[0] == '/';
    return (has_key(value, "controller") || has_key(value, "action") || has_key(value, "area")) &&
           any_has_key(values, "controller") && any_has_key(values, "action");
}

static bool is_free(const struct values *values, size_t place, size_t length)
{
    for (const struct value *each = values->items; each < values->items + values->count; each++) {
        if (each->is_placed && place < each->place + each->length && each->place < place + length)
            return false;
    }
    return true;
}

static void place_value(const struct values *values, struct value *value, const char *path,
                        enum route_search search, bool as_whole_segments)
{
    size_t length = strlen(path);
    for (size_t i = 0; i + value->length <= length && !value->is_placed; i++) {
        size_t place = search == ROUTE_FROM_THE_LEFT ? i : length - value->length - i;
        char next = path[place + value->length];
        bool is_whole = place && path[place - 1] == '/' && (!next || next == '/');
        value->is_placed = (is_whole || !as_whole_segments) &&
                           memcmp(path + place, value->text, value->length) == 0 &&
                           is_free(values, place, value->length);
        value->place = place;
    }
}

/* The longest go first, as a shorter one may be part of them. A value that is nowhere in the path
 * is a default. */
static void place_values(struct values *values, const char *path, enum route_search search,
                         bool as_whole_segments)
{
    bool was_tried[MOST_VALUES] = {0};
    for (size_t round = 0; round < values->count; round++) {
        size_t best = values->count;
        for (size_t i = 0; i < values->count; i++) {
            size_t each = search == ROUTE_FROM_THE_LEFT ? i : values->count - 1 - i;
            if (!was_tried[each] &&
                (best == values->count || values->items[each].length > values->items[best].length))
                best = each;
        }
        was_tried[best] = true;
        if (values->items[best].length && !names_an_action(values, &values->items[best]))
            place_value(values, &values->items[best], path, search, as_whole_segments);
    }
}

static const struct value *value_at(const struct values *values, size_t place)
{
    for (const struct value *each = values->items; each < values->items + values->count; each++) {
        if (each->is_placed && each->place == place)
            return each;
    }
    return NULL;
}

enum route_result route_template_add(struct text *route, const char *path, const char *list,
                                     enum route_search search)
{
    struct values values;
    size_t length = strlen(path);
    if (length > LONGEST_ROUTED_PATH || strstr(path, SEPARATOR) || !read_values(&values, list))
        return ROUTE_UNREADABLE;
    place_values(&values, path, search, true);
    place_values(&values, path, search, false);
    text_add(route, length ? "" : "/");
    for (size_t place = 0; place < length;) {
        const struct value *value = value_at(&values, place);
        if (value) {
            text_add_char(route, '{');
            text_add_bytes(route, value->key, value->key_length);
            text_add_char(route, '}');
        } else if (!place || place < length - 1 || path[place] != '/') {
            text_add_char(route, path[place]);
        }
        place += value ? value->length : 1;
    }
    return route->full ? ROUTE_UNREADABLE : values.count ? ROUTE_HAS_VALUES : ROUTE_IS_LITERAL;
}
