#include "tools/formats/attributes.h"

#include "tools/base/scan.h"

#include <stdio.h>

static struct attribute *find(const struct attributes *attributes, const char *key)
{
    vector_each (attribute, &attributes->all) {
        if (strcmp(attribute->key, key) == 0)
            return attribute;
    }
    return NULL;
}

const char *attributes_get(const struct attributes *attributes, const char *key)
{
    const struct attribute *found = find(attributes, key);
    return found ? found->value : NULL;
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const struct attribute *)left)->key, ((const struct attribute *)right)->key);
}

void attributes_remove(struct attributes *attributes, const char *key)
{
    struct attribute *found = find(attributes, key);
    if (!found)
        return;
    free(found->key);
    free(found->value);
    size_t later = --attributes->all.count - (size_t)(found - attributes->all.items);
    memmove(found, found + 1, later * sizeof *found);
}

bool attributes_set(struct attributes *attributes, const char *key, const char *value)
{
    if (!value || !*value)
        return true;
    attributes_remove(attributes, key);
    if (attributes->all.count == MOST_ATTRIBUTES)
        return false;
    vector_push(&attributes->all, (struct attribute){copy_string(key), copy_string(value)});
    vector_sort(&attributes->all, compare_keys);
    return true;
}

void attributes_set_all(struct attributes *attributes, const struct attributes *more)
{
    vector_each (attribute, &more->all)
        attributes_set(attributes, attribute->key, attribute->value);
}

/* In place. A '%' that begins no escape, or that of a zero byte, stands for itself. */
static char *decode(char *text)
{
    text = trim_line(text + strspn(text, " \t\r\n"), false);
    char *end = text;
    for (const char *at = text; *at; at++) {
        bool is_escape =
            *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        long byte = is_escape ? strtol((char[]){at[1], at[2], 0}, NULL, 16) : 0;
        *end++ = (char)(byte ? byte : *at);
        at += byte ? 2 : 0;
    }
    *end = '\0';
    return text;
}

bool attributes_parse(struct attributes *attributes, const char *list)
{
    struct attributes found = {0};
    char *copy = copy_string(list ? list : "");
    bool is_valid = true;
    for (char *rest = copy; rest && is_valid;) {
        char *value = strsep(&rest, ",");
        const char *key = decode(strsep(&value, "="));
        is_valid = value ? *key && attributes_set(&found, key, decode(value)) : !*key;
    }
    if (is_valid)
        attributes_set_all(attributes, &found);
    attributes_free(&found);
    free(copy);
    return is_valid;
}

static void print_encoded(FILE *stream, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        fprintf(stream, *at <= ' ' || strchr("%,=\x7f", *at) ? "%%%02X" : "%c", *at);
}

char *attributes_text(const struct attributes *attributes)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        out_of_memory();
    vector_each (attribute, &attributes->all) {
        fputs(attribute == attributes->all.items ? "" : ",", stream);
        print_encoded(stream, attribute->key);
        fputc('=', stream);
        print_encoded(stream, attribute->value);
    }
    if (fclose(stream) != 0)
        out_of_memory();
    return text;
}

void attributes_free(struct attributes *attributes)
{
    vector_each (attribute, &attributes->all) {
        free(attribute->key);
        free(attribute->value);
    }
    vector_free(&attributes->all);
}
