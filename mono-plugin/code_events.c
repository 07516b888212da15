/* What this relies on in Mono:
 * - jit_done also fires for AOT methods, and twice for one address for a native wrapper;
 * - it fires for interpreted methods as well, with the address of their bytecode in the heap;
 * - trampolines come through jit_code_buffer, and a specific one is a call followed by data;
 * - jit_done or jit_failed follows jit_begin on the same thread;
 * - unloading a domain fires no method_free, but jit_chunk_destroyed fires for all freed code,
 *   except for what is freed at shutdown. */
#include "mono-plugin/code_events.h"

#include "agent/include/jitagent.h"
#include "common/basics.h"
#include "common/dotnet/line_table.h"
#include "mono-plugin/early_trampolines.h"
#include "mono-plugin/il_maps.h"
#include "mono-plugin/names.h"
#include "mono-plugin/trampolines.h"

#include <dlfcn.h>
#include <errno.h>
#include <mono/metadata/class.h>
#include <mono/metadata/image.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Mono tells a chunk's size only when it makes the chunk. */
struct chunk {
    const mono_byte *start;
    size_t size;
};

/* Exported, but in none of Mono's headers. It is also set where only some code is interpreted. */
extern int mono_use_interpreter __attribute__((weak));

static atomic_bool wants_lines;
static void *chunks;
static pthread_mutex_t chunks_lock = PTHREAD_MUTEX_INITIALIZER;

static _Thread_local struct {
    MonoMethod *method; /* the compilation that this thread began last */
    uint64_t start;
    const void *last_logged;
} compiling;

/* Overlapping chunks are equal, so a chunk of one byte finds the chunk round it. */
static int compare_chunks(const void *left, const void *right)
{
    const struct chunk *a = left;
    const struct chunk *b = right;
    return (a->start >= b->start + b->size) - (b->start >= a->start + a->size);
}

static void on_chunk_created(MonoProfiler *profiler, const mono_byte *start, uintptr_t size)
{
    int saved_errno = errno;
    (void)profiler;
    struct chunk *chunk = malloc(sizeof *chunk);
    if (chunk) {
        *chunk = (struct chunk){start, size};
        pthread_mutex_lock(&chunks_lock);
        struct chunk **stored = tsearch(chunk, &chunks, compare_chunks);
        if (!stored || *stored != chunk)
            free(chunk);
        pthread_mutex_unlock(&chunks_lock);
    }
    errno = saved_errno;
}

static void on_chunk_destroyed(MonoProfiler *profiler, const mono_byte *start)
{
    int saved_errno = errno;
    (void)profiler;
    pthread_mutex_lock(&chunks_lock);
    struct chunk **stored = tfind(&(struct chunk){start, 1}, &chunks, compare_chunks);
    struct chunk *chunk = stored ? *stored : NULL;
    if (chunk)
        tdelete(chunk, &chunks, compare_chunks);
    pthread_mutex_unlock(&chunks_lock);
    if (chunk)
        jitagent_code_unload(chunk->start, chunk->size);
    free(chunk);
    errno = saved_errno;
}

/* The bytes from there to its end. Machine code outside every chunk was mapped from an AOT image.
 */
static size_t rest_of_chunk(const mono_byte *address)
{
    pthread_mutex_lock(&chunks_lock);
    struct chunk **found = tfind(&(struct chunk){address, 1}, &chunks, compare_chunks);
    size_t rest = found ? (size_t)((*found)->start + (*found)->size - address) : 0;
    pthread_mutex_unlock(&chunks_lock);
    return rest;
}

static bool interprets(void)
{
    return &mono_use_interpreter && mono_use_interpreter;
}

static bool is_bytecode(const void *address)
{
    Dl_info file;
    return interprets() && !rest_of_chunk(address) && !dladdr(address, &file);
}

