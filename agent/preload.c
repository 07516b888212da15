/* What LD_PRELOAD=libjitagent.so does: turn on each plugin in the way that its row asks for.
 * This runs in every process that inherits the variable, so it makes no file and no thread. */
#include "agent/host/libc.h"
#include "agent/host/symbol_probe.h"
#include "agent/host/warning.h"
#include "common/runtimes.h"
#include "common/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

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
    if (!old && setting->only_if_set)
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

static void turn_on_plugins(void)
{
    Dl_info self;
    char own_path[PATH_MAX];
    if (!dladdr(runtimes, &self) || !realpath(self.dli_fname, own_path))
        return;
    for (const struct runtime *runtime = runtimes; runtime < runtimes + runtime_count; runtime++) {
        if (!is_wanted(runtime))
            continue;
        char library[PATH_MAX];
        struct text path = text_over(library, sizeof library);
        text_add_bytes(&path, own_path, (size_t)(base_name(own_path) - own_path));
        text_add(&path, runtime->library);
        for (size_t i = 0; i < COUNT_OF(runtime->settings) && runtime->settings[i].variable; i++)
            apply_setting(&runtime->settings[i], library);
        if (runtime->probe_symbol && symbol_may_exist(runtime->probe_symbol) &&
            dlsym(RTLD_DEFAULT, runtime->probe_symbol))
            load_plugin(runtime, library);
    }
    dlerror(); /* a failed probe must not show in the host's next dlerror */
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
