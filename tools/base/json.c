#include "tools/base/json.h"

#include "common/printable.h"

#include <stdbool.h>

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
