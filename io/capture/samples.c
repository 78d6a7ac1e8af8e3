#include "io/capture/samples.h"

#include "io/capture/formats/formats.h"
#include "pipeline/base/numeric.h"

#include <string.h>

enum { LESSER_DATASET = 8 }; // times as small as the largest, which makes it an axis or a table

// The real dataset beside `real` whose name makes it the imaginary part, or NULL.
static const char *partner_of(const Capture *capture, const DatasetInfo *real) {
    const DatasetInfo *other = capture->datasets.items;
    size_t group = (size_t)(basename(real->name) - real->name);
    const char *wanted = imaginary_name(real->name + group);
    for (size_t d = 0; wanted && d < capture->datasets.count; d++, other++)
        if (other->is_real && strncmp(other->name, real->name, group) == 0 &&
            strcasecmp(other->name + group, wanted) == 0 && shape_equal(&other->shape, &real->shape))
            return other->name;
    return NULL;
}

static bool holds_real_pairs(const Capture *capture, const DatasetInfo *info) {
    const Shape *shape = &info->shape;
    bool ends_in_pair = shape->rank > 1 && shape->length[shape->rank - 1] == 2 && shape_size(shape) > 2;
    return info->is_real && !is_timing_series(info->name) && (ends_in_pair || partner_of(capture, info));
}

static size_t count_real_numbers(const DatasetInfo *info) {
    bool describes_samples = is_timing_series(info->name) || is_radar_value(info->name);
    return info->is_real && !describes_samples ? shape_size(&info->shape) : 0;
}

static Status find_real(const Capture *capture, SampleForm form, Pool *pool, Vector *found, Error *error) {
    const DatasetInfo *first = capture->datasets.items;
    size_t most = LESSER_DATASET;
    for (size_t d = 0; d < capture->datasets.count; d++)
        most = max_size(most, count_real_numbers(&first[d]));
    for (size_t d = 0; d < capture->datasets.count; d++)
        if (count_real_numbers(&first[d]) > most / LESSER_DATASET || capture->only.store)
            TRY(vector_append(found, &(SampleNames){first[d].name, NULL, form}, 1, sizeof(SampleNames), pool, error));
    return OK;
}

Status capture_find_samples(const Capture *capture, SampleForm form, Pool *pool, Vector *found, Error *error) {
    const DatasetInfo *first = capture->datasets.items;
    *found = (Vector){0};
    if (form.real || capture->only.is_real)
        return find_real(capture, form, pool, found, error);
    for (size_t d = 0; d < capture->datasets.count; d++)
        if (first[d].is_complex)
            TRY(vector_append(found, &(SampleNames){first[d].name, NULL, form}, 1, sizeof(SampleNames), pool, error));
    if (found->count)
        return OK;
    for (size_t d = 0; d < capture->datasets.count; d++)
        if (holds_real_pairs(capture, &first[d]))
            TRY(vector_append(found, &(SampleNames){first[d].name, partner_of(capture, &first[d]), form}, 1,
                              sizeof(SampleNames), pool, error));
    return !found->count && form.iq_block ? find_real(capture, form, pool, found, error) : OK;
}

// A file's only complex dataset may be a replica or a calibration, beside samples that are kept as real numbers.
static void warn_of_larger(const Capture *capture, Array *chosen) {
    const DatasetInfo *info = capture->datasets.items;
    for (size_t d = 0; d < capture->datasets.count; d++, info++) {
        if (shape_size(&info->shape) > 2 * shape_size(&chosen->shape) && holds_real_pairs(capture, info)) {
            WARN(&chosen->warning,
                 "it was taken for the samples, but %s is larger and may be I/Q too; input.dataset chooses",
                 info->name);
            return;
        }
    }
}

static void list_names(const Vector *found, const char *lead, Error *error) {
    for (size_t f = 0; f < found->count; f++)
        error_append(error, "%s%s", f ? ", " : lead, ((const SampleNames *)found->items)[f].name);
}

// What cannot be opened may be the samples.
static Status check_all_open(const Capture *capture, const Vector *found, Error *error) {
    const DatasetInfo *info = capture->datasets.items;
    for (size_t d = 0; d < capture->datasets.count; d++, info++) {
        if (!info->fault)
            continue;
        error_set(error, "%s: %s: %s. If the samples are elsewhere, give input.dataset", capture->path, info->name,
                  info->fault);
        list_names(found, ", which can be ", error);
        return FAILED;
    }
    return OK;
}

static Status open_named(const Capture *capture, const char *name, Pool *pool, Dataset *dataset, Error *error) {
    TRY_AT(capture->open(capture, name, pool, dataset, error), error, "%s: %s: ", capture->path, name);
    return OK;
}

static Status no_such_dataset(const Capture *capture, const char *name, SampleForm form, const Vector *found,
                              Error *error) {
    error_set(error, "%s: has no dataset %s", capture->path, name);
    if (!found->count)
        error_append(error, form.real ? ", nor any other of real samples"
                                      : ", nor any other of complex samples; for real ones, set input.real to true");
    list_names(found, "; input.dataset can be ", error);
    if (*capture->warning.message)
        error_append(error, "; %s", capture->warning.message);
    return FAILED;
}

// Pairs real numbers with the Q that was named, or else with the one that their own name implies.
static Status add_q(const Capture *capture, SampleNames *names, Pool *pool, Dataset *dataset, Error *error) {
    const DatasetInfo *info = capture->datasets.items;
    for (size_t d = 0; !names->q_name && d < capture->datasets.count; d++, info++)
        if (info->is_real && same_dataset_name(info->name, names->name))
            names->q_name = partner_of(capture, info);
    if (!names->q_name)
        return OK;
    Dataset q;
    TRY(open_named(capture, names->q_name, pool, &q, error));
    if (!q.store)
        return FAIL(error, "%s: has no dataset %s, which input.q_dataset names", capture->path, names->q_name);
    if (dataset->imaginary || q.imaginary || same_dataset_name(names->name, names->q_name))
        return FAIL(error, "%s: input.dataset and input.q_dataset must name two real datasets", capture->path);
    dataset->imaginary = q.store;
    return OK;
}

Status capture_samples(const Capture *capture, SampleNames *names, Pool *pool, Array **array, Error *error) {
    const char *name = names->name ? names->name : USUAL_DATASET;
    Dataset dataset;
    Vector found;
    TRY(capture_find_samples(capture, names->form, pool, &found, error));
    TRY(open_named(capture, name, pool, &dataset, error));
    if (!dataset.store && !names->name)
        TRY(check_all_open(capture, &found, error));
    bool is_guess = !dataset.store && !names->name && found.count == 1;
    if (is_guess)
        TRY(open_named(capture, name = ((const SampleNames *)found.items)->name, pool, &dataset, error));
    if (!dataset.store)
        return no_such_dataset(capture, name, names->form, &found, error);
    names->name = name;
    if (!names->form.real)
        TRY(add_q(capture, names, pool, &dataset, error));
    TRY_AT(array_create(capture->path, name, &dataset, names->form, pool, array, error), error,
           "%s: %s: ", capture->path, name);
    if (*capture->warning.message)
        WARN(&(*array)->warning, "%s", capture->warning.message);
    if (is_guess && !names->form.real)
        warn_of_larger(capture, *array);
    return OK;
}
