#include "tools/base/json.h"

#include "common/printable.h"
#include "common/text.h"

#include <stdarg.h>

static bool continues(unsigned char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Writes the character that cannot stand as it is, and returns its length. */
static size_t write_unprintable(FILE *stream, const unsigned char *bytes)
{
    if (bytes[0] == '\n' || bytes[0] == '\t') {
        fputs(bytes[0] == '\n' ? "\\n" : "\\t", stream);
    } else if (bytes[0] < 0x80) {
        fprintf(stream, "\\u%04x", bytes[0]);
    } else if (bytes[0] == 0xc2 && continues(bytes[1])) {
        fprintf(stream, "\\u%04x", bytes[1]);
        return 2;
    } else if (bytes[0] == 0xe2 && continues(bytes[1]) && continues(bytes[2])) {
        fprintf(stream, "\\u%04x", 0x2000U | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU));
        return 3;
    } else {
        fprintf(stream, "\\\\x%02x", bytes[0]);
    }
    return 1;
}

static size_t plain_length(const char *text)
{
    bool starts_markup = text[0] == '<' && (text[1] == '/' || text[1] == '!');
    return starts_markup || *text == '"' || *text == '\\' ? 0 : printable_length(text);
}

void json_write_string(FILE *stream, const char *text)
{
    fputc('"', stream);
    while (*text) {
        size_t plain = 0;
        for (size_t length; (length = plain_length(text + plain));)
            plain += length;
        fwrite(text, 1, plain, stream);
        text += plain;
        if (*text == '"' || *text == '\\')
            fprintf(stream, "\\%c", *text++);
        else if (*text)
            text += write_unprintable(stream, (const unsigned char *)text);
    }
    fputc('"', stream);
}

static void punctuate(const struct json *json, char mark)
{
    putc_unlocked(mark, json->stream);
    if (json->is_spaced)
        putc_unlocked(' ', json->stream);
}

FILE *json_value(struct json *json, const char *key)
{
    if (json->needs_comma)
        punctuate(json, ',');
    if (key) {
        json_write_string(json->stream, key);
        punctuate(json, ':');
    }
    json->needs_comma = json->depth > 0;
    return json->stream;
}

void json_string(struct json *json, const char *key, const char *text)
{
    json_write_string(json_value(json, key), text);
}

/* A profile has millions of these, for which printf is too slow. */
void json_unsigned(struct json *json, const char *key, uint64_t number)
{
    char buffer[24];
    struct text digits = text_over(buffer, sizeof buffer);
    text_add_number(&digits, number, 10);
    FILE *stream = json_value(json, key);
    for (size_t i = 0; i < digits.length; i++)
        putc_unlocked(buffer[i], stream);
}

void json_boolean(struct json *json, const char *key, bool value)
{
    fputs(value ? "true" : "false", json_value(json, key));
}

void json_null(struct json *json, const char *key)
{
    fputs("null", json_value(json, key));
}

void json_number(struct json *json, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(json_value(json, key), format, arguments);
    va_end(arguments);
}

static void open_level(struct json *json, const char *key, bool is_object)
{
    fputc(is_object ? '{' : '[', json_value(json, key));
    json->is_object = json->is_object << 1 | is_object;
    json->depth++;
    json->needs_comma = false;
}

void json_object(struct json *json, const char *key)
{
    open_level(json, key, true);
}

void json_array(struct json *json, const char *key)
{
    open_level(json, key, false);
}

void json_end(struct json *json)
{
    fputc(json->is_object & 1 ? '}' : ']', json->stream);
    json->is_object >>= 1;
    json->needs_comma = --json->depth > 0;
    if (!json->depth)
        fputc('\n', json->stream);
}
