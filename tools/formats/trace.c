#include "tools/formats/trace.h"

#include "common/text.h"
#include "tools/base/files.h"
#include "tools/base/memory.h"
#include "tools/base/scan.h"

#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>

static FILE *open_in_trace(const char *trace, const char *name, const char *mode)
{
    char *path = path_join(trace, name);
    struct stat status;
    FILE *file = stat(path, &status) != 0 || S_ISREG(status.st_mode) ? fopen(path, mode) : NULL;
    free(path);
    return file;
}

void trace_each_line(const char *trace, const char *name, const char *key,
                     manifest_handler *handler, void *context)
{
    FILE *file = open_in_trace(trace, name, "re");
    if (!file)
        return;
    /* A profiled program chooses some values, and no part of a long one may pass for a fact. */
    char *buffer = NULL;
    for (size_t capacity = 0; getline(&buffer, &capacity, file) > 0;) {
        char *line = skip_byte_order_mark(buffer);
        line[strcspn(line, "\r\n")] = '\0';
        if (starts_with(line, key) && line[strlen(key)] == ' ')
            handler(context, line + strlen(key) + 1);
    }
    free(buffer);
    fclose(file);
}

void trace_each_entry(const char *trace, const char *key, manifest_handler *handler, void *context)
{
    trace_each_line(trace, TRACE_MANIFEST, key, handler, context);
}

static void keep_first(void *context, const char *value)
{
    char **first = context;
    if (!*first)
        *first = copy_string(value);
}

char *trace_entry(const char *trace, const char *key)
{
    char *value = NULL;
    trace_each_entry(trace, key, keep_first, &value);
    return value;
}

void trace_add_entry(const char *trace, const char *key, const char *value)
{
    FILE *manifest = open_in_trace(trace, TRACE_MANIFEST, "ae");
    if (!manifest)
        return;
    fprintf(manifest, "%s %.*s\n", key, (int)strcspn(value, "\r\n"), value);
    fclose(manifest);
}

void trace_print_entry(const char *trace, const char *key, const char *format, ...)
{
    char value[PATH_MAX + 256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    trace_add_entry(trace, key, value);
}

uint64_t trace_number(const char *trace, const char *key)
{
    char *value = trace_entry(trace, key);
    uint64_t number = value ? strtoull(value, NULL, 10) : 0;
    free(value);
    return number;
}

bool trace_is_one(const char *path)
{
    char *version = trace_entry(path, MANIFEST_VERSION);
    bool found = version != NULL;
    free(version);
    return found;
}

bool trace_check_version(const char *trace, struct error *error)
{
    char *version = trace_entry(trace, MANIFEST_VERSION);
    bool known = !version || strtol(version, NULL, 10) <= strtol(TRACE_VERSION, NULL, 10) ||
                 error_set(error, "%s: trace version %s needs a newer jitagent", trace, version);
    free(version);
    return known;
}
