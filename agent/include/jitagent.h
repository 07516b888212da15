/* jitagent: tell profilers about code that a JIT compiler makes.
 *
 * Every function may be called from any thread and in a forked child, keeps errno, and copies what
 * it needs before it returns. None may be called from a signal handler. Those that return an int
 * give 0 or a negative errno value; a failure has then been reported on stderr, once, and counted
 * in the code log, so a caller may ignore it.
 *
 * Structures begin with their own size. Zero one, set `struct_size` to its sizeof and fill in what
 * you know: programs built against an older header keep working as fields are added.
 *
 * Either link libjitagent.so, or define JITAGENT_OPTIONAL before including this file and link
 * nothing. Each call then goes to the agent if it was preloaded, and otherwise does nothing and
 * gives 0. See docs/adding-a-runtime.md. */
#ifndef JITAGENT_H
#define JITAGENT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define JITAGENT_API __attribute__((visibility("default")))

/* 2 added moves, inlined frames, unwind rules, bytecode, runtime events and labels. */
#define JITAGENT_API_VERSION 2

/* Longer names and paths are cut to this many bytes. */
#define JITAGENT_MAX_NAME 16384
/* Of larger code the range and name are logged, but not the bytes. */
#define JITAGENT_MAX_CODE_BYTES (16u << 20)
/* Further entries of a table of offsets are left out. So is any other table of more than 4 MB. */
#define JITAGENT_MAX_OFFSETS (1u << 20)
/* A process can have this many keys of labels, of this many bytes. A longer value is cut. */
#define JITAGENT_MAX_LABEL_KEYS 32
#define JITAGENT_MAX_LABEL_KEY 63
#define JITAGENT_MAX_LABEL_VALUE 255

enum jitagent_kind {
    JITAGENT_KIND_UNKNOWN = 0,
    JITAGENT_KIND_BASELINE = 1, /* compiled quickly, without optimisation */
    JITAGENT_KIND_OPTIMIZED = 2,
    JITAGENT_KIND_PRECOMPILED = 3, /* compiled ahead of time and mapped from a file */
    JITAGENT_KIND_STUB = 4,        /* glue: trampolines, wrappers, thunks */
    JITAGENT_KIND_INTERPRETED = 5, /* an interpreter, or a method's entry into one */
    JITAGENT_KIND_RUNTIME = 6,     /* a routine of the runtime's own */
};

enum jitagent_code_flags {
    /* The caller vouches that the whole range can be read, which saves two system calls. */
    JITAGENT_CODE_READABLE = 1 << 0,
    /* On-stack replacement: the code is jumped to, and takes over the frame of the baseline code
     * that has the same `method` and keeps a frame pointer. */
    JITAGENT_CODE_OSR = 1 << 1,
    /* Whenever the code makes a call, the frame pointer points at its frame, even if other code
     * built that frame for it. */
    JITAGENT_CODE_FRAME_POINTER = 1 << 2,
    /* The runtime told of the code only after it could run. It also names the samples of the second
     * before, where no other code was logged. */
    JITAGENT_CODE_LATE = 1 << 3,
    /* All handlers and patched code run in the one frame that the first prologue builds. A further
     * entry starts with a probe of the stack. */
    JITAGENT_CODE_ONE_FRAME = 1 << 4,
    /* The range is no machine code, but a function's bytecode; see `struct jitagent_interpreter`.
     * Its bytes are not kept, and it goes to no output but the log. */
    JITAGENT_CODE_BYTECODE = 1 << 5,
};

