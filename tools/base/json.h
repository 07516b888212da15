/* Writes JSON as a stream. Names come from the profiled program, so a string may hold anything. */
#ifndef TOOLS_BASE_JSON_H
#define TOOLS_BASE_JSON_H

#include "common/basics.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Writes `text` in quotes, as valid UTF-8 on one line. Control characters and direction marks are
 * escaped and so keep their value; a byte that is not UTF-8 becomes the four characters \xNN, as
 * in every other output. "</" and "<!" are escaped too, so the result may stand in HTML. */
void json_write_string(FILE *stream, const char *text);

struct json {
    FILE *stream;
    bool is_spaced; /* with a blank after each comma and colon */
    bool needs_comma;
    unsigned depth;     /* at most 64 */
    uint64_t is_object; /* a bit for each level that is open, the innermost lowest */
};

/* Each writes one value. `key` is its name in an object, and NULL anywhere else. */
void json_string(struct json *json, const char *key, const char *text);
void json_unsigned(struct json *json, const char *key, uint64_t number);
void json_boolean(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
void json_number(struct json *json, const char *key, const char *format, ...) PRINTF_LIKE(3);

/* For a value that the caller writes itself, to the stream that is returned. */
FILE *json_value(struct json *json, const char *key);

/* `json_end` closes the innermost of these, and ends the line after the outermost. */
void json_object(struct json *json, const char *key);
void json_array(struct json *json, const char *key);
void json_end(struct json *json);

/* An array of `count` values, of which `statement` writes number `i`. */
#define JSON_ARRAY_OF(json, key, count, statement)                                                 \
    do {                                                                                           \
        json_array(json, key);                                                                     \
        for (size_t i = 0; i < (count); i++)                                                       \
            (statement);                                                                           \
        json_end(json);                                                                            \
    } while (0)

#endif
