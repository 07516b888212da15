#include "tools/report/html/pack.h"

#include "tools/base/escape.h"

#include <zlib.h>

void pack_init(struct pack *pack)
{
    *pack = (struct pack){0};
    pack->head.stream = open_memstream(&pack->head_text, &pack->head_size);
    if (!pack->head.stream)
        out_of_memory();
    json_object(&pack->head, NULL);
    json_object(&pack->head, "head");
}

void pack_free(struct pack *pack)
{
    fclose(pack->head.stream);
    free(pack->head_text);
    strings_free(&pack->strings);
    vector_each (column, &pack->columns) {
        free(column->name);
        vector_free(&column->bytes);
    }
    vector_free(&pack->columns);
}

uint32_t pack_string(struct pack *pack, const char *text)
{
    char *safe = escape_for_terminal(text);
    uint32_t number = strings_intern(&pack->strings, safe);
    free(safe);
    return number;
}

void pack_write_text(struct pack *pack, const char *key, const char *text)
{
    char *safe = escape_for_terminal(text);
    json_string(&pack->head, key, safe);
    free(safe);
}

void pack_write_lines(struct pack *pack, const char *key, const char *text)
{
    char *copy = copy_string(text);
    json_array(&pack->head, key);
    for (char *rest = copy, *line; (line = strtok_r(rest, "\n", &rest));)
        pack_write_text(pack, NULL, line);
    json_end(&pack->head);
    free(copy);
}

struct pack_table pack_add_table(struct pack *pack, const char *table, const char *columns)
{
    struct pack_table added = {pack, pack->columns.count, 0};
    for (int length; (length = (int)strcspn(columns, " ")); added.width++) {
        char *name = format_string("%s.%.*s", table, length, columns);
        vector_push(&pack->columns, (struct pack_column){.name = name});
        columns += length + (columns[length] == ' ');
    }
    return added;
}

void pack_add_values(struct pack_table table, const uint64_t *values, size_t count)
{
    for (size_t i = 0; i < table.width; i++) {
        struct pack_column *column = &table.pack->columns.items[table.first + i];
        uint64_t value = i < count ? values[i] : 0;
        column->is_wide |= value > UINT32_MAX;
        for (; value > 127; value >>= 7)
            vector_push(&column->bytes, (uint8_t)(value | 128));
        vector_push(&column->bytes, (uint8_t)value);
        column->count++;
    }
}

static uint32_t *number_in_preorder(const struct tree *tree)
{
    const struct tree_node *nodes = tree->nodes.items;
    size_t count = tree->nodes.count;
    uint32_t *numbers = allocate(count, sizeof *numbers);
    /* First how many nodes lie below each; once it has a number, its next child's. */
    uint32_t *next = allocate(count, sizeof *next);
    for (size_t node = count; node-- > 1;)
        next[nodes[node].parent] += next[node] + 1;
    next[0] = 1;
    for (size_t node = 1; node < count; node++) {
        numbers[node] = next[nodes[node].parent];
        next[nodes[node].parent] += next[node] + 1;
        next[node] = numbers[node] + 1;
    }
    free(next);
    return numbers;
}

uint32_t *pack_add_tree(struct pack *pack, const struct tree *tree)
{
    const struct tree_node *nodes = tree->nodes.items;
    uint32_t *numbers = number_in_preorder(tree);
    uint32_t *order = allocate(tree->nodes.count, sizeof *order);
    for (uint32_t node = 0; node < tree->nodes.count; node++)
        order[numbers[node]] = node;
    /* A node's parent is found by rising from the node before it. */
    struct pack_table table = pack_add_table(pack, "node", "rise frame");
    pack_add_row(table, 0, 0);
    for (size_t i = 1; i < tree->nodes.count; i++) {
        uint32_t rise = 0;
        for (uint32_t above = order[i - 1]; above != nodes[order[i]].parent; rise++)
            above = nodes[above].parent;
        pack_add_row(table, rise, nodes[order[i]].label);
    }
    free(order);
    return numbers;
}

static void write_base64(FILE *stream, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        size_t count = SMALLER(size - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(i <= count ? digits[group >> (18 - 6 * i) & 63] : '=', stream);
    }
}

static void finish_head(struct pack *pack)
{
    struct json *head = &pack->head;
    json_string(head, "version", JITAGENT_VERSION);
    json_end(head);
    JSON_ARRAY_OF(head, "strings", strings_count(&pack->strings),
                  json_string(head, NULL, strings_at(&pack->strings, (uint32_t)i)));
    json_object(head, "columns");
    size_t offset = 0;
    vector_each (column, &pack->columns) {
        json_object(head, column->name);
        json_unsigned(head, "offset", offset);
        json_unsigned(head, "size", column->bytes.count);
        json_unsigned(head, "count", column->count);
        json_unsigned(head, "wide", column->is_wide);
        json_end(head);
        offset += column->bytes.count;
    }
    json_end(head);
    json_end(head);
}

bool pack_write(struct pack *pack, FILE *stream, const char *id, struct error *error)
{
    finish_head(pack);
    vector_each (column, &pack->columns) {
        if (column->count)
            fwrite(column->bytes.items, 1, column->bytes.count, pack->head.stream);
    }
    if (fflush(pack->head.stream) != 0 || ferror(pack->head.stream))
        return error_set(error, "out of memory");
    uLongf size = compressBound(pack->head_size);
    uint8_t *deflated = allocate_raw(size);
    bool is_whole = compress(deflated, &size, (uint8_t *)pack->head_text, pack->head_size) == Z_OK;
    if (is_whole) {
        fprintf(stream, "<script id=\"%s\" type=\"application/octet-stream\">", id);
        write_base64(stream, deflated, size);
        fputs("</script>\n", stream);
    }
    free(deflated);
    return is_whole || error_set(error, "out of memory");
}
