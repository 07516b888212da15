#include "tests/fuzz/fuzz.h"
#include "tools/push/protocols.h"
#include "tools/push/verdict.h"

#define TOKEN "s3cr3t"

/* A status, and then the body. */
static void fuzz(struct cursor input)
{
    static struct exchange exchange;
    struct credentials credentials = {copy_string("user"), copy_string("password"), {{0}}};
    attributes_set(&credentials.headers, "authorization", "Bearer " TOKEN);
    exchange.status = 200 + cursor_u16(&input) % 400;
    exchange.answer_size = SMALLER(cursor_left(&input), sizeof exchange.answer);
    cursor_copy(&input, exchange.answer, exchange.answer_size);
    for (size_t i = 0; protocol_names()[i]; i++) {
        struct verdict verdict = verdict_on(&exchange, protocol_at(i), &credentials);
        if (strstr(verdict.reason, TOKEN) ||
            (exchange.status >= 300 && verdict.outcome == ACCEPTED))
            abort();
    }
    credentials_free(&credentials);
}
