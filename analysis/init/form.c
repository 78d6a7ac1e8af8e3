#include "analysis/init/form.h"

#include "config/overrides.h"
#include "config/params.h"
#include "io/capture/framing/layout.h"
#include "io/capture/health/form.h"
#include "io/capture/inspect.h"

typedef struct {
    InputSettings input;
    Capture *capture;
    Array *array;
} Opened;

static Status open_capture(Origin origin, const Vector *settings, Pool *pool, Opened *opened, Error *error) {
    cJSON *config;
    TRY(json_parse("{\"input\": {}}", pool, &config, error));
    for (size_t s = 0; s < settings->count; s++)
        if (strncmp(((const char **)settings->items)[s], "input", strlen("input")) == 0)
            TRY(config_override(config, ((const char **)settings->items)[s], error));
    TRY(params_parse(json_get(config, "input"), input_params, NULL, &opened->input, pool, error));
    return origin.store ? capture_of_store(origin.name, origin.store, &opened->input.raw, pool, &opened->capture, error)
                        : capture_open(origin.name, &opened->input.raw, pool, &opened->capture, error);
}

static bool open_as(Opened *opened, SampleForm form, Pool *pool) {
    SampleNames names = input_sample_names(&opened->input);
    names.form = form;
    return capture_samples(opened->capture, &names, pool, &opened->array, &(Error){""}) == OK;
}

// Numbers that cannot be I and Q are tried as real. Returns whether the samples are then open.
static bool choose_form(Opened *opened, Pool *pool, SampleForm *form, Error *notes, Error *obstacles) {
    SampleForm given = input_sample_names(&opened->input).form;
    bool is_open_question = !given.real && !given.iq_block;
    FormFinding finding;
    *form = given;
    if (!open_as(opened, given, pool)) {
        if (!is_open_question || !open_as(opened, (SampleForm){.real = true}, pool) ||
            element_parts(opened->array->element) == 2)
            return false;
        form->real = true;
    }
    if (form_examine(opened->array, axes_interleave_rows(opened->input.framing.axes), &finding, &(Error){""}) != OK ||
        !finding.is_wrong) {
        if (form->real && !given.real)
            error_append(notes, "input.real is true, since the file has no Q.\n");
        return true;
    }
    if (!is_open_question || !(finding.form.real || finding.form.iq_block)) {
        error_append(obstacles, "- %s\n", finding.words.message);
        return true;
    }
    *form = finding.form;
    error_append(notes, form->real ? "input.real is true" : "input.iq_block is %zu", form->iq_block);
    error_append(notes, ", since %s.\n", finding.evidence.message);
    return open_as(opened, *form, pool);
}

// Signed samples that only look like codes are for the health check to warn of.
static Codes find_codes(const Opened *opened, Pool *pool) {
    const InputSettings *input = &opened->input;
    Inspection found;
    bool is_said = input->unsigned_codes != NO_CHOICE || input->lookup_table.count || input->lookup_dataset ||
                   input->code_bits != UNSET || opened->array->dataset.is_offset_binary;
    if (is_said || !opened->array->is_unsigned ||
        array_inspect(opened->array, (AxisHints){0}, pool, &found, &(Error){""}) != OK)
        return (Codes){0};
    return found.codes;
}

#define SET(...)                                                                                                       \
    do {                                                                                                               \
        const char *setting;                                                                                           \
        TRY(pool_printf(pool, &setting, error, __VA_ARGS__));                                                          \
        TRY(vector_append(settings, (const void *)&setting, 1, sizeof setting, pool, error));                          \
    } while (0)

Status find_form(Origin origin, Vector *settings, Pool *pool, Error *notes, Error *obstacles, Error *error) {
    SCOPED Pool scratch = {0};
    Opened opened;
    SampleForm form;
    if (open_capture(origin, settings, &scratch, &opened, &(Error){""}) != OK ||
        !choose_form(&opened, &scratch, &form, notes, obstacles))
        return OK;
    if (form.real)
        SET("input.real=true");
    if (form.iq_block)
        SET("input.iq_block=%zu", form.iq_block);
    Codes codes = find_codes(&opened, &scratch);
    const char *kind = codes.kind == FAULT_OFFSET_BINARY ? "offset_binary" : "twos_complement";
    if (!codes.bits)
        return OK;
    SET("input.unsigned_codes=%s", kind);
    SET("input.code_bits=%zu", codes.bits);
    error_append(notes,
                 "input.unsigned_codes is \"%s\" with %zu bits, as the numbers suggest. If they index a table, give "
                 "that instead.\n",
                 kind, codes.bits);
    return OK;
}
