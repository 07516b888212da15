#include "tests/fuzz/fuzz.h"

#include "common/dotnet/nettrace.h"

static bool read_input(void *input, void *bytes, size_t size)
{
    cursor_copy(input, bytes, size);
    return !((struct cursor *)input)->failed;
}

static void use_event(void *input, uint32_t id, struct cursor payload)
{
    (void)input, (void)id;
    fwrite(payload.data, 1, payload.size, nowhere());
}

static void fuzz(struct cursor input)
{
    nettrace_read(&(struct nettrace_reader){"Microsoft-Windows-DotNETRuntime", read_input,
                                            use_event, &input});
}
