/* The data of a page: a line of JSON and then columns of LEB128 numbers, deflated and in base64,
 * so that no name can end up as markup. tools/report/html/viewer/pack.js reads it. A page always
 * carries its own reader, so the layout may change freely. */
#ifndef TOOLS_REPORT_HTML_PACK_H
#define TOOLS_REPORT_HTML_PACK_H

#include "tools/base/error.h"
#include "tools/base/json.h"
#include "tools/base/strings.h"
#include "tools/base/tree.h"

struct pack_column {
    char *name;
    VECTOR(uint8_t) bytes;
    size_t count;
    bool is_wide; /* some value needs more than 32 bits */
};

struct pack {
    struct json head; /* an object that is open for members */
    char *head_text;
    size_t head_size;
    struct strings strings;
    VECTOR(struct pack_column) columns;
};

/* Some of the columns, which grow a row at a time. */
struct pack_table {
    struct pack *pack;
    size_t first, width;
};

/* The pack must not move afterwards. */
void pack_init(struct pack *pack);
void pack_free(struct pack *pack);

/* The number of the text, with what is not printable spelt as on a terminal. */
uint32_t pack_string(struct pack *pack, const char *text);

/* Writes a JSON string into the head, spelt likewise. */
void pack_write_text(struct pack *pack, const char *key, const char *text);

/* The same for each line of the text, as an array. */
void pack_write_lines(struct pack *pack, const char *key, const char *text);

/* `columns` are names with spaces between them; each becomes "TABLE.NAME". */
struct pack_table pack_add_table(struct pack *pack, const char *table, const char *columns);

/* Columns without a value get 0. */
void pack_add_values(struct pack_table table, const uint64_t *values, size_t count);
#define pack_add_row(table, ...)                                                                   \
    pack_add_values(table, (const uint64_t[]){__VA_ARGS__},                                        \
                    COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

/* Adds the table "node" in preorder, and returns each node's number there, to be freed. */
uint32_t *pack_add_tree(struct pack *pack, const struct tree *tree);

/* Writes an element with that id. False after an error. */
bool pack_write(struct pack *pack, FILE *stream, const char *id, struct error *error);

#endif
