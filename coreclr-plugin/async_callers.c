#include "coreclr-plugin/async_callers.h"

#include "agent/events/native_frames.h"
#include "coreclr-plugin/lasting_names.h"
#include "coreclr-plugin/names.h"

#include ARCH_HEADER(coreclr.h)

enum {
    DEEPEST_SEARCH = 64,
    LONGEST_NAME = 768,
    COLUMN_TYPE_NAME = 1,
    COLUMN_METHOD_NAME = 3,
    COLUMN_FIRST_METHOD = 5,
};

/* By return address; the name is empty outside async methods. The detail has the two hashes. */
static struct lasting_names sites;

/* NULL unless the function is the body of a state machine. */
static const char *state_machine_of(uintptr_t function)
{
    uintptr_t type;
    struct definition method;
    struct metadata metadata;
    if (get_function(function, &type, &method) < 0 ||
        !open_module_metadata(method.module, &metadata) ||
        strcmp(metadata_string(&metadata, method.token, COLUMN_METHOD_NAME), "MoveNext") != 0)
        return NULL;
    uint32_t row =
        metadata_search(&metadata, TABLE_TYPE_DEF, COLUMN_FIRST_METHOD, token_row(method.token));
    return metadata_string(&metadata, token_of(TABLE_TYPE_DEF, row), COLUMN_TYPE_NAME);
}

static __attribute__((noinline)) const struct lasting_name *learn_site(uint64_t address)
{
    char buffer[LONGEST_NAME];
    struct text name = text_over(buffer, sizeof buffer);
    if (lasting_names_are_full(&sites))
        return NULL;
    uintptr_t function = function_at(address - 1);
    const char *state_machine = function ? state_machine_of(function) : NULL;
    if (state_machine)
        name_function(&name, function, cursor_over("", 0));
    if (!state_machine || !ends_with(name.data, " [async]"))
        return lasting_names_add(&sites, address, 0, "");
    uint64_t hashes = key_of_text(name.data) << 32 | (uint32_t)key_of_text(state_machine);
    return lasting_names_add(&sites, address, hashes, name.data);
}

size_t async_callers_find(struct async_method *methods, size_t wanted)
{
    size_t count = 0;
    uint64_t link = (uintptr_t)__builtin_frame_address(0);
    for (unsigned depth = 0; depth < DEEPEST_SEARCH && count < wanted; depth++) {
        uint64_t address = thread_stack_word(link + LINK_TO_RETURN_ADDRESS);
        if (!address)
            break;
        const struct lasting_name *site = lasting_names_find(&sites, address);
        if (!site && !(site = learn_site(address)))
            break;
        if (site->detail)
            methods[count++] = (struct async_method){site->text, (uint32_t)(site->detail >> 32),
                                                     (uint32_t)site->detail};
        uint64_t next = thread_stack_word(link);
        if (next <= link)
            break;
        link = next;
    }
    return count;
}
