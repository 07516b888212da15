#include "tools/merge/package_lists.h"

#include "tests/fuzz/fuzz.h"

/* The input is an app's deps.json. */
static void fuzz(struct cursor input)
{
    struct package_files files = {0};
    package_files_add(&files, input);
    package_files_free(&files);
}
