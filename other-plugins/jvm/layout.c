#include "other-plugins/jvm/layout.h"

#include "agent/host/safe_copy.h"
#include "agent/include/jitagent.h"
#include "common/basics.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum {
    SMALLEST_PAGE = 4096,
    FARTHEST_HEADER = 1 << 18, /* relocations and constants lie between it and the code */
    HIGHEST_LEVEL = 4,
};

/* Sizes and offsets; negative for what this JVM does not have. */
static struct {
    int64_t method_size, constant_part, constants, name_index, pool_size, symbol_text;
    int64_t header_size, compiled_method, code_begin, code_offset, level;
} layout;

static _Atomic enum {
    UNTRIED,
    TRUSTED,
    REFUSED
} verdict;
static _Atomic(void *) function_in_jvm;

static uint64_t word_at(uintptr_t address, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, (const void *)address, size);
    return word;
}

static uint64_t doubtful_word_at(uintptr_t address, size_t size)
{
    uint64_t word = 0;
    return safe_copy(&word, (const void *)address, size) ? word : 0;
}

static uint64_t exported(void *jvm, const char *table, const char *part)
{
    char name[64];
    snprintf(name, sizeof name, "gHotSpotVM%s%s", table, part);
    const uint64_t *value = dlsym(jvm, name);
    return value ? *value : 0;
}

/* The offset of a field, or without `field` the size of the type. */
static int64_t look_up(void *jvm, const char *type, const char *field)
{
    const char *table = field ? "Struct" : "Type";
    uint64_t stride = exported(jvm, table, "EntryArrayStride");
    uint64_t type_at = exported(jvm, table, "EntryTypeNameOffset");
    uint64_t field_at = field ? exported(jvm, table, "EntryFieldNameOffset") : 0;
    uint64_t value_at = exported(jvm, table, field ? "EntryOffsetOffset" : "EntrySizeOffset");
    for (uintptr_t entry = exported(jvm, table, "s"); entry && stride && value_at;
         entry += stride) {
        const char *its_type = (const char *)word_at(entry + type_at, sizeof(char *));
        const char *its_field = (const char *)word_at(entry + field_at, sizeof(char *));
        if (!its_type)
            break;
        if (strcmp(its_type, type) == 0 && (!field || (its_field && !strcmp(its_field, field))))
            return (int64_t)word_at(entry + value_at, sizeof(uint64_t));
    }
    return -1;
}

static void read_layout(void)
{
    Dl_info found;
    void *jvm =
        dladdr(function_in_jvm, &found) ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!jvm)
        return;
    layout.method_size = look_up(jvm, "Method", NULL);
    layout.constant_part = look_up(jvm, "Method", "_constMethod");
    layout.constants = look_up(jvm, "ConstMethod", "_constants");
    layout.name_index = look_up(jvm, "ConstMethod", "_name_index");
    layout.pool_size = look_up(jvm, "ConstantPool", NULL);
    layout.symbol_text = look_up(jvm, "Symbol", "_body");
    layout.header_size = look_up(jvm, "nmethod", NULL);
    layout.compiled_method = look_up(jvm, "nmethod", "_method");
    if (layout.compiled_method < 0)
        layout.compiled_method = look_up(jvm, "CompiledMethod", "_method");
    layout.code_begin = look_up(jvm, "CodeBlob", "_code_begin");
    layout.code_offset = look_up(jvm, "CodeBlob", "_code_offset");
    layout.level = look_up(jvm, "nmethod", "_comp_level");
    dlclose(jvm);
}

static uintptr_t follow(uintptr_t address, int64_t offset)
{
    return doubtful_word_at(address + (uint64_t)offset, sizeof address);
}

/* Whether an id points to a pointer to the method, from which the layout leads to `name`. */
static bool leads_to_name(jmethodID id, const char *name)
{
    uintptr_t part = follow(follow((uintptr_t)id, 0), layout.constant_part);
    uint64_t index = doubtful_word_at(part + (uint64_t)layout.name_index, sizeof(uint16_t));
    uintptr_t symbol =
        follow(follow(part, layout.constants) + index * sizeof symbol, layout.pool_size);
    char text[64];
    size_t length = SMALLER(strlen(name), sizeof text);
    return layout.method_size > 0 && symbol &&
           safe_copy(text, (const void *)(symbol + (uint64_t)layout.symbol_text), length) &&
           memcmp(text, name, length) == 0;
}

static bool is_trusted(jvmtiEnv *jvmti, jmethodID id)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char *name = NULL;
    if (verdict != UNTRIED || (*jvmti)->GetMethodName(jvmti, id, &name, NULL, NULL) != 0)
        return verdict == TRUSTED;
    function_in_jvm = (void *)(uintptr_t)(*jvmti)->GetMethodName;
    pthread_once(&once, read_layout);
    bool holds = leads_to_name(id, name);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)name);
    if (atomic_exchange(&verdict, holds ? TRUSTED : REFUSED) == UNTRIED && !holds)
        jitagent_warn("this JVM's structures are not known, so interpreted methods will have no "
                      "names and compiled ones no tiers; those of OpenJDK 8 to 25 are");
    return holds;
}

const void *layout_method(jvmtiEnv *jvmti, jmethodID id, size_t *size)
{
    if (!id || !is_trusted(jvmti, id))
        return NULL;
    *size = (size_t)layout.method_size;
    return *(const void *const *)id;
}

static bool is_header_of(uintptr_t header, const void *method, uintptr_t code)
{
    if (word_at(header + (uint64_t)layout.compiled_method, sizeof method) != (uintptr_t)method)
        return false;
    if (layout.code_begin >= 0)
        return word_at(header + (uint64_t)layout.code_begin, sizeof code) == code;
    return header + word_at(header + (uint64_t)layout.code_offset, sizeof(int32_t)) == code;
}

/* The header lies before the code, and points both to it and to the method. */
int layout_compilation_level(jvmtiEnv *jvmti, jmethodID id, const void *code)
{
    size_t size;
    const void *method = layout_method(jvmti, id, &size);
    if (!method || layout.header_size <= 0 || layout.compiled_method < 0 || layout.level < 0 ||
        LARGER(layout.code_begin, layout.code_offset) < 0)
        return -1;
    uintptr_t start = (uintptr_t)code;
    uintptr_t readable = start - start % SMALLEST_PAGE;
    for (uintptr_t header = start - (uint64_t)layout.header_size; start - header < FARTHEST_HEADER;
         header -= sizeof header) {
        if (header < readable) {
            readable -= SMALLEST_PAGE;
            if (!safe_copy(&(char){0}, (const void *)readable, 1))
                return -1;
        }
        if (is_header_of(header, method, start)) {
            uint64_t level = word_at(header + (uint64_t)layout.level, 1);
            return level <= HIGHEST_LEVEL ? (int)level : -1;
        }
    }
    return -1;
}
