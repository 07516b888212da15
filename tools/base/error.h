/* Why something failed. A function that can fail takes one as its last argument, fills it in and
 * returns false or NULL. What is to be done about it, and whether the user hears of it, is for the
 * owner of the error to decide. */
#ifndef TOOLS_BASE_ERROR_H
#define TOOLS_BASE_ERROR_H

#include "common/basics.h"

#include <stdbool.h>

/* All zeros is no error. */
struct error {
    char message[8192]; /* of the first failure, since later ones tend to follow from it */
    /* Optional. Hears of every failure at once, also in work that goes on after one. */
    void (*observe)(const char *message);
};

/* Names the cause and, where there is one, the next step. Returns false, to be passed on. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);

#endif