/* A unit that methods belong to, such as an assembly. */
struct jitagent_module {
    size_t struct_size;
    uint64_t id;       /* not 0; unique among the modules that are loaded */
    const char *name;  /* shown to users */
    const char *path;  /* the file it came from, or NULL */
    uint8_t guid[16];  /* identifies that file's contents (the MVID), or zeros */
    const void *image; /* where its sections lie at their relative addresses, or NULL */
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

/* The code's own function, or one that was inlined into it. */
struct jitagent_function {
    const char *name;
    const char *file; /* or NULL */
};

/* Where the bytecode of a function is, for a JIT that leaves it to the tools to find its lines. */
struct jitagent_definition {
    uint64_t module; /* the id of a loaded module, or 0 */
    uint32_t token;
    uint32_t reserved;
};

#define JITAGENT_NO_FRAME UINT32_MAX

/* A line of a function. The frames of a code form a tree, whose roots are in its own function. */
struct jitagent_frame {
    uint32_t function; /* an index into `functions` */
    uint32_t line;     /* or 0 */
    uint32_t caller;   /* the earlier frame at which it was inlined, or JITAGENT_NO_FRAME */
};

/* Machine code from `code_offset` up to the next entry has this innermost frame. */
struct jitagent_span {
    uint32_t code_offset;
    uint32_t frame; /* an index into `frames`, or JITAGENT_NO_FRAME */
};

/* Registers go by their DWARF numbers. */
enum {
#ifdef __aarch64__
    JITAGENT_FRAME_POINTER = 29,
    JITAGENT_LINK_REGISTER = 30,
    JITAGENT_STACK_POINTER = 31,
#else
    JITAGENT_FRAME_POINTER = 6,
    JITAGENT_STACK_POINTER = 7,
#endif
};

enum jitagent_how {
    JITAGENT_UNSTATED = 0,
    JITAGENT_SUM = 1,    /* the register plus the offset */
    JITAGENT_STORED = 2, /* the word of the stack at the register plus the offset */
};

/* Where a value of the caller's is, going by the registers of the code itself. */
struct jitagent_value {
    uint16_t how; /* enum jitagent_how */
    uint16_t base;
    int32_t offset;
};

/* How to get to the caller from `code_offset` up to the next entry. */
struct jitagent_unwind_rule {
    uint32_t code_offset;
    struct jitagent_value stack_pointer;  /* after the return; unstated: read the code instead */
    struct jitagent_value return_address; /* a sum has the offset 0, here and below */
    struct jitagent_value frame_pointer;  /* unstated: it is still in its register */
};

/* Where an interpreter's frame, during a call, says what it runs: at these offsets from the frame
 * pointer. If the sum of the two lies in logged bytecode, the frame takes that bytecode's name. */
struct jitagent_interpreter {
    int32_t pointer_slot; /* 64 bits */
    int32_t index_slot;   /* 32 bits, signed; 0 if the pointer is all */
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

    /* Lines with inlining. Profiles prefer them to `lines`; a jitdump has room only for those.
     * A function after the first that no span leads to is inlined at an unknown place. */
    const struct jitagent_function *functions;
    const struct jitagent_frame *frames;
    const struct jitagent_span *spans; /* by rising offset */
    uint32_t function_count;
    uint32_t frame_count;
    uint32_t span_count;

    /* Ordinary prologues and epilogues are understood without these. Rules come before CFI. */
    uint32_t unwind_rule_count;
    const struct jitagent_unwind_rule *unwind_rules; /* by rising offset */
    const void *eh_frame; /* the code's FDEs and their CIEs, as in an .eh_frame section */
    size_t eh_frame_size;
    uint64_t eh_frame_address; /* what its relative pointers take for its address; 0: `eh_frame` */

    const struct jitagent_interpreter *interpreter; /* if this code is one, or NULL */

