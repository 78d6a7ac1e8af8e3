// HDF5 files, among them MATLAB's version 7.3.
#include "io/capture/formats/formats.h"
#include "io/capture/formats/hdf5_dataset.h"

#include <ctype.h>
#include <hdf5_hl.h>
#include <string.h>

enum { MAX_AXIS_NAME = 256 };

typedef struct {
    Capture *capture;
    Pool *pool;
    Error *error;
    bool from_matlab, failed;
} Survey;

// MATLAB gives text and empty matrices numeric types. Its scalars and strings are all the attributes that it has.
static Status describe_variable(const Survey *survey, hid_t dataset, DatasetInfo *info, Error *error) {
    SCOPED Pool scratch = {0};
    cJSON *attributes;
    double values[MAX_MATLAB_TEXT];
    TRY(hdf5_read_attributes(dataset, &scratch, &attributes, error));
    const char *class = cJSON_GetStringValue(json_get(attributes, "MATLAB_class"));
    bool is_text = class && strcmp(class, "char") == 0, is_empty = json_get(attributes, "MATLAB_empty");
    if (json_get(attributes, "MATLAB_object_decode")) { // such as a string, whose numbers only refer to its contents
        *info = (DatasetInfo){info->name, "other"};
        return OK;
    }
    info->shape = is_empty ? (Shape){2} : shape_reversed(&info->shape);
    if (info->is_real && matlab_is_attribute(info->name, &info->shape, is_text)) {
        TRY(hdf5_check(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), error));
        matlab_add_attribute(survey->capture, info->name, values, shape_size(&info->shape), is_text);
    }
    info->type = is_text ? "text" : info->type;
    info->is_real &= !is_text && !is_empty;
    return OK;
}

static Status add_dataset(const Survey *survey, hid_t dataset, DatasetInfo *info, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t type;
    size_t parts;
    TRY(hdf5_hold(H5Dget_type(dataset), &scratch, &type, error));
    TRY(hdf5_type_name(type, survey->pool, &info->type, &parts, error));
    info->is_real = parts == 1;
    info->is_complex = parts == 2;
    if (survey->from_matlab)
        TRY(describe_variable(survey, dataset, info, error));
    return vector_append(&survey->capture->datasets, info, 1, sizeof *info, survey->pool, error);
}

// What cannot be opened is listed with the reason, and does not spoil the rest of the file.
static Status add_fault(const Survey *survey, const char *name, const Error *fault, Error *error) {
    DatasetInfo info = {name};
    TRY(pool_printf(survey->pool, &info.fault, error, "%s", fault->message));
    return vector_append(&survey->capture->datasets, &info, 1, sizeof info, survey->pool, error);
}

static Status add_object(const Survey *survey, hid_t root, const char *name, bool is_alias, Error *error) {
    SCOPED Pool scratch = {0};
    DatasetInfo info = {0};
    Error fault;
    hid_t object;
    TRY(pool_printf(survey->pool, &info.name, error, "/%s", name));
    bool opens = hdf5_hold(H5Oopen(root, name, H5P_DEFAULT), &scratch, &object, &fault) == OK;
    if (opens) // a fault among them matters only on the way to the samples
        hdf5_add_radar_values(object, info.name, survey->capture->attributes, &(Error){""});
    if (is_alias || (opens && H5Iget_type(object) != H5I_DATASET))
        return OK;
    if (opens && hdf5_shape(object, &info.shape, &fault) == OK && add_dataset(survey, object, &info, &fault) == OK)
        return OK;
    return add_fault(survey, info.name, &fault, error);
}

static herr_t visit_link(hid_t root, const char *name, const H5L_info_t *link, void *context) {
    Survey *survey = context;
    if (survey->from_matlab && *name == '#') // such as #refs#, which holds the contents of cells
        return 0;
    survey->failed = add_object(survey, root, name, link->type != H5L_TYPE_HARD, survey->error) != OK;
    if (survey->failed)
        error_prepend(survey->error, "/%s: ", name);
    return survey->failed ? -1 : 0;
}

static herr_t take_scale_name(hid_t dataset, unsigned axis, hid_t scale, void *name) {
    (void)dataset, (void)axis;
    return H5Iget_name(scale, name, MAX_AXIS_NAME) > 0;
}

// An axis is named by its label, or by its dimension scale, as netCDF has it. Names are optional, and so are faults in
// them.
static Status read_axis_names(hid_t file, const char *path, Pool *pool, Dataset *dataset, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t object;
    TRY(hdf5_hold(H5Dopen2(file, path, H5P_DEFAULT), &scratch, &object, error));
    for (unsigned d = 0; d < dataset->store->shape.rank; d++) {
        char name[MAX_AXIS_NAME] = "";
        if (H5DSget_label(object, d, name, sizeof name) <= 0 && H5DSget_num_scales(object, d) > 0)
            H5DSiterate_scales(object, d, NULL, take_scale_name, name);
        for (char *letter = name; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        if (*name)
            TRY(pool_printf(pool, &dataset->axis_names[d], error, "%s", basename(name)));
    }
    return OK;
}

static Status open_dataset(const Capture *capture, const char *name, Pool *pool, Dataset *dataset, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t object;
    *dataset = (Dataset){0};
    if (!hdf5_exists(capture->file, name))
        return H5Lexists(capture->file, name, H5P_DEFAULT) > 0
                   ? FAIL(error, "is a link to a file or dataset that is missing")
                   : OK;
    TRY(hdf5_hold(H5Oopen(capture->file, name, H5P_DEFAULT), &scratch, &object, error));
    if (H5Iget_type(object) != H5I_DATASET)
        return OK;
    pool_release(&scratch); // while it is open, so are any sources of a virtual dataset
    TRY(hdf5_store_open(capture->file, name, (StoreOptions){.finds_gaps = true}, pool, &dataset->store, error));
    TRY(read_axis_names(capture->file, name, pool, dataset, error));
    return digital_rf_read_index(capture->file, name, pool, dataset, error);
}

static Status open_variable(const Capture *capture, const char *name, Pool *pool, Dataset *dataset, Error *error) {
    TRY(open_dataset(capture, name, pool, dataset, error));
    dataset->column_major = true;
    return OK;
}

static Status add_attributes(const Capture *capture, const char *name, cJSON *attributes, Error *warning,
                             Error *error) {
    return hdf5_add_path_values(capture->file, name, attributes, warning, error);
}

Status hdf5_capture_open(Capture *capture, bool from_matlab, Pool *pool, Error *error) {
    Survey survey = {capture, pool, error, from_matlab};
    capture->format = from_matlab ? "MATLAB 7.3" : "HDF5";
    capture->open = from_matlab ? open_variable : open_dataset;
    capture->add_attributes = add_attributes;
    TRY(hdf5_open_known(capture->path, pool, &capture->file, error));
    if (hdf5_is_unclosed(capture->path))
        WARN(&capture->warning, UNCLOSED_WARNING);
    Error fault = {""};
    if (hdf5_read_attributes(capture->file, pool, &capture->attributes, &fault) != OK) {
        TRY(json_hold(cJSON_CreateObject(), pool, &capture->attributes, error));
        hdf5_add_radar_values(capture->file, "", capture->attributes, &fault);
    }
    if (hdf5_check(H5Lvisit(capture->file, H5_INDEX_NAME, H5_ITER_INC, visit_link, &survey), &fault) == OK)
        return OK;
    if (survey.failed)
        return FAILED;
    error_prepend(&fault, "not all of the file could be listed: ");
    if (*capture->warning.message)
        error_append(&fault, "; %s", capture->warning.message);
    return add_fault(&survey, "/", &fault, error);
}