static void on_first_method(void)
{
    log_early_trampolines(trampolines_first());
    if (interprets())
        jitagent_warn(
            "methods that Mono interprets will have no names; their time is the interpreter's");
}

static void on_jit_begin(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    trampolines_note_compiling(true);
    compiling.method = method;
    compiling.start = clock_now(CLOCK_MONOTONIC);
    compiling.last_logged = NULL;
}

static void on_jit_done(MonoProfiler *profiler, MonoMethod *reported, MonoJitInfo *info)
{
    (void)profiler;
    trampolines_note_compiling(false);
    const void *address = info ? mono_jit_info_get_code_start(info) : NULL;
    if (!address || address == compiling.last_logged || mono_jit_info_get_code_size(info) <= 0 ||
        is_bytecode(address))
        return;
    int saved_errno = errno;
    compiling.last_logged = address;
    static pthread_once_t first_method = PTHREAD_ONCE_INIT;
    pthread_once(&first_method, on_first_method);
    /* This is the code's own method: the wrapper, or the shared version of a generic one. */
    MonoMethod *method = mono_jit_info_get_method(info);
    char buffer[2 * MANAGED_NAME_SIZE];
    struct text name = text_over(buffer, sizeof buffer);
    enum method_role role = name_method(&name, method);
    size_t readable = rest_of_chunk(address);
    bool is_jitted = readable > 0;
    struct jitagent_code code = {
        .struct_size = sizeof code,
        .address = address,
        .size = (size_t)mono_jit_info_get_code_size(info),
        .name = name.data,
        .tier = is_jitted ? "JIT" : "AOT",
        .kind = role == METHOD_WRAPPER ? JITAGENT_KIND_STUB
                : is_jitted            ? JITAGENT_KIND_OPTIMIZED
                                       : JITAGENT_KIND_PRECOMPILED,
        .flags = JITAGENT_CODE_READABLE,
        .module = (uintptr_t)mono_class_get_image(mono_method_get_class(method)),
        .method = (uintptr_t)method,
        .compile_start = is_jitted && (compiling.method == reported || compiling.method == method)
                             ? compiling.start
                             : 0,
        .token = role == METHOD_PLAIN ? mono_method_get_token(method) : 0,
    };
    struct jitagent_offset *offsets = code.token ? il_map_of(method, &code) : NULL;
    if (wants_lines)
        line_table_load_code(code);
    else
        jitagent_code_load(&code);
    free(offsets);
    if (readable > code.size)
        trampolines_log_thunks((const char *)address + code.size, readable - code.size);
    errno = saved_errno;
}

static void on_image_loaded(MonoProfiler *profiler, MonoImage *image)
{
    int saved_errno = errno;
    (void)profiler;
    const char *name = mono_image_get_name(image);
    struct jitagent_module module = {
        .struct_size = sizeof module,
        .id = (uintptr_t)image,
        .name = name ? name : "",
        .path = mono_image_is_dynamic(image) ? NULL : mono_image_get_filename(image),
    };
    image_mvid(image, module.guid);
    jitagent_module_load(&module);
    wants_lines = jitagent_wishes() & JITAGENT_WANTS_LINES;
    if (wants_lines)
        line_table_add_module(&module);
    errno = saved_errno;
}

static void on_shutdown(MonoProfiler *profiler)
{
    (void)profiler;
    jitagent_shutdown();
}

void code_events_subscribe(MonoProfilerHandle handle)
{
    mono_profiler_set_runtime_shutdown_end_callback(handle, on_shutdown);
    mono_profiler_set_jit_chunk_created_callback(handle, on_chunk_created);
    mono_profiler_set_jit_chunk_destroyed_callback(handle, on_chunk_destroyed);
    mono_profiler_set_jit_begin_callback(handle, on_jit_begin);
    mono_profiler_set_jit_done_callback(handle, on_jit_done);
    trampolines_subscribe(handle);
    mono_profiler_set_image_loaded_callback(handle, on_image_loaded);
}
