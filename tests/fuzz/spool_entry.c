#include "tests/fuzz/fuzz.h"
#include "tools/push/spool.h"

static void fuzz(struct cursor input)
{
    struct spool_entry entry;
    if (!spool_parse(&entry, input))
        return;
    fprintf(nowhere(), "%s %s %s", entry.protocol, entry.encoding, entry.subject);
    fwrite(entry.body.data, 1, entry.body.size, nowhere());
}
