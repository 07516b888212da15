#include "other-plugins/jvm/spelling.h"

/* The JVM gives a character beyond U+FFFF as two surrogates of three bytes each. */
static size_t add_surrogate_pair(struct text *text, const uint8_t *bytes, size_t size)
{
    if (size < 6 || (bytes[1] & 0xf0) != 0xa0 || bytes[3] != 0xed || (bytes[4] & 0xf0) != 0xb0)
        return 0;
    uint32_t point = 0x10000 + ((bytes[1] & 0xfU) << 16 | (bytes[2] & 0x3fU) << 10 |
                                (bytes[4] & 0xfU) << 6 | (bytes[5] & 0x3fU));
    text_add_char(text, (char)(0xf0 | point >> 18));
    for (int shift = 12; shift >= 0; shift -= 6)
        text_add_char(text, (char)(0x80 | (point >> shift & 0x3f)));
    return 6;
}

static void add_name(struct text *text, const char *name, size_t length, char separator)
{
    for (size_t at = 0; at < length;) {
        const uint8_t *bytes = (const uint8_t *)name + at;
        size_t taken = *bytes == 0xed ? add_surrogate_pair(text, bytes, length - at) : 0;
        if (!taken)
            text_add_char(text, (char)(name[at] == '/' ? separator : name[at]));
        at += taken ? taken : 1;
    }
}

/* A hidden class has its address behind a dot, which would differ from run to run. */
static size_t class_length(const char *name)
{
    return strcspn(name, ".;");
}

static size_t package_length(const char *name)
{
    const char *slash = memrchr(name, '/', class_length(name));
    return slash ? (size_t)(slash + 1 - name) : 0;
}

/* Returns what follows the type. */
static const char *add_type(struct text *text, const char *type, bool with_package)
{
    static const char letters[] = "BCDFIJSZ";
    static const char *const primitives[] = {"byte", "char", "double", "float",
                                             "int",  "long", "short",  "boolean"};
    size_t dimensions = strspn(type, "[");
    type += dimensions;
    const char *letter = *type ? strchr(letters, *type) : NULL;
    if (letter) {
        text_add(text, primitives[letter - letters]);
    } else if (*type == 'L') {
        type += 1 + (with_package ? 0 : package_length(type + 1));
        add_name(text, type, class_length(type), '.');
        type += strcspn(type, ";");
    }
    while (dimensions--)
        text_add(text, "[]");
    return type + (*type != '\0');
}

void spell_java_type(struct text *text, const char *signature)
{
    add_type(text, signature, true);
}

void spell_java_method(struct text *text, const char *holder, const char *name,
                       const char *descriptor)
{
    holder += *holder == 'L';
    add_name(text, holder, class_length(holder), '.');
    text_add_char(text, '.');
    add_name(text, name, strlen(name), '/');
    text_add_char(text, '(');
    descriptor += *descriptor == '(';
    for (const char *type = descriptor; *type && *type != ')';) {
        if (type != descriptor)
            text_add(text, ", ");
        type = add_type(text, type, false);
    }
    text_add_char(text, ')');
}

void spell_java_package(struct text *text, const char *holder)
{
    holder += *holder == 'L';
    add_name(text, holder, package_length(holder), '.');
}

void spell_java_file(struct text *text, const char *holder, const char *file)
{
    holder += *holder == 'L';
    add_name(text, holder, package_length(holder), '/');
    add_name(text, file, strlen(file), '/');
}