    /* NULL, or one for each of `functions`. The `line` of a frame is then a bytecode offset or
     * JITAGENT_NO_BYTECODE, and the lines of the code's own function come from `offsets`. */
    const struct jitagent_definition *definitions;
};

/* The JITAGENT_API_VERSION of the agent, which ignores what later versions added; 0 without one. */
JITAGENT_API unsigned jitagent_version(void);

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

/* The same for its functions, definitions, frames and spans. Only those and `address` are read. */
JITAGENT_API int jitagent_code_frames(const struct jitagent_code *code);

/* The code that was loaded at `from`, with this size, is now at `to`. Call this after the copy and
 * before it runs there. It keeps its name, lines and rules, and replaces what it overlaps. */
JITAGENT_API int jitagent_code_move(const void *from, const void *to, size_t size);

/* Ends all code that overlaps the range. Call this before the memory is reused. */
JITAGENT_API int jitagent_code_unload(const void *address, size_t size);

/* Says what the calling thread works for from now on, such as ("endpoint", "GET /cart"). Its
 * samples and events get the label, for `report --by` and `--where`. NULL removes it. A key has no
 * '='. A new thread or a forked child starts without labels. These calls are cheap enough for every
 * request; a process that makes over a thousand a second gets a thread that writes them out. */
JITAGENT_API int jitagent_label(const char *key, const char *value);
JITAGENT_API int jitagent_label_number(const char *key, uint64_t value);
JITAGENT_API void jitagent_labels_clear(void);

/* Closes the log and the outputs. Whatever is logged afterwards goes to a new log that knows
 * nothing of earlier code or labels, under the options of a new `jitagent_start`. */
JITAGENT_API void jitagent_stop(void);

/* Call this if the runtime is about to free its code without telling of each piece. */
JITAGENT_API void jitagent_shutdown(void);

/* Prints "jitagent: MESSAGE" on stderr, unless that could harm the process. */
JITAGENT_API void jitagent_warn(const char *message);

#ifdef __cplusplus
}
#endif

#ifdef JITAGENT_OPTIONAL
#include <dlfcn.h>
#include <errno.h>

/* Looks a function up once. `cache` comes to point at itself if there is none. */
static inline void *jitagent_find(const char *name, void **cache)
{
    void *found = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (!found) {
        int saved_errno = errno;
        found = dlsym(NULL /* RTLD_DEFAULT */, name);
        if (!found) {
            dlerror();
            found = (void *)cache;
        }
        __atomic_store_n(cache, found, __ATOMIC_RELAXED);
        errno = saved_errno;
    }
    return found == (void *)cache ? NULL : found;
}

/* Without the agent, the arguments are not evaluated. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define JITAGENT_CALL(type, name, arguments)                                                       \
    __extension__({                                                                                \
        static void *jitagent_cache;                                                               \
        void *jitagent_found = jitagent_find(#name, &jitagent_cache);                              \
        jitagent_found ? ((__typeof__(&name))jitagent_found)arguments : (type)0;                   \
    })
/* NOLINTEND(bugprone-macro-parentheses) */

#define jitagent_version() JITAGENT_CALL(unsigned, jitagent_version, ())
#define jitagent_start(...) JITAGENT_CALL(int, jitagent_start, (__VA_ARGS__))
#define jitagent_wishes() JITAGENT_CALL(unsigned, jitagent_wishes, ())
#define jitagent_module_load(...) JITAGENT_CALL(int, jitagent_module_load, (__VA_ARGS__))
#define jitagent_module_unload(...) JITAGENT_CALL(int, jitagent_module_unload, (__VA_ARGS__))
#define jitagent_code_load(...) JITAGENT_CALL(int, jitagent_code_load, (__VA_ARGS__))
#define jitagent_code_offsets(...) JITAGENT_CALL(int, jitagent_code_offsets, (__VA_ARGS__))
#define jitagent_code_frames(...) JITAGENT_CALL(int, jitagent_code_frames, (__VA_ARGS__))
#define jitagent_code_move(...) JITAGENT_CALL(int, jitagent_code_move, (__VA_ARGS__))
#define jitagent_code_unload(...) JITAGENT_CALL(int, jitagent_code_unload, (__VA_ARGS__))
#define jitagent_label(...) JITAGENT_CALL(int, jitagent_label, (__VA_ARGS__))
#define jitagent_label_number(...) JITAGENT_CALL(int, jitagent_label_number, (__VA_ARGS__))
#define jitagent_labels_clear() JITAGENT_CALL(void, jitagent_labels_clear, ())
#define jitagent_stop() JITAGENT_CALL(void, jitagent_stop, ())
#define jitagent_shutdown() JITAGENT_CALL(void, jitagent_shutdown, ())
#define jitagent_warn(...) JITAGENT_CALL(void, jitagent_warn, (__VA_ARGS__))
#endif

#endif
