#include "io/capture.h"

#include "io/formats/formats.h"
#include "io/hdf5.h"
#include "pipeline/numeric.h"

#include <string.h>

#define USUAL_DATASET "/iq"

bool same_dataset_name(const char *a, const char *b) {
    return strcmp(a + (*a == '/'), b + (*b == '/')) == 0;
}

static Status open_only(const Capture *capture, const char *name, Pool *pool, Dataset *dataset, Error *error) {
    (void)pool, (void)error;
    *dataset = (Dataset){same_dataset_name(name, USUAL_DATASET) ? capture->state : NULL};
    return OK;
}

Status capture_hold_only(Capture *capture, Store *store, Pool *pool, Error *error) {
    bool is_complex = store->record.parts == 2;
    DatasetInfo info = {USUAL_DATASET, NULL, store->shape, is_complex, !is_complex};
    capture->open = open_only;
    capture->state = store;
    TRY(pool_printf(pool, &info.type, error, "%s", number_name(store->record.number, is_complex).text));
    return vector_append(&capture->datasets, &info, 1, sizeof info, pool, error);
}

static Status open_format(Capture *capture, const RawLayout *raw, Pool *pool, Error *error) {
    bool is_raw = raw->raw_type != NO_CHOICE;
    if (!is_raw && (raw->byte_order != NO_CHOICE || raw->header_bytes != UNSET))
        return FAIL(error, "byte_order and header_bytes are for raw files, which need a raw_type too");
    if (!is_raw && is_sigmf(capture->path))
        return sigmf_open(capture, pool, error);

    InputFile file;
    unsigned char start[SIGNATURE_BYTES] = {0};
    TRY(input_file_open(capture->path, pool, &file, error));
    TRY(place_read((Place){.file = file.descriptor}, min_size(file.bytes, sizeof start), start, error));
    bool is_hdf5 = hdf5_recognises(capture->path);
    if (is_raw && raw->header_bytes == UNSET && (is_hdf5 || is_npy(start) || is_matlab_5(start)))
        return FAIL(error, "is not raw, and describes its own samples; leave out raw_type");
    if (is_raw)
        return raw_open(capture, file, raw, pool, error);
    if (is_hdf5)
        return hdf5_capture_open(capture, memcmp(start, "MATLAB", 6) == 0, pool, error);
    if (is_npy(start))
        return npy_open(capture, file, pool, error);
    if (is_matlab_4(start) || is_matlab_5(start))
        return matlab_open(capture, file, start, pool, error);
    if (memcmp(start, "PK\3\4", 4) == 0)
        return FAIL(error, "is a zip archive, as .npz files are; unzip it, and give one of its files");
    return FAIL(error,
                "%snot an HDF5 file, nor MATLAB, .npy or SigMF; for raw I/Q, give its raw_type, as in --set "
                "input.raw_type=int16",
                file.bytes ? "" : "is empty: ");
}

// Some recorders write every attribute as text.
static void read_quoted_numbers(cJSON *attributes) {
    for (const Param *param = radar_params; param->name; param++) {
        SCOPED Pool scratch = {0};
        const char *text = cJSON_GetStringValue(json_get(attributes, param->name));
        cJSON *parsed;
        Error ignored;
        if (text && json_parse(text, &scratch, &parsed, &ignored) == OK && cJSON_IsNumber(parsed))
            json_set(attributes, param->name, cJSON_CreateNumber(parsed->valuedouble));
    }
}

Status capture_open_as(const char *path, const RawLayout *raw, Pool *pool, Capture **capture, Error *error) {
    TRY(NEW(*capture, 1, pool, error));
    **capture = (Capture){.path = path, .file = H5I_INVALID_HID};
    TRY(json_hold(cJSON_CreateObject(), pool, &(*capture)->attributes, error));
    TRY_AT(open_format(*capture, raw, pool, error), error, "%s: ", path);
    read_quoted_numbers((*capture)->attributes);
    return OK;
}

Status capture_open(const char *path, Pool *pool, Capture **capture, Error *error) {
    return capture_open_as(path, &(RawLayout){NO_CHOICE, NO_CHOICE, UNSET}, pool, capture, error);
}

bool capture_includes(const char *path, const char *other) {
    return file_same(path, other) || (is_sigmf(path) && sigmf_includes(path, other));
}

