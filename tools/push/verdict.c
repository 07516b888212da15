#include "tools/push/verdict.h"

#include "tools/base/scan.h"

#include <stdio.h>

static const char *advice_for(long status)
{
    if (status == 401 || status == 403)
        return "; set JITAGENT_PUSH_TOKEN, or JITAGENT_PUSH_USER and JITAGENT_PUSH_PASSWORD";
    if (status == 413)
        return "; a shorter --every makes smaller profiles";
    if (status < 400 || status == 404 || status == 405 || status == 415)
        return "; check the URL and --push-protocol";
    return "";
}

struct verdict verdict_on(const struct exchange *exchange, const struct protocol *protocol,
                          const struct credentials *credentials)
{
    const int longest_quotation = 400;
    long status = exchange->status;
    struct verdict verdict = {TO_BE_RETRIED, ""};
    if (!status) {
        snprintf(verdict.reason, sizeof verdict.reason, "%s",
                 *exchange->problem ? exchange->problem : "no answer");
        return verdict;
    }
    char buffer[ANSWER_SIZE + 1];
    struct text said = text_over(buffer, sizeof buffer);
    struct cursor body = cursor_over(exchange->answer, exchange->answer_size);
    bool is_rejected = protocol->read_answer(status, body, &said);
    /* A proxy's own errors are plain text, and so are Pyroscope's for OTLP. */
    if (!said.length && (status >= 300 || exchange->is_web_page))
        text_add_bytes(&said, (const char *)body.data, body.size);
    credentials_hide(credentials, buffer);
    trim_line(buffer, false);
    for (char *at = buffer; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    /* Such as a login page, or a user interface that answers to every path. */
    bool is_success = status < 300 && !exchange->is_web_page;
    verdict.outcome = is_success                     ? (is_rejected ? REFUSED : ACCEPTED)
                      : protocol->is_retried(status) ? TO_BE_RETRIED
                                                     : REFUSED;
    if (verdict.outcome != ACCEPTED || *buffer)
        snprintf(verdict.reason, sizeof verdict.reason, "HTTP %ld%s%.*s%s", status,
                 *buffer ? ": " : "", longest_quotation, buffer,
                 is_success ? "" : advice_for(status));
    return verdict;
}
