/* The disassembly that a page carries. All of it would outweigh the rest of a large profile, so
 * the hottest codes are whole, and the others keep the instructions near their samples. */
#ifndef TOOLS_REPORT_HTML_LISTINGS_H
#define TOOLS_REPORT_HTML_LISTINGS_H

#include "tools/report/html/stacks.h"

/* Adds the tables "listing", with a row for each of the page's codes, and "row". */
void pack_add_listings(struct pack *pack, const struct profile *profile,
                       const struct page_stacks *stacks);

#endif
