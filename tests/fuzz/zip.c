#include "tests/fuzz/fuzz.h"

#include "common/text.h"
#include "tools/base/cleanup_guard.h"
#include "tools/base/files.h"
#include "tools/base/message.h"
#include "tools/formats/zip.h"

#include <unistd.h>

static void fuzz(struct cursor input)
{
    setenv(UNPACK_LIMIT_VARIABLE, "1", 1);
    struct zip_input zip;
    char *directory = path_join(temporary_directory(), "jitagent-fuzz-XXXXXX");
    if (zip_input_open(&zip, "zip", input, printed_errors()) && mkdtemp(directory)) {
        vector_each (entry, &zip.files) {
            char *enclosed = format_string("/%s/", entry->name);
            if (strstr(enclosed, "/../") || strstr(enclosed, "//"))
                abort();
            free(enclosed);
            zip_input_unpack(&zip, entry, directory, entry->name, printed_errors());
        }
        remove_tree(directory, printed_errors());
    }
    zip_input_close(&zip);
    free(directory);
}
