#include "tools/push/credentials.h"

#include "tools/base/mapped_file.h"
#include "tools/base/scan.h"

#include <errno.h>

#define TENANT_HEADER "x-scope-orgid"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~"

enum {
    LARGEST_SECRET = 64 << 10
};

static bool has_control_character(const char *text)
{
    while (*text && (!iscntrl((unsigned char)*text) || *text == '\t'))
        text++;
    return *text;
}

/* It changes `name`. */
static bool add_header(struct credentials *credentials, char *name, const char *value)
{
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return *name && !name[strspn(name, NAME_CHARACTERS)] && !has_control_character(value) &&
           attributes_set(&credentials->headers, name, value);
}

static bool add_line(struct credentials *credentials, char *line)
{
    line = trim_line(line + strspn(line, " \t"), false);
    size_t length = strcspn(line, ":=");
    if (*line == '#')
        return true;
    if (line[length] == ':') {
        line[length] = '\0';
        return add_header(credentials, line, line + length + 1 + strspn(line + length + 1, " \t"));
    }
    struct attributes list = {0};
    bool is_valid = attributes_parse(&list, line);
    vector_each (header, &list.all)
        is_valid = is_valid && add_header(credentials, header->key, header->value);
    attributes_free(&list);
    return is_valid;
}

bool credentials_add_headers(struct credentials *credentials, char *text)
{
    while (text) {
        if (!add_line(credentials, strsep(&text, "\r\n")))
            return false;
    }
    return true;
}

static char *trimmed_copy(const char *text, size_t size)
{
    char *whole = format_string("%.*s", (int)size, size ? text : "");
    char *copy = copy_string(trim_line(whole, true));
    free(whole);
    return copy;
}

static bool read_secret(char **secret, const char *value, const char *path, struct error *error)
{
    struct mapped_file file;
    if (!path) {
        *secret = value ? trimmed_copy(value, strlen(value)) : NULL;
        return true;
    }
    if (!mapped_file_open(&file, path))
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    if (file.size > LARGEST_SECRET || (file.size && memchr(file.data, 0, file.size)))
        error_set(error, "%s is not UTF-8 text of at most %d KB", path, LARGEST_SECRET >> 10);
    else
        *secret = trimmed_copy((const char *)file.data, file.size);
    mapped_file_close(&file);
    return *secret != NULL;
}

static bool add_headers(struct credentials *credentials, char *const secrets[SECRET_COUNT],
                        struct error *error)
{
    if (!credentials_add_headers(credentials, secrets[SECRET_HEADERS]))
        return error_set(error, "the headers for the store are not valid; write NAME=VALUE with "
                                "commas between, or a line 'NAME: VALUE' for each");
    char *bearer = format_string("Bearer %s", secrets[SECRET_TOKEN] ? secrets[SECRET_TOKEN] : "");
    bool is_valid =
        (!secrets[SECRET_TOKEN] || add_header(credentials, (char[]){"authorization"}, bearer)) &&
        (!secrets[SECRET_TENANT] ||
         add_header(credentials, (char[]){TENANT_HEADER}, secrets[SECRET_TENANT]));
    free(bearer);
    return is_valid || error_set(error, "the token or the tenant for the store is not one line");
}

bool credentials_read(struct credentials *credentials, const struct destination *destination,
                      struct error *error)
{
    char *secrets[SECRET_COUNT] = {0};
    bool is_read = true;
    for (size_t i = 0; i < SECRET_COUNT && is_read; i++)
        is_read = read_secret(&secrets[i], destination->secrets[i].value,
                              destination->secrets[i].file, error);
    *credentials = (struct credentials){secrets[SECRET_USER], secrets[SECRET_PASSWORD], {{0}}};
    is_read = is_read && add_headers(credentials, secrets, error);
    if (is_read && !credentials->user != !credentials->password)
        is_read = error_set(error, "a user and a password for the store go together");
    if (is_read && credentials->user && attributes_get(&credentials->headers, "authorization"))
        is_read = error_set(error, "give the store a password or a token, not both");
    for (size_t i = SECRET_TOKEN; i < SECRET_COUNT; i++)
        free(secrets[i]);
    return is_read;
}

void credentials_free(struct credentials *credentials)
{
    free(credentials->user);
    free(credentials->password);
    attributes_free(&credentials->headers);
}

/* Also its beginning at the end of a text that was cut. A value of a letter or two is no secret,
 * and hiding it would spell it out. */
static void hide(char *text, const char *secret)
{
    const size_t shortest = 4;
    size_t length = secret ? strlen(secret) : 0;
    for (size_t left = strlen(text); length >= shortest && left >= shortest; text++, left--) {
        if (strncmp(text, secret, SMALLER(length, left)) == 0)
            memset(text, '*', SMALLER(length, left));
    }
}

void credentials_hide(const struct credentials *credentials, char *text)
{
    hide(text, credentials->password);
    vector_each (header, &credentials->headers.all) {
        const char *after_scheme = strrchr(header->value, ' ');
        hide(text, header->value);
        hide(text, after_scheme ? after_scheme + 1 : NULL);
    }
    /* Only libcurl has seen the password in this form. */
    for (char *at = text; credentials->user && (at = strstr(at, "Basic "));) {
        at += strlen("Basic ");
        memset(at, '*', strcspn(at, " \"'\n"));
    }
}