// The real dataset beside `real` whose name makes it the imaginary part, or NULL.
static const char *partner_of(const Capture *capture, const DatasetInfo *real) {
    const DatasetInfo *other = capture->datasets.items;
    const char *slash = strrchr(real->name, '/');
    size_t group = slash ? (size_t)(slash + 1 - real->name) : 0;
    const char *wanted = imaginary_name(real->name + group);
    for (size_t d = 0; wanted && d < capture->datasets.count; d++, other++)
        if (other->is_real && strncmp(other->name, real->name, group) == 0 &&
            strcasecmp(other->name + group, wanted) == 0 && shape_equal(&other->shape, &real->shape))
            return other->name;
    return NULL;
}

Status capture_find_samples(const Capture *capture, Pool *pool, Vector *found, Error *error) {
    const DatasetInfo *first = capture->datasets.items;
    *found = (Vector){0};
    for (size_t d = 0; d < capture->datasets.count; d++)
        if (first[d].is_complex)
            TRY(vector_append(found, &(SampleNames){first[d].name}, 1, sizeof(SampleNames), pool, error));
    if (found->count)
        return OK;
    for (size_t d = 0; d < capture->datasets.count; d++) {
        const Shape *shape = &first[d].shape;
        SampleNames names = {first[d].name, partner_of(capture, &first[d])};
        bool ends_in_pair = shape->rank > 1 && shape->length[shape->rank - 1] == 2 && shape_size(shape) > 2;
        if (first[d].is_real && (names.q_name || ends_in_pair))
            TRY(vector_append(found, &names, 1, sizeof names, pool, error));
    }
    return OK;
}

static Status open_named(const Capture *capture, const char *name, Pool *pool, Dataset *dataset, Error *error) {
    TRY_AT(capture->open(capture, name, pool, dataset, error), error, "%s: %s: ", capture->path, name);
    return OK;
}

static Status no_such_dataset(const Capture *capture, const char *name, const Vector *found, Error *error) {
    error_set(error, "%s: has no dataset %s%s", capture->path, name,
              found->count ? "; input.dataset can be " : ", nor any other of complex samples");
    for (size_t f = 0; f < found->count; f++)
        error_append(error, "%s%s", f ? ", " : "", ((const SampleNames *)found->items)[f].name);
    return FAILED;
}

// Pairs real numbers with the Q that was named, or else with the one that their own name implies.
static Status add_q(const Capture *capture, SampleNames *names, const Vector *found, Pool *pool, Dataset *dataset,
                    Error *error) {
    const SampleNames *candidates = found->items;
    for (size_t f = 0; !names->q_name && f < found->count; f++)
        if (same_dataset_name(candidates[f].name, names->name))
            names->q_name = candidates[f].q_name;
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
    TRY(capture_find_samples(capture, pool, &found, error));
    TRY(open_named(capture, name, pool, &dataset, error));
    if (!dataset.store && !names->name && found.count == 1)
        TRY(open_named(capture, name = ((const SampleNames *)found.items)->name, pool, &dataset, error));
    if (!dataset.store)
        return no_such_dataset(capture, name, &found, error);
    names->name = name;
    TRY(add_q(capture, names, &found, pool, &dataset, error));
    TRY_AT(array_create(capture->path, name, &dataset, pool, array, error), error, "%s: %s: ", capture->path, name);
    return OK;
}

Status capture_array(const Capture *capture, const char *name, Pool *pool, Array **array, Error *error) {
    return capture_samples(capture, &(SampleNames){name}, pool, array, error);
}

Rows capture_truth(const Capture *capture, Pool *pool) {
    Rows truth;
    Error ignored;
    bool has_truth = capture->file >= 0 && hdf5_read_table(capture->file, &truth_table, pool, &truth, &ignored) == OK;
    return has_truth ? truth : (Rows){0};
}

const char *imaginary_name(const char *real_name) {
    static const char *const names[][2] = {{"r", "i"}, {"real", "imag"}, {"re", "im"}, {"i", "q"}};
    for (size_t n = 0; n < COUNT(names); n++)
        if (strcasecmp(real_name, names[n][0]) == 0)
            return names[n][1];
    return NULL;
}
