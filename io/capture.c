#include "io/capture.h"

#include "io/hdf5_samples.h"

#define USUAL_DATASET "/iq"

typedef struct {
    Capture *capture;
    Pool *pool;
    Error *error;
    bool failed;
} Survey;

static Status add_dataset(Survey *survey, hid_t root, const char *name) {
    SCOPED Pool scratch = {0};
    Error *error = survey->error, ignored;
    DatasetInfo info = {0};
    hid_t object, type;
    unsigned members[2];
    // What cannot be opened is left out here, and is an error only to those who ask for it.
    if (hdf5_hold(H5Dopen2(root, name, H5P_DEFAULT), &scratch, &object, &ignored) != OK ||
        hdf5_shape(object, &info.shape, &ignored) != OK)
        return OK;
    TRY(hdf5_hold(H5Dget_type(object), &scratch, &type, error));
    TRY(hdf5_type_name(type, survey->pool, &info.type, error));
    TRY(pool_printf(survey->pool, &info.name, error, "/%s", name));
    info.is_complex = hdf5_complex_members(type, members);
    return vector_append(&survey->capture->datasets, &info, 1, sizeof info, survey->pool, error);
}

static herr_t visit_link(hid_t root, const char *name, const H5L_info_t *link, void *context) {
    Survey *survey = context;
    survey->failed = link->type == H5L_TYPE_HARD && add_dataset(survey, root, name) != OK;
    return survey->failed ? -1 : 0;
}

static Status survey_file(Capture *capture, Pool *pool, Error *error) {
    Survey survey = {capture, pool, error, false};
    herr_t code = H5Lvisit(capture->file, H5_INDEX_NAME, H5_ITER_INC, visit_link, &survey);
    TRY(survey.failed ? FAILED : hdf5_check(code, error));
    return hdf5_read_attributes(capture->file, pool, &capture->attributes, error);
}

Status capture_open(const char *path, Pool *pool, Capture **capture, Error *error) {
    TRY(NEW(*capture, 1, pool, error));
    (*capture)->path = path;
    TRY(hdf5_open(path, pool, &(*capture)->file, error));
    TRY_AT(survey_file(*capture, pool, error), error, "%s: ", path);
    return OK;
}

// Appends the complex datasets to the error's message, and returns the only one or NULL.
static const char *list_complex(const Capture *capture, Error *error) {
    const DatasetInfo *datasets = capture->datasets.items;
    const char *last = NULL;
    size_t found = 0;
    for (size_t d = 0; d < capture->datasets.count; d++) {
        if (datasets[d].is_complex) {
            last = datasets[d].name;
            error_append(error, "%s%s", found++ ? ", " : "; input.dataset can be ", last);
        }
    }
    if (!found)
        error_append(error, ", nor any other of complex samples");
    return found == 1 ? last : NULL;
}

Status capture_array(const Capture *capture, const char *name, Pool *pool, Array **array, Error *error) {
    const char *wanted = name ? name : USUAL_DATASET;
    if (!hdf5_exists(capture->file, wanted)) {
        error_set(error, "%s: has no dataset %s", capture->path, wanted);
        wanted = list_complex(capture, error);
        if (name || !wanted)
            return FAILED;
    }
    TRY_AT(hdf5_samples_open(capture->file, capture->path, wanted, pool, array, error), error,
           "%s: %s: ", capture->path, wanted);
    return OK;
}

Rows capture_truth(const Capture *capture, Pool *pool) {
    Rows truth;
    Error ignored;
    return hdf5_read_table(capture->file, &truth_table, pool, &truth, &ignored) == OK ? truth : (Rows){0};
}
