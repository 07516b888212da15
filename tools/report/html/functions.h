/* What the page's switches need to know of each function: whether it is the program's own, and its
 * name in each grouping. The page only looks these up, so it cannot disagree with the terminal. */
#ifndef TOOLS_REPORT_HTML_FUNCTIONS_H
#define TOOLS_REPORT_HTML_FUNCTIONS_H

#include "tools/formats/profile.h"
#include "tools/report/html/pack.h"

struct page_functions {
    struct pack_table table;
    const struct profile *profile;
    struct word_map rows; /* by code and inlined position */
    uint32_t count;
};

/* Adds the table "function", whose row 0 is for frames that are no function. */
void page_functions_init(struct page_functions *functions, struct pack *pack,
                         const struct profile *profile);
void page_functions_free(struct page_functions *functions);

/* The row of the function that is inlined at `position`, or else of the code's own. */
uint32_t page_function(struct page_functions *functions, uint32_t code, uint32_t position);

/* The number among the pack's strings of a name for code of that kind, as stacks spell it. */
uint32_t pack_frame_name(struct pack *pack, const char *name, unsigned kind);

#endif
