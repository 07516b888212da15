/* jitagent: tell profilers about code that a JIT compiler makes.
 *
 * Every function may be called from any thread and in a forked child, keeps errno, and copies what
 * it needs before it returns. None may be called from a signal handler. Those that return an int
 * give 0 or a negative errno value; a failure has then been reported on stderr, once, and counted
 * in the code log, so a caller may ignore it.
 *
 * Structures begin with their own size. Zero one, set `struct_size` to its sizeof and fill in what
 * you know: programs built against an older header keep working as fields are added. */
#ifndef JITAGENT_H
#define JITAGENT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define JITAGENT_API __attribute__((visibility("default")))

/* Longer names and paths are cut to this many bytes. */
#define JITAGENT_MAX_NAME 16384
/* Of larger code the range and name are logged, but not the bytes. */
#define JITAGENT_MAX_CODE_BYTES (16u << 20)
/* Further entries of a table of offsets are left out. */
#define JITAGENT_MAX_OFFSETS (1u << 20)

enum jitagent_kind {
    JITAGENT_KIND_UNKNOWN = 0,
    JITAGENT_KIND_BASELINE = 1, /* compiled quickly, without optimisation */
    JITAGENT_KIND_OPTIMIZED = 2,
    JITAGENT_KIND_PRECOMPILED = 3, /* compiled ahead of time and mapped from a file */
    JITAGENT_KIND_STUB = 4,        /* glue: trampolines, wrappers, thunks */
};

enum jitagent_code_flags {
    /* The caller vouches that the whole range can be read, which saves two system calls. */
    JITAGENT_CODE_READABLE = 1 << 0,
    /* On-stack replacement: the code is jumped to, and takes over the frame of the baseline code
     * that has the same `method` and keeps a frame pointer. */
    JITAGENT_CODE_OSR = 1 << 1,
};

/* A unit that methods belong to, such as an assembly. */
struct jitagent_module {
    size_t struct_size;
    uint64_t id;      /* not 0; unique among the modules that are loaded */
    const char *name; /* shown to users */
    const char *path; /* the file it came from, or NULL */
    uint8_t guid[16]; /* identifies that file's contents (the MVID), or zeros */
};

#define JITAGENT_NO_BYTECODE UINT32_MAX

/* Machine code from `code_offset` up to the next entry was compiled from `bytecode_offset`. */
struct jitagent_offset {
    uint32_t code_offset;
    uint32_t bytecode_offset; /* or JITAGENT_NO_BYTECODE */
};

/* Machine code from `code_offset` up to the next entry was compiled from this line. */
struct jitagent_line {
    uint32_t code_offset;
    uint32_t line;
    const char *file;
};

struct jitagent_code {
    size_t struct_size;
    const void *address;
    size_t size;
    const char *name;       /* UTF-8; the same for every compiled version of a method */
    const char *tier;       /* the runtime's word for this version, such as "Tier0", or NULL */
    uint32_t kind;          /* enum jitagent_kind */
    uint32_t flags;         /* enum jitagent_code_flags */
    uint64_t module;        /* the id of a loaded module, or 0 */
    uint64_t method;        /* shared by the versions of one method, or 0 */
    uint64_t compile_start; /* CLOCK_MONOTONIC nanoseconds, or 0 */
    uint32_t token;         /* the method's metadata token in its module, or 0 */
    uint32_t offset_count;
    const struct jitagent_offset *offsets; /* in any order */
    const struct jitagent_line *lines;     /* by rising offset */
    uint32_t line_count;
};

/* Names the runtime and applies `options` ("dir=D,output=a+b", or NULL) over the environment's.
 * It may be called again, but options count only until the first module or code is logged. */
JITAGENT_API int jitagent_start(const char *runtime, const char *options);

enum jitagent_wish {
    /* The user wants source lines even where they take time to get. */
    JITAGENT_WANTS_OFFSETS = 1 << 0,
    /* An output is read by other tools, which cannot turn offsets into lines, */
    JITAGENT_WANTS_LINES = 1 << 1,
    /* nor find precompiled methods in their files. */
    JITAGENT_WANTS_PRECOMPILED = 1 << 2,
};

/* What the settings ask of a runtime beyond loads and unloads, as enum jitagent_wish bits. */
JITAGENT_API unsigned jitagent_wishes(void);

JITAGENT_API int jitagent_module_load(const struct jitagent_module *module);

/* Ends the module and all of its code. */
JITAGENT_API int jitagent_module_unload(uint64_t id);

/* Call this before the code first runs. It replaces any code that it overlaps. */
JITAGENT_API int jitagent_code_load(const struct jitagent_code *code);

/* Gives code its offsets, where they are known only after it was loaded. */
JITAGENT_API int jitagent_code_offsets(const void *address, const struct jitagent_offset *offsets,
                                       size_t count);

/* Ends all code that overlaps the range. Call this before the memory is reused. */
JITAGENT_API int jitagent_code_unload(const void *address, size_t size);

/* Closes the log and the outputs. Whatever is logged afterwards goes to a new log that knows
 * nothing of earlier code, under the options of a new `jitagent_start`. */
JITAGENT_API void jitagent_stop(void);

/* Call this if the runtime is about to free its code without telling of each piece. */
JITAGENT_API void jitagent_shutdown(void);

/* Prints "jitagent: MESSAGE" on stderr, unless that could harm the process. */
JITAGENT_API void jitagent_warn(const char *message);

#ifdef __cplusplus
}
#endif

#endif
