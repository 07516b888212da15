#include "tools/cli/export_arguments.h"

#include "tools/report/report.h"

#include <ctype.h>

/* What Prometheus and OpenTelemetry, and so the stores, take for a name. */
static bool is_key(const char *key)
{
    for (const char *at = key; *at; at++) {
        if (!isalnum((unsigned char)*at) && *at != '_' && *at != '.')
            return false;
    }
    return isalpha((unsigned char)*key) || *key == '_';
}

void check_label_list(const struct command *command, const char *labels)
{
    if (!labels)
        return;
    struct strings keys = {0};
    char *copy = copy_string(labels);
    for (char *rest = copy; rest;) {
        char *value = strsep(&rest, ",");
        const char *key = strsep(&value, "=");
        if (!value || !*value)
            usage_error(command, "the label '%s' has no value; write KEY=VALUE, without commas",
                        key);
        if (!is_key(key))
            usage_error(command,
                        "'%s' cannot be a label's key; use letters, digits, '_' and '.', and start "
                        "with a letter",
                        key);
        if (strings_find(&keys, key))
            usage_error(command, "the label '%s' is given twice", key);
        strings_intern(&keys, key);
    }
    free(copy);
    strings_free(&keys);
}

void check_labels(const struct command *command, const char *labels, size_t format)
{
    if (labels && strcmp(report_formats()[format], "pprof") != 0)
        usage_error(command, "only pprof has labels; add --format pprof");
    check_label_list(command, labels);
}
