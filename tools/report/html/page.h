/* One HTML file: the viewer, which the assembler takes from tools/report/html/viewer/, round its
 * data. */
#ifndef TOOLS_REPORT_HTML_PAGE_H
#define TOOLS_REPORT_HTML_PAGE_H

#include "tools/base/error.h"
#include "tools/report/html/pack.h"

/* `listings` may be NULL. False after an error. */
bool write_page(FILE *stream, struct pack *data, struct pack *listings, struct error *error);

#endif
