/* The SDK for Benchline parsers in C: version 1 of the plugin interface. */
#ifndef BENCHLINE_H
#define BENCHLINE_H

#define _POSIX_C_SOURCE 200809L /* for getline; include this file first */
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The size of a point in a test that has none, such as a barrier. */
#define BL_NO_SIZE (-1.0)

/* An upload, read a line at a time. */
struct bl_input {
    char *text;     /* the current line, without its end; bl_scan overwrites it */
    long line;      /* its number, from 1 */
    bool truncated; /* the upload stops here with no line end, so digits may be missing */
    size_t capacity;
    char **hints;
};

/* Moves to the next line, and says whether there is one. */
static inline bool bl_scan(struct bl_input *in) {
    ssize_t length = getline(&in->text, &in->capacity, stdin);
    if (length <= 0) {
        if (!feof(stdin)) abort(); /* out of memory: half a result would be a wrong one */
        return false;
    }
    in->line++;
    in->truncated = in->text[length - 1] != '\n';
    if (!in->truncated) in->text[length - 1] = '\0';
    return true;
}

/* What the uploader stated for "benchmark", "size" or "param.KEY", or NULL. */
static inline const char *bl_hint(const struct bl_input *in, const char *key) {
    size_t length = strlen(key);
    for (char **hint = in->hints; *hint; hint++)
        if (strncmp(*hint, key, length) == 0 && (*hint)[length] == '=') return *hint + length + 1;
    return NULL;
}

static inline void bl_fields(const char *kind, ...) {
    va_list fields;
    va_start(fields, kind);
    fputs(kind, stdout);
    for (const char *field; (field = va_arg(fields, const char *));) {
        putchar('\t');
        for (; *field; field++) {
            if (*field == '\t' || *field == '\n' || *field == '\\') putchar('\\');
            putchar(*field == '\t' ? 't' : *field == '\n' ? 'n' : *field);
        }
    }
    putchar('\n');
    va_end(fields);
}

/* Prints a record whose fields are all text:
 *   bl_record("param", KEY, VALUE)      bl_record("metric", NAME, UNIT, "lower" or "higher" [, "headline"])
 *   bl_record("info", KEY, VALUE)       bl_record("axis", NAME, UNIT, "log" or "linear")
 *   bl_record("launch", KEY)            bl_record("status", "partial" or "failed", REASON)
 *   bl_record("setting", NAME, VALUE)
 *   bl_record("stack", NAME, VERSION) */
#define bl_record(...) bl_fields(__VA_ARGS__, (const char *)NULL)

/* Opens the results of one launch of a benchmark. */
static inline void bl_table(const char *benchmark, long line) {
    char number[24];
    snprintf(number, sizeof number, "%ld", line);
    bl_record("table", benchmark, number);
}

/* Reports a doubt about a line, or about the whole upload if line is 0. */
static inline void bl_warning(long line, const char *text) {
    char number[24];
    snprintf(number, sizeof number, "%ld", line);
    bl_record("warning", number, text);
}

/* Reports one value of a declared metric. */
static inline void bl_point(const char *metric, double size, double value) {
    char size_text[32] = "-", value_text[32];
    if (!isfinite(value) || !isfinite(size) || (size < 0 && size != BL_NO_SIZE)) {
        bl_warning(0, "a value is left out, as it or its size is not a usable number");
        return;
    }
    if (size != BL_NO_SIZE) snprintf(size_text, sizeof size_text, "%.17g", size);
    snprintf(value_text, sizeof value_text, "%.17g", value);
    bl_record("point", metric, size_text, value_text);
}

/* Reports what a library chose, such as a "protocol", for the sizes from..to, both included.
 * BL_NO_SIZE leaves the end open. subject names the operation and via the transports; either may be NULL.
 * used says that the library counted messages for the subject. */
static inline void bl_choice(const char *kind, const char *subject, double from, double to, const char *value, const char *via, bool used) {
    char from_text[32], to_text[32] = "-";
    snprintf(from_text, sizeof from_text, "%.17g", from);
    if (to != BL_NO_SIZE) snprintf(to_text, sizeof to_text, "%.17g", to);
    bl_record("choice", kind, subject ? subject : "-", from_text, to_text, value, via ? via : "-", used ? "used" : "-");
}

struct bl_parser {
    const char *name, *version;
    const char *match[16]; /* it runs only on uploads that hold one of these */
    bool raw;              /* it wants uploads as they were sent, not cleaned */
    void (*parse)(struct bl_input *in);
};

/* Answers the host. Return its result from main. */
static inline int bl_main(int argc, char **argv, const struct bl_parser *parser) {
    if (argc == 2 && strcmp(argv[1], "describe") == 0) {
        bl_record("parser", "1", parser->name, parser->version);
        for (size_t i = 0; i < sizeof parser->match / sizeof *parser->match && parser->match[i]; i++)
            bl_record("match", parser->match[i]);
        if (parser->raw) bl_record("input", "raw");
        return 0;
    }
    if (argc >= 3 && strcmp(argv[1], "parse") == 0) {
        struct bl_input in = {.hints = argv + 3};
        parser->parse(&in);
        free(in.text);
        return 0;
    }
    fputs("usage: describe | parse NAME [HINT=VALUE...] < FILE\n", stderr);
    return 2;
}

#endif
