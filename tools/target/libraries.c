#include "tools/target/libraries.h"

#include "common/text.h"
#include "tools/base/files.h"

#include <errno.h>

char *find_library(const char *name, struct error *error)
{
    char *program = realpath("/proc/self/exe", NULL);
    char *directory = path_directory(program ? program : ".");
    char *expected = format_string("%s/../lib/%s", directory, name);
    char *library = realpath(expected, NULL);
    if (!library)
        error_set(error, "cannot find %s: %s; build or install jitagent again", expected,
                  strerror(errno));
    free(expected);
    free(directory);
    free(program);
    return library;
}

static char **find_entry(const struct variables *variables, const char *name)
{
    vector_each (entry, &variables->entries) {
        if (*entry && starts_with(*entry, name) && (*entry)[strlen(name)] == '=')
            return entry;
    }
    return NULL;
}

void variables_set(struct variables *variables, const char *name, const char *value)
{
    char *text = format_string("%s=%s", name, value);
    char **entry = find_entry(variables, name);
    if (entry) {
        free(*entry);
        *entry = text;
        return;
    }
    variables->entries.count -= variables->entries.count > 0;
    vector_push(&variables->entries, text);
    vector_push(&variables->entries, NULL);
}

static void extend_list(struct variables *variables, const char *name, const char *item,
                        bool at_front)
{
    char **entry = find_entry(variables, name);
    const char *old = entry ? *entry + strlen(name) + 1 : getenv(name);
    char *value = old && *old ? format_string("%s:%s", at_front ? item : old, at_front ? old : item)
                              : copy_string(item);
    variables_set(variables, name, value);
    free(value);
}

void variables_preload_file(struct variables *variables, const char *library)
{
    /* LD_PRELOAD has no way to quote a blank, but the search path needs none. */
    bool has_blank = strchr(library, ' ');
    if (has_blank) {
        char *directory = path_directory(library);
        extend_list(variables, "LD_LIBRARY_PATH", directory, false);
        free(directory);
    }
    /* ASan exits if a library is loaded before its own. A later option, the user's, wins. */
    if (!find_entry(variables, "LD_PRELOAD"))
        extend_list(variables, "ASAN_OPTIONS", "verify_asan_link_order=0", true);
    extend_list(variables, "LD_PRELOAD", has_blank ? base_name(library) : library, false);
}

bool variables_preload(struct variables *variables, const char *name, struct error *error)
{
    char *library = find_library(name, error);
    if (!library)
        return false;
    variables_preload_file(variables, library);
    free(library);
    return true;
}

void variables_free(struct variables *variables)
{
    vector_each (entry, &variables->entries)
        free(*entry);
    vector_free(&variables->entries);
}
