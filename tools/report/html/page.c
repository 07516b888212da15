#include "tools/report/html/page.h"

#include "common/text.h"

// clang-format off
#define PART(name) ".incbin \"tools/report/html/viewer/" name "\"\n"
#define EMBED(symbol, parts) \
    extern const char (symbol)[] __attribute__((visibility("hidden"))); \
    __asm__(".pushsection .rodata\n" #symbol ":\n" parts ".byte 0\n.popsection")

EMBED(viewer_markup, PART("page.html"));
EMBED(viewer_style, PART("theme.css") PART("page.css") PART("timeline.css") PART("tables.css"));
EMBED(viewer_modules,
      PART("boxes.js") PART("calls.js") PART("diff-page.js") PART("dom.js") PART("explorer.js")
      PART("flame.js") PART("focus.js") PART("format.js") PART("header.js")
      PART("judgement.js") PART("keys.js") PART("lanes.js")
      PART("legend.js") PART("lines.js") PART("link.js") PART("listing.js") PART("method.js")
      PART("names.js") PART("pack.js") PART("profile.js") PART("profile-page.js")
      PART("profile-table.js") PART("range.js") PART("requests.js") PART("samples.js")
      PART("scarcity.js") PART("search.js") PART("section.js") PART("state.js") PART("summary.js")
      PART("table.js") PART("theme.js") PART("timeline.js") PART("toggles.js") PART("versions.js")
      PART("vocabulary.js")
      PART("main.js"));
// clang-format on

/* The policy keeps the page from fetching or sending anything, whatever it holds. */
static const char page_start[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta name=\"generator\" content=\"jitagent " JITAGENT_VERSION "\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n<title>jitagent</title>\n";

/* Modules in one file cannot import one another, so they become one; see
 * tools/report/html/viewer/main.js. */
static void write_script(FILE *stream)
{
    for (const char *line = viewer_modules, *end; (end = strchr(line, '\n')); line = end + 1) {
        if (starts_with(line, "import ")) {
            end = strstr(line, ";\n") + 1;
            continue;
        }
        line += starts_with(line, "export ") ? strlen("export ") : 0;
        fwrite(line, 1, (size_t)(end + 1 - line), stream);
    }
}

bool write_page(FILE *stream, struct pack *data, struct pack *listings, struct error *error)
{
    fprintf(stream, "%s<style>\n%s</style>\n<body>\n%s", page_start, viewer_style, viewer_markup);
    /* Before the data, so that a file that was cut short can still say so. */
    fputs("<script type=\"module\">\n", stream);
    write_script(stream);
    fputs("</script>\n", stream);
    return pack_write(data, stream, "data", error) &&
           (!listings || pack_write(listings, stream, "listings", error));
}
