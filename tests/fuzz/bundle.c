#include "tests/fuzz/fuzz.h"

#include "tools/formats/bundle.h"

static void check_entry(void *context, const struct bundle_entry *entry)
{
    const struct cursor *file = context;
    if (entry->offset > file->size || entry->size > file->size - entry->offset ||
        entry->name.failed)
        abort();
    if (entry->inflated_size)
        free(bundle_inflate(*file, entry));
}

static void fuzz(struct cursor input)
{
    bundle_each_entry(input, check_entry, &input);
}
