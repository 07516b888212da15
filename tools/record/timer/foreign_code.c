#include "tools/record/timer/foreign_code.h"

#include "tools/target/running_process.h"

#include <fnmatch.h>

static const char *const libraries[] = {"*.so", "*.so.[0-9]*", "*.so* (deleted)"};

/* The C and C++ libraries, and what a runtime loads for text, ciphers, names and tracing. */
static const char *const system_files[] = {
    "ld-*",       "libc[.-]*",       "libm[.-]*",      "libdl[.-]*",
    "librt[.-]*", "libpthread[.-]*", "libgcc_s*",      "libstdc++*",
    "libicu*",    "libssl.*",        "libcrypto.*",    "libz.*",
    "libzstd.*",  "libnss_*",        "libresolv[.-]*", "libgssapi_krb5.*",
    "libkrb5*",   "libk5crypto.*",   "libcom_err.*",   "libkeyutils.*",
    "libnuma.*",  "liblttng-ust*",   "liburcu*",       "libjitagent*",
};

struct search {
    const struct runtime *runtime;
    char *foreign;
};

static bool is_among(const char *name, const char *const patterns[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (patterns[i] && fnmatch(patterns[i], name, 0) == 0)
            return true;
    }
    return false;
}

static void look_at_mapping(void *context, const struct perf_mapping *mapping)
{
    struct search *search = context;
    const char *slash = strrchr(mapping->path, '/');
    const char *name = slash ? slash + 1 : mapping->path;
    if (!search->foreign && mapping->executable && is_among(name, libraries, COUNT_OF(libraries)) &&
        !is_among(name, system_files, COUNT_OF(system_files)) &&
        !is_among(name, search->runtime->native_files, COUNT_OF(search->runtime->native_files)))
        search->foreign = copy_string(name);
}

bool check_foreign_code(pid_t pid, const struct runtime *runtime, struct error *error)
{
    struct search search = {.runtime = runtime};
    process_each_mapping(pid, look_at_mapping, &search);
    if (!search.foreign)
        return true;
    error_set(error,
              "process %d has loaded %s, and a sample would overrun a native coroutine with less "
              "than 4 KB of stack to spare; if it has none, add '--sampler timer', or else start "
              "it under 'jitagent record -- COMMAND'",
              pid, search.foreign);
    free(search.foreign);
    return false;
}
