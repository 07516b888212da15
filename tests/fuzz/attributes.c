#include "tests/fuzz/fuzz.h"
#include "tools/push/credentials.h"

static char *read_and_write(const char *list)
{
    struct attributes attributes = {0};
    attributes_parse(&attributes, list);
    char *text = attributes_text(&attributes);
    attributes_free(&attributes);
    return text;
}

/* As attributes, which must survive a trace, and as headers, which must stay one line each. */
static void fuzz(struct cursor input)
{
    char *list = format_string("%.*s", (int)input.size, input.size ? (const char *)input.data : "");
    char *once = read_and_write(list);
    char *twice = read_and_write(once);
    if (strcmp(once, twice) != 0 || strpbrk(once, "\r\n"))
        abort();
    struct credentials credentials = {0};
    credentials_add_headers(&credentials, list);
    vector_each (header, &credentials.headers.all) {
        if (strpbrk(header->key, "\r\n: ") || strpbrk(header->value, "\r\n"))
            abort();
    }
    credentials_free(&credentials);
    free(twice);
    free(once);
    free(list);
}
