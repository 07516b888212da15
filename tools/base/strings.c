#include "tools/base/strings.h"

static uint32_t find_hashed(const struct strings *strings, const char *string, uint32_t hash)
{
    uint32_t number;
    for (size_t probe = 0; (number = hash_index_next(&strings->index, hash, &probe));) {
        if (strcmp(strings_at(strings, number), string) == 0)
            break;
    }
    return number;
}

uint32_t strings_find(const struct strings *strings, const char *string)
{
    return find_hashed(strings, string, (uint32_t)hash_bytes(string, strlen(string)));
}

uint32_t strings_intern(struct strings *strings, const char *string)
{
    size_t length = strlen(string);
    uint32_t hash = (uint32_t)hash_bytes(string, length);
    uint32_t number = find_hashed(strings, string, hash);
    if (number || length == 0)
        return number;
    vector_push(&strings->offsets, strings->bytes.count);
    vector_append(&strings->bytes, string, length + 1);
    number = (uint32_t)strings->offsets.count;
    hash_index_add(&strings->index, hash, number);
    return number;
}

void strings_reindex(struct strings *strings)
{
    if (strings->bytes.count && strings->bytes.items[strings->bytes.count - 1] != '\0')
        vector_push(&strings->bytes, '\0');
    for (size_t at = 0; at < strings->bytes.count;) {
        const char *string = strings->bytes.items + at;
        size_t length = strlen(string);
        vector_push(&strings->offsets, at);
        if (length)
            hash_index_add(&strings->index, (uint32_t)hash_bytes(string, length),
                           (uint32_t)strings->offsets.count);
        at += length + 1;
    }
}

void strings_free(struct strings *strings)
{
    vector_free(&strings->bytes);
    vector_free(&strings->offsets);
    hash_index_free(&strings->index);
}
