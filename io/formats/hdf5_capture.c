// HDF5 files, among them MATLAB's version 7.3.
#include "io/formats/formats.h"
#include "io/formats/hdf5_dataset.h"

#include <string.h>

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

static Status add_radar_values(const Survey *survey, hid_t object, const char *name, Error *error) {
    SCOPED Pool scratch = {0};
    cJSON *attributes;
    TRY(hdf5_read_attributes(object, &scratch, &attributes, error));
    for (const cJSON *item = attributes->child; item; item = item->next) {
        const char *path;
        if (!is_radar_value(item->string))
            continue;
        TRY(pool_printf(&scratch, &path, error, "%s/%s", name, item->string));
        cJSON_AddItemToObject(survey->capture->attributes, path, cJSON_Duplicate(item, true));
    }
    return OK;
}

// What cannot be opened is listed with the reason, and does not spoil the rest of the file.
static Status add_object(const Survey *survey, hid_t root, const char *name, bool is_alias, Error *error) {
    SCOPED Pool scratch = {0};
    DatasetInfo info = {0};
    Error fault;
    hid_t object;
    TRY(pool_printf(survey->pool, &info.name, error, "/%s", name));
    bool opens = hdf5_hold(H5Oopen(root, name, H5P_DEFAULT), &scratch, &object, &fault) == OK;
    if (opens)
        TRY(add_radar_values(survey, object, info.name, error));
    if (is_alias || (opens && H5Iget_type(object) != H5I_DATASET))
        return OK;
    if (opens && hdf5_shape(object, &info.shape, &fault) == OK)
        return add_dataset(survey, object, &info, error);
    TRY(pool_printf(survey->pool, &info.fault, error, "%s", fault.message));
    return vector_append(&survey->capture->datasets, &info, 1, sizeof info, survey->pool, error);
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

static Status open_dataset(const Capture *capture, const char *name, Pool *pool, Dataset *dataset, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t object;
    *dataset = (Dataset){0};
    if (!hdf5_exists(capture->file, name))
        return H5Lexists(capture->file, name, H5P_DEFAULT) > 0
                   ? FAIL(error, "is a link to a file or dataset that is missing")
                   : OK;
    TRY(hdf5_hold(H5Oopen(capture->file, name, H5P_DEFAULT), &scratch, &object, error));
    return H5Iget_type(object) == H5I_DATASET ? hdf5_store_open(capture->file, name, pool, &dataset->store, error) : OK;
}

static Status open_variable(const Capture *capture, const char *name, Pool *pool, Dataset *dataset, Error *error) {
    TRY(open_dataset(capture, name, pool, dataset, error));
    dataset->column_major = true;
    return OK;
}

Status hdf5_capture_open(Capture *capture, bool from_matlab, Pool *pool, Error *error) {
    Survey survey = {capture, pool, error, from_matlab};
    capture->format = from_matlab ? "MATLAB 7.3" : "HDF5";
    capture->open = from_matlab ? open_variable : open_dataset;
    TRY(hdf5_hold(H5Fopen(capture->path, H5F_ACC_RDONLY, H5P_DEFAULT), pool, &capture->file, error));
    TRY(hdf5_read_attributes(capture->file, pool, &capture->attributes, error));
    herr_t code = H5Lvisit(capture->file, H5_INDEX_NAME, H5_ITER_INC, visit_link, &survey);
    return survey.failed ? FAILED : hdf5_check(code, error);
}
