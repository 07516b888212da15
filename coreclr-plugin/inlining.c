#include "coreclr-plugin/inlining.h"

#include "common/basics.h"
#include "common/dotnet/il_calls.h"
#include "common/dotnet/inline_tree.h"
#include "coreclr-plugin/names.h"
#include "coreclr-plugin/rewritten_il.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    MOST_KNOWN_METHODS = 1 << 15,
    MOST_GATHERED_BYTES = 4 << 20,
    FIRST_WITH_WRONG_CALL_OFFSETS = 10,
};

/* The same few methods are inlined everywhere, and naming one takes microseconds. */
struct known_method {
    uint64_t id;
    struct jitagent_definition definition;
    struct cursor body;     /* its IL; empty unless that is the file's */
    const char *plain_name; /* in its module's metadata */
    uint64_t listed_for;    /* the tree in which it was last seen, */
    uint32_t function;      /* and its index there */
    char name[];            /* empty if it has none */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *known_methods;
static size_t known_count;
static uint64_t tree_count;
static atomic_bool is_stale;
static bool wants_names;

static _Thread_local struct {
    struct method_event loaded;
    char *gathered; /* the chunks of a tree, or names that are each terminated */
    size_t size;
    uint32_t count;
} compiling;

uint64_t inlining_choose_route(void)
{
    const char *setting = getenv("DOTNET_RichDebugInfo");
    wants_names = !setting || !*setting;
    inlining_forget_methods();
    return wants_names ? INLINE_NAMES_KEYWORD : 0;
}

void inlining_forget_methods(void)
{
    is_stale = true;
}

static int compare_methods(const void *left, const void *right)
{
    const uint64_t *a = left;
    const uint64_t *b = right;
    return (*a > *b) - (*a < *b);
}

static struct known_method *know(uint64_t id)
{
    void **found = tfind(&id, &known_methods, compare_methods);
    if (found)
        return *found;
    char buffer[2 * MANAGED_NAME_SIZE];
    struct text name = text_over(buffer, sizeof buffer);
    struct definition definition;
    struct metadata metadata;
    bool is_named = name_inlined_function(&name, id, &definition) &&
                    open_module_metadata(definition.module, &metadata);
    struct known_method *known = calloc(1, sizeof *known + name.length + 1);
    if (!known)
        return NULL;
    known->id = id;
    if (is_named) {
        memcpy(known->name, name.data, name.length);
        known->plain_name = il_method_name(&metadata, definition.token);
        known->body = original_il_body(definition.module, definition.token);
        known->definition.module = definition.module;
        known->definition.token = known->body.size ? definition.token : 0;
    }
    known_count++;
    if (tsearch(known, &known_methods, compare_methods))
        return known;
    free(known);
    return NULL;
}

/* .NET 10 reports memory that it never set. The IL tells where there is only one such call. */
static uint32_t find_call(const struct inline_tree *tree, const struct inline_node *node)
{
    const struct known_method *caller = node->parent ? know(tree->nodes[node->parent].method) : 0;
    const struct known_method *callee = know(node->method);
    struct metadata metadata;
    return caller && callee && caller->body.size && *callee->name &&
                   open_module_metadata(caller->definition.module, &metadata)
               ? il_find_call(caller->body, &metadata, callee->plain_name)
               : JITAGENT_NO_BYTECODE;
}

static void list_functions(struct inline_tree *tree, struct jitagent_code *code,
                           struct jitagent_function *functions,
                           struct jitagent_definition *definitions)
{
    bool has_call_offsets = runtime_major_version() < FIRST_WITH_WRONG_CALL_OFFSETS;
    tree_count++;
    code->functions = functions;
    code->definitions = definitions;
    know(tree->nodes[0].method); /* it may be the first to show how methods lie in memory */
    code->function_count = 1;    /* its own, which the log has named */
    for (struct inline_node *node = tree->nodes + 1; node < tree->nodes + tree->node_count;
         node++) {
        struct known_method *known = know(node->method);
        if (known && *known->name && known->listed_for != tree_count) {
            known->listed_for = tree_count;
            known->function = code->function_count++;
            functions[known->function].name = known->name;
            definitions[known->function] = known->definition;
        }
        node->function = known && *known->name ? known->function : JITAGENT_NO_FRAME;
        if (node->has_code && !has_call_offsets)
            node->call_offset = find_call(tree, node);
    }
}

static void log_tree(struct inline_tree *tree)
{
    struct jitagent_code code = {.struct_size = sizeof code,
                                 .address = (const void *)(uintptr_t)compiling.loaded.address};
    struct jitagent_function *functions = calloc(tree->node_count, sizeof *functions);
    struct jitagent_definition *definitions = calloc(tree->node_count, sizeof *definitions);
    pthread_mutex_lock(&lock);
    if (atomic_exchange(&is_stale, false) || known_count > MOST_KNOWN_METHODS) {
        tdestroy(known_methods, free);
        known_methods = NULL;
        known_count = 0;
    }
    if (functions && definitions) {
        list_functions(tree, &code, functions, definitions);
        inline_tree_describe(tree, &code);
        jitagent_code_frames(&code);
    }
    pthread_mutex_unlock(&lock);
    free(functions);
    free(definitions);
}

static bool gather(const void *bytes, size_t size)
{
    char *grown = size && compiling.size + size <= MOST_GATHERED_BYTES
                      ? realloc(compiling.gathered, compiling.size + size)
                      : NULL;
    if (!grown)
        return false;
    memcpy(grown + compiling.size, bytes, size);
    compiling.gathered = grown;
    compiling.size += size;
    compiling.count++;
    return true;
}

void inlining_take_start(void)
{
    free(compiling.gathered);
    memset(&compiling, 0, sizeof compiling);
}

void inlining_take_tree(struct cursor payload)
{
    const uint32_t last_chunk = UINT32_C(1) << 31;
    cursor_u16(&payload); /* the runtime's instance */
    uint64_t method = cursor_u64(&payload);
    cursor_take(&payload, 16); /* the versions of its code and its IL */
    uint32_t chunk = cursor_u32(&payload);
    uint32_t size = cursor_u32(&payload);
    const uint8_t *bytes = cursor_take(&payload, size);
    if (!bytes || !method || method != compiling.loaded.method ||
        (chunk & ~last_chunk) != compiling.count)
        return;
    bool is_gathered = gather(bytes, size);
    if (is_gathered && !(chunk & last_chunk))
        return;
    struct inline_tree tree = {0};
    if (is_gathered &&
        inline_tree_read(&tree, cursor_over(compiling.gathered, compiling.size), method))
        log_tree(&tree);
    inline_tree_free(&tree);
    inlining_take_start();
}

void inlining_take_name(struct cursor payload)
{
    const int strings_of_outer_methods = 6;
    if (!wants_names)
        return;
    for (int i = 0; i < strings_of_outer_methods; i++) {
        while (cursor_u16(&payload)) {
        }
    }
    char buffer[2 * MANAGED_NAME_SIZE];
    struct text name = text_over(buffer, sizeof buffer);
    name_dynamic_method(&name, payload, NULL);
    if (!payload.failed)
        gather(name.data, name.length + 1);
}

static void log_names(uint64_t address)
{
    struct jitagent_function *functions = calloc(compiling.count + 1, sizeof *functions);
    if (!functions)
        return;
    const char *name = compiling.gathered;
    for (uint32_t i = 1; i <= compiling.count; i++, name += strlen(name) + 1)
        functions[i].name = name;
    jitagent_code_frames(&(struct jitagent_code){.struct_size = sizeof(struct jitagent_code),
                                                 .address = (const void *)(uintptr_t)address,
                                                 .functions = functions,
                                                 .function_count = compiling.count + 1});
    free(functions);
}

void inlining_take_load(const struct method_event *event, bool is_as_started)
{
    if (compiling.count && !compiling.loaded.method && is_as_started)
        log_names(event->address);
    inlining_take_start();
    compiling.loaded = *event;
}
