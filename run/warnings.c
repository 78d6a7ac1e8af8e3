#include "run/warnings.h"

#include "io/capture/health/health.h"
#include "pipeline/base/lines.h"
#include "pipeline/engine/overflow.h"

#include <stdarg.h>
#include <stdio.h>

static bool has_line(const Vector *lines, const char *text, size_t length) {
    const char *all = lines_text(lines);
    for (size_t start = 0; start < lines->count; start += strcspn(all + start, "\n") + 1)
        if (strncmp(all + start, text, length) == 0 && all[start + length] == '\n')
            return true;
    return false;
}

static Status add_line(Warnings *self, const char *text, size_t length, bool is_of_input, Error *error) {
    SCOPED Pool scratch = {0};
    const char *line;
    TRY(pool_printf(&scratch, &line, error, "%.*s", (int)length, text));
    if (self->give)
        self->give(self->context, line);
    TRY(lines_append(&self->all, line, length, self->pool, error));
    return is_of_input ? lines_append(&self->of_input, line, length, self->pool, error) : OK;
}

static void add_lines(Warnings *self, const char *text, bool is_of_input) {
    Error ignored;
    for (size_t length; (length = strcspn(text += strspn(text, "\n"), "\n")); text += length)
        if (!has_line(&self->all, text, length))
            self->is_incomplete |= add_line(self, text, length, is_of_input, &ignored) != OK;
}

void warnings_add(Warnings *warnings, const char *text) {
    add_lines(warnings, text, false);
}

void warnings_printf(Warnings *warnings, const char *format, ...) {
    Error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.message, sizeof line.message, format, arguments);
    va_end(arguments);
    warnings_add(warnings, line.message);
}

void warnings_add_input(Warnings *warnings, const Source *source) {
    SCOPED Pool scratch = {0};
    Vector lines = {0};
    Error ignored;
    warnings->is_incomplete |= source_warnings(source, &scratch, &lines, &ignored) != OK;
    for (size_t l = 0; l < lines.count; l++)
        add_lines(warnings, ((const char **)lines.items)[l], true);
}

void warnings_add_stages(Warnings *warnings, const Plan *plan, const Request *request) {
    for (const Stage *stage = plan->stages + request->first; stage < plan->stages + request->end; stage++) {
        Error line;
        error_set(&line, "%s: %s", stage->name, stage->warning);
        if (*stage->warning)
            warnings_add(warnings, line.message);
    }
}

void warnings_add_overflows(Warnings *warnings, const Plan *plan, Rows overflows) {
    if (!overflows.count || !plan_overflowing(plan))
        return;
    Error account;
    overflow_describe(plan, overflows, &account);
    warnings_add(warnings, account.message);
}

void warnings_keep(Warnings *warnings) {
    warnings->lasting_bytes[0] = warnings->all.count;
    warnings->lasting_bytes[1] = warnings->of_input.count;
}

void warnings_forget(Warnings *warnings) {
    lines_truncate(&warnings->all, warnings->lasting_bytes[0]);
    lines_truncate(&warnings->of_input, warnings->lasting_bytes[1]);
}
