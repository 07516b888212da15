#include "coreclr-plugin/live_types.h"

#include "common/basics.h"
#include "coreclr-plugin/address_set.h"
#include "coreclr-plugin/names.h"

static struct address_set types;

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
    if (type && !address_set_has(&types, type) && address_set_add(&types, type) &&
        get_class(type, &definition) >= 0)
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

void live_types_spell(struct text *text, uintptr_t type, bool is_open)
{
    if (address_set_has(&types, type))
        spell_type(text, type, is_open);
}

void live_types_forget(void)
{
    address_set_clear(&types);
}
