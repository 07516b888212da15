#include "coreclr-plugin/live_types.h"

#include "agent/host/safe_copy.h"
#include "common/basics.h"
#include "coreclr-plugin/address_set.h"
#include "coreclr-plugin/names.h"

enum {
    TYPES_TO_CHECK = 32,
};

/* How a MethodTable and its EEClass begin. That is private, so it counts only once it has agreed
 * with what the runtime says of some types. */
struct method_table {
    uint32_t flags;
    uint32_t unused[5];
    uintptr_t module;
    uintptr_t unused_too;
    const struct class_data *class_data;
};

struct class_data {
    uintptr_t unused[2];
    uintptr_t method_table;
};

static struct address_set types, modules;
static unsigned agreements;
static bool has_differed;

/* The module of a type that is no array and has no type arguments, and so lives as long as that
 * module. 0 for any other address, which need not be mapped. */
static uintptr_t module_by_layout(uintptr_t type)
{
    const uint32_t is_array_or_generic = 0x80000030;
    struct method_table table;
    struct class_data data;
    bool is_plain = safe_copy(&table, (const void *)type, sizeof table) &&
                    !(table.flags & is_array_or_generic) &&
                    safe_copy(&data, table.class_data, sizeof data) && data.method_table == type;
    return is_plain ? table.module : 0;
}

static void check_layout(uintptr_t type, const struct definition *definition)
{
    uintptr_t module = agreements < TYPES_TO_CHECK ? module_by_layout(type) : 0;
    agreements += module != 0;
    has_differed |= module && (module != definition->module || definition->argument_count);
}

static void add_type(uintptr_t type);

static void add_arguments(const struct definition *definition)
{
    for (size_t i = 0; i < SMALLER(definition->argument_count, COUNT_OF(definition->arguments));
         i++)
        add_type(definition->arguments[i]);
}

static void add_type(uintptr_t type)
{
    struct definition definition;
    if (!type || address_set_has(&types, type) || !address_set_add(&types, type) ||
        get_class(type, &definition) < 0)
        return;
    check_layout(type, &definition);
    address_set_add(&modules, definition.module);
    add_arguments(&definition);
}

void live_types_add_owner(uintptr_t function)
{
    struct definition definition;
    uintptr_t type = 0;
    if (get_function(function, &type, &definition) < 0)
        return;
    add_type(type);
    add_arguments(&definition);
}

static bool is_of_live_module(uintptr_t type)
{
    uintptr_t module = agreements == TYPES_TO_CHECK && !has_differed ? module_by_layout(type) : 0;
    return module && address_set_has(&modules, module);
}

void live_types_spell(struct text *text, uintptr_t type, bool is_open)
{
    if (address_set_has(&types, type) || is_of_live_module(type))
        spell_type(text, type, is_open);
}

void live_types_forget(void)
{
    address_set_clear(&types);
    address_set_clear(&modules);
}
