/* The table of runtimes: all that the agent's core and the tools know about any of them. */
#ifndef COMMON_RUNTIMES_H
#define COMMON_RUNTIMES_H

#include <stdbool.h>
#include <stddef.h>

#define AGENT_LIBRARY "libjitagent.so"

/* A plugin that is found by `probe_symbol` exports this function: void (void). */
#define PLUGIN_PRELOAD_ENTRY "jitagent_plugin_preload"

/* What a recorder sends to a plugin that it has a running process load. */
#define PLUGIN_ATTACH_START "start:" /* either is followed by the agent's options */
#define PLUGIN_ATTACH_STOP "stop:"

/* A plugin whose code has no modules may log one for each package, named as "com.acme.*", with the
 * archive or directory that it came from; and one of this name for where the main class is. */
#define MAIN_PACKAGE "[main]"

/* A variable that makes a runtime load its plugin. With a `list_suffix` the variable is a list,
 * and the plugin's path followed by that suffix is added to it; otherwise it is set to `value`. */
struct launch_setting {
    const char *variable;
    const char *value;
    const char *list_suffix;
    char list_separator;
    int only_if_set; /* a variant that overrides the plain variable when the user has set it */
    int unless_set;  /* the user's own value stands */
};

/* How a running process is made to load its plugin: a row of tools/record/attach/methods.c. */
enum attach_way {
    ATTACH_NOT_POSSIBLE,
    ATTACH_BY_DIAGNOSTICS_SOCKET, /* .NET's diagnostics protocol */
    ATTACH_BY_HOTSPOT_SOCKET,     /* HotSpot's attach listener */
};

/* A plugin that slows its runtime is loaded only where `variable` is 1, as `record --FLAG` sets it.
 * Its runtime gives way to any other in the same process. */
struct opt_in {
    const char *flag;
    const char *variable;
    const char *help;
};

/* Where code lies that is not the program's own. The patterns are for fnmatch, with '|' between
 * them, and are tried in order on a file's path and name, on a script's path, and on the name of a
 * method that has neither. */
struct code_place {
    const char *patterns;
    bool is_library; /* otherwise it is the framework */
};

/* What a runtime does for a program that is in trouble. */
enum runtime_work {
    WORK_THROWING,
    WORK_CONTENDING, /* getting a lock that another thread holds */
    WORK_COUNT,
};

/* A program that runs the file that it is given, after which a service is then named. */
struct launcher {
    const char *program;     /* a pattern for fnmatch */
    const char *suffixes[3]; /* of that file */
    const char *flag;        /* that has to come before it, or NULL */
};

enum {
    MOST_RUNTIMES = 16
};

struct runtime {
    const char *title;   /* the runtime as users call it */
    const char *library; /* beside libjitagent.so */

    /* How a preloaded agent turns the plugin on: by loading it when the process has this symbol,
     * by setting variables, or both. */
    const char *probe_symbol;
    struct launch_setting settings[4];
    struct opt_in opt_in;
    /* The probe is also made in a library that is loaded later, which is then put into the global
     * scope. */
    bool is_followed_into_dlopen;
    bool has_source_maps; /* its functions are named after scripts, which may have them */
    bool attaches_timer;  /* the timer sampler's library can be loaded in `attach_way` too */
    enum attach_way attach_way;
    const char *native_files[4]; /* for that: all its own libraries, which make no small stacks */

    struct launcher launcher;

    /* For `doctor`. */
    const char *version_command; /* for the shell; it prints a line for each version on PATH */
    const char *oldest_version;
    const char *build_package; /* Debian's, without which the plugin is not built */

    /* What its plugin calls itself in jitagent_start, if an LTTng session may turn on its events.
     */
    const char *lttng_name;

    /* The enum jitagent_code_flags of its code where that is not known from a code log. */
    unsigned code_flags;
    unsigned event_groups; /* the set of those that its plugin logs */

    /* Patterns for fnmatch. The first of each list that matches a mapped file's name decides. */
    const char *runtime_files[5];  /* a process that maps one runs this runtime */
    const char *runtime_symbol;    /* and so does a program of any name that exports this */
    const char *symbol_server;     /* where its maker publishes the symbols of its files, or NULL */
    const char *support_files[3];  /* also count as time in the runtime */
    const char *compiler_files[2]; /* count as time in the JIT compiler */
    /* Where the compiler has no file of its own: its threads, and its functions in the runtime's.
     */
    const char *compiler_threads[1];
    const char *compiler_symbols[2];
    /* The garbage collector's threads, and functions below which all time is its own. A stripped
     * file gives these away by the start of a string that no other function uses. */
    const char *collector_threads[7];
    const char *collector_symbols[7];
    const char *collector_text;
    const char *interpreter_symbols[2]; /* of an interpreter that is part of the runtime's file */
    /* The path of memory whose unlogged code is all stubs. In a process of this runtime that maps
     * none, anonymous memory takes its place. */
    const char *stub_memory;
    /* The export that leads to the JIT's helpers, for tools/record/glue/, which reads stubs too. */
    const char *helper_table;
    const char *precompiled_suffix; /* of the names of files that hold precompiled methods */
    const char *precompiled_symbol; /* an ELF file that exports this holds precompiled methods */
    /* The start of the names of its file's symbols that are generated code, which follows
     * JITAGENT_CODE_FRAME_POINTER whatever the file's unwind information says. */
    const char *linked_symbols;

    const char *work_names[WORK_COUNT][8]; /* how the names of the frames that do it begin */
    struct code_place code_places[3];
    const char *package_directories[2]; /* each entry of such a directory is a library */

    const char *blockers[5]; /* VARIABLE=VALUE entries that keep the plugin from loading */
    const char *hint;        /* what to check when the agent was there and the plugin was not */
    const char *lines_hint;  /* what it takes for its methods to have lines */
};

/* Otherwise it serves an interface, which any runtime may have beside its own plugin. */
static inline bool runtime_has_own_files(const struct runtime *runtime)
{
    return runtime->runtime_files[0] != NULL;
}

extern const struct runtime runtimes[];
extern const size_t runtime_count;

bool runtime_has_lttng_events(const char *name);
bool runtime_precompiles_into(const char *file_name);
bool runtime_does_work(const char *frame_name, enum runtime_work work);

/* The length of the directory of packages that `path` starts with, or 0. */
size_t runtime_package_directory(const char *path);

#endif
