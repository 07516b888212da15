#include "other-plugins/jvm/archives.h"

#include "common/basics.h"
#include "common/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* How lib/modules begins. Two tables of words and the locations lie before the strings. */
struct image_header {
    uint32_t magic, version, flags, resource_count, table_length, locations_size, strings_size;
};

/* The last two name files of further options. */
static bool hints_at_archive(const char *options)
{
    static const char *const hints[] = {"Archive", "-Xshare:dump", "DumpShared", "DynamicDump",
                                        "AOT",     "-XX:Flags=",   "OptionsFile"};
    for (size_t i = 0; options && i < COUNT_OF(hints); i++) {
        if (strstr(options, hints[i]))
            return true;
    }
    return false;
}

/* `jlink --add-options` puts them into the image, as a resource with this name. */
static bool image_may_have_options(const char *jvm_path)
{
    static const char name[] = "\0options";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s../modules", (int)(base_name(jvm_path) - jvm_path), jvm_path);
    int image = open(path, O_RDONLY | O_CLOEXEC);
    if (image < 0)
        return false;
    struct image_header header = {0};
    char *strings = read(image, &header, sizeof header) == sizeof header && header.strings_size
                        ? malloc(header.strings_size)
                        : NULL;
    off_t offset =
        (off_t)(sizeof header + 2 * sizeof(uint32_t) * header.table_length + header.locations_size);
    bool may_have = !strings ||
                    pread(image, strings, header.strings_size, offset) != header.strings_size ||
                    memmem(strings, header.strings_size, name, sizeof name);
    free(strings);
    close(image);
    return may_have;
}

bool jvm_may_write_archive(const JavaVMInitArgs *arguments, const char *jvm_path)
{
    for (jint i = 0; i < arguments->nOptions; i++) {
        const char *option = arguments->options[i].optionString;
        if (starts_with(option, "-X") && hints_at_archive(option))
            return true;
    }
    return hints_at_archive(getenv("JAVA_TOOL_OPTIONS")) ||
           hints_at_archive(getenv("_JAVA_OPTIONS")) || image_may_have_options(jvm_path);
}
