/* The way in for the preloaded agent. With its perf support on, CPython enters each function
 * through a trampoline of that function's own, and writes a perf map of them.
 *
 * The support is turned on as by `-X perf`. PYTHONPERFSUPPORT would be ignored under -I and -E,
 * and would make any child without the agent leave a map in /tmp. */
#include "agent/include/jitagent.h"
#include "common/basics.h"
#include "other-plugins/python/map_stream.h"
#include "other-plugins/python/recursion.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

EXPORTED void jitagent_plugin_preload(void);

enum {
    FIRST_MINOR_VERSION = 12,
    LAST_PATCH_WITH_LOW_LIMIT = 2, /* of 3.12, on native recursion */
};

static void stay_off(const char *version, const char *reason)
{
    char message[256];
    snprintf(message, sizeof message, "staying off: Python %.*s %s", (int)strcspn(version, " "),
             version, reason);
    jitagent_warn(message);
}

/* Both of the functions that this calls may be called before the interpreter is initialised. */
void jitagent_plugin_preload(void)
{
    const char *(*get_version)(void) = (const char *(*)(void))dlsym(RTLD_DEFAULT, "Py_GetVersion");
    void (*add_option)(const wchar_t *) =
        (void (*)(const wchar_t *))dlsym(RTLD_DEFAULT, "PySys_AddXOption");
    const void *writer = dlsym(RTLD_DEFAULT, "PyUnstable_WritePerfMapEntry");
    const char *version = get_version();
    char *rest;
    unsigned long major = strtoul(version, &rest, 10);
    unsigned long minor = *rest == '.' ? strtoul(rest + 1, &rest, 10) : 0;
    unsigned long patch = *rest == '.' ? strtoul(rest + 1, NULL, 10) : 0;
    bool has_low_limit = minor == FIRST_MINOR_VERSION && patch <= LAST_PATCH_WITH_LOW_LIMIT;
    if (major < 3 || (major == 3 && minor < FIRST_MINOR_VERSION)) {
        stay_off(version, "cannot name its functions in native stacks; CPython 3.12 and later can");
    } else if (major > 3 || !add_option || !writer || !recursion_guard_prepare(has_low_limit) ||
               !map_stream_divert(writer)) {
        stay_off(version, "is not known; 'python -X perf' may name its functions instead");
    } else {
        jitagent_start("python", NULL);
        add_option(L"perf");
    }
}
