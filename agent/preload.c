/* What LD_PRELOAD=libjitagent.so does: turn on each plugin in the way that its row asks for.
 * This runs in every process that inherits the variable, so it makes no file and no thread. */
#include "agent/host/high_descriptor.h"
#include "agent/host/libc.h"
#include "agent/host/symbol_probe.h"
#include "agent/host/warning.h"
#include "common/basics.h"
#include "common/runtimes.h"
#include "common/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

/* Set by the constructor. Later the loader's lock guards them. */
static char own_path[PATH_MAX];
static bool is_preloaded;
static bool is_awaited[MOST_RUNTIMES];

/* The environment is edited by hand, in memory of our own: shells replace getenv and setenv with
 * functions that do not work this early, and the host's malloc may not be ready either. */
static char **find_variable(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return entry;
    }
    return NULL;
}

static const char *value_of(const char *name)
{
    char **entry = find_variable(name);
    return entry ? *entry + strlen(name) + 1 : NULL;
}

static void set_variable(const char *name, const char *const parts[], size_t part_count)
{
    size_t count = 0;
    while (environ[count])
        count++;
    size_t table_size = (count + 2) * sizeof *environ;
    size_t text_size = strlen(name) + 4;
    for (size_t i = 0; i < part_count; i++)
        text_size += strlen(parts[i]);
    char **table = mmap(NULL, table_size + text_size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (table == MAP_FAILED)
        return;
    struct text text = text_over((char *)table + table_size, text_size);
    text_add(&text, name);
    text_add_char(&text, '=');
    for (size_t i = 0; i < part_count; i++)
        text_add(&text, parts[i]);
    char **old = find_variable(name);
    memcpy(table, environ, count * sizeof *environ);
    table[old ? (size_t)(old - environ) : count] = text.data;
    environ = table;
}

static void apply_setting(const struct launch_setting *setting, const char *library)
{
    const char *old = value_of(setting->variable);
    if (old ? setting->unless_set : setting->only_if_set)
        return;
    if (!setting->list_suffix) {
        if (!old || strcmp(old, setting->value) != 0)
            set_variable(setting->variable, &setting->value, 1);
        return;
    }
    if (!old)
        old = "";
    if (strstr(old, library))
        return;
    bool ends_open = *old && old[strlen(old) - 1] != setting->list_separator;
    char separator[2] = {0};
    if (ends_open)
        separator[0] = setting->list_separator;
    const char *parts[] = {old, separator, library, setting->list_suffix};
    set_variable(setting->variable, parts, COUNT_OF(parts));
}

static void load_plugin(const struct runtime *runtime, const char *library)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    void (*entry)(void) = handle ? (void (*)(void))dlsym(handle, PLUGIN_PRELOAD_ENTRY) : NULL;
    if (entry)
        entry();
    else
        warning("cannot load the %s plugin: %s", runtime->title, dlerror());
}

static bool is_wanted(const struct runtime *runtime)
{
    const char *value = runtime->opt_in.variable ? value_of(runtime->opt_in.variable) : "1";
    return value && strcmp(value, "1") == 0;
}

static void find_plugin(const struct runtime *runtime, char library[PATH_MAX])
{
    struct text path = text_over(library, PATH_MAX);
    text_add_bytes(&path, own_path, (size_t)(base_name(own_path) - own_path));
    text_add(&path, runtime->library);
}

static void turn_on_plugins(void)
{
    Dl_info self;
    if (!dladdr(runtimes, &self) || !realpath(self.dli_fname, own_path))
        return;
    make_room_for_high_descriptors();
    for (const struct runtime *runtime = runtimes; runtime < runtimes + runtime_count; runtime++) {
        if (!is_wanted(runtime))
            continue;
        char library[PATH_MAX];
        find_plugin(runtime, library);
        for (size_t i = 0; i < COUNT_OF(runtime->settings) && runtime->settings[i].variable; i++)
            apply_setting(&runtime->settings[i], library);
        if (runtime->probe_symbol && symbol_may_exist(runtime->probe_symbol) &&
            dlsym(RTLD_DEFAULT, runtime->probe_symbol))
            load_plugin(runtime, library);
        else
            is_awaited[runtime - runtimes] = runtime->is_followed_into_dlopen;
    }
    dlerror(); /* a failed probe must not show in the host's next dlerror */
    is_preloaded = true;
}

/* The plugin finds the runtime's functions only in the global scope. */
__attribute__((noinline)) static void turn_on_late(const struct runtime *runtime,
                                                   const void *inside)
{
    Dl_info file;
    void *handle = dladdr(inside, &file) ? dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (handle && dlsym(handle, runtime->probe_symbol) &&
        dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL)) {
        char library[PATH_MAX];
        is_awaited[runtime - runtimes] = false;
        find_plugin(runtime, library);
        load_plugin(runtime, library);
    }
    if (handle)
        dlclose(handle);
    dlerror();
}

/* With glibc, each library calls this hook of gprof's, if there is one, before its constructors.
 * That shows us a runtime that comes by dlopen, under any name and as any library's dependency. A
 * dlopen of our own would change whose search path counts. A sanitizer's library calls it too. */
EXPORTED void on_library_start(void) __asm__("__gmon_start__");
__attribute__((no_sanitize("address", "thread"))) void on_library_start(void)
{
    if (!is_preloaded)
        return;
    int saved_errno = errno;
    const void *inside = __builtin_return_address(0);
    for (size_t i = 0; i < runtime_count; i++) {
        if (is_awaited[i] && symbol_may_exist_in(inside, runtimes[i].probe_symbol))
            turn_on_late(&runtimes[i], inside);
    }
    errno = saved_errno;
}

__attribute__((constructor)) static void on_load(void)
{
    int saved_errno = errno;
    warning_init();
    /* Loaded as a plugin's dependency, we are in a running process whose environment is in use. */
    const char *preload = value_of("LD_PRELOAD");
    if (preload && strstr(preload, "libjitagent") && !getauxval(AT_SECURE) &&
        libc_can_load_libraries())
        turn_on_plugins();
    errno = saved_errno;
}
