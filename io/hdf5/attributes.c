#include "io/hdf5/hdf5.h"

enum { MAX_LISTED_NUMBERS = 16, MAX_LISTED_PAIRS = 1024 };

static Status read_text(hid_t attribute, hid_t type, cJSON **value, Error *error) {
    SCOPED Pool scratch = {0};
    char *text = NULL;
    if (H5Tis_variable_str(type) > 0) {
        TRY(hdf5_check(H5Aread(attribute, type, &text), error));
        *value = cJSON_CreateString(text ? text : "");
        H5free_memory(text);
        return OK;
    }
    hid_t terminated;
    TRY(hdf5_hold(H5Tcopy(type), &scratch, &terminated, error));
    TRY(hdf5_check(H5Tset_size(terminated, H5Tget_size(type) + 1), error));
    TRY(hdf5_check(H5Tset_strpad(terminated, H5T_STR_NULLTERM), error));
    TRY(NEW(text, H5Tget_size(terminated), &scratch, error));
    TRY(hdf5_check(H5Aread(attribute, terminated, text), error));
    *value = cJSON_CreateString(text);
    return OK;
}

static bool holds_pairs(hid_t space) {
    hsize_t shape[H5S_MAX_RANK];
    return H5Sget_simple_extent_dims(space, shape, NULL) == 2 && shape[0] <= MAX_LISTED_PAIRS && shape[1] == 2;
}

static Status read_pairs(hid_t attribute, size_t count, cJSON **value, Error *error) {
    double pairs[MAX_LISTED_PAIRS][2];
    TRY(hdf5_check(H5Aread(attribute, H5T_NATIVE_DOUBLE, pairs), error));
    *value = cJSON_CreateArray();
    for (size_t p = 0; p < count; p++)
        cJSON_AddItemToArray(*value, cJSON_CreateDoubleArray(pairs[p], 2));
    return OK;
}

static Status read_value(hid_t object, const char *name, cJSON **value, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t attribute, type, space;
    TRY(hdf5_hold(H5Aopen(object, name, H5P_DEFAULT), &scratch, &attribute, error));
    TRY(hdf5_hold(H5Aget_type(attribute), &scratch, &type, error));
    TRY(hdf5_hold(H5Aget_space(attribute), &scratch, &space, error));
    H5T_class_t class = H5Tget_class(type);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    if (class == H5T_STRING && count == 1)
        return read_text(attribute, type, value, error);
    bool is_numeric = class == H5T_INTEGER || class == H5T_FLOAT;
    if (is_numeric && count > 2 && holds_pairs(space))
        return read_pairs(attribute, (size_t)count / 2, value, error);
    if (!is_numeric || count < 1 || count > MAX_LISTED_NUMBERS) {
        *value = cJSON_CreateNull();
        return OK;
    }
    double numbers[MAX_LISTED_NUMBERS];
    TRY(hdf5_check(H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers), error));
    *value = count == 1 ? cJSON_CreateNumber(numbers[0]) : cJSON_CreateDoubleArray(numbers, (int)count);
    return OK;
}

// One attribute that cannot be read does not spoil a file. It is null, which is an error to whoever needs it.
static herr_t add_attribute(hid_t object, const char *name, const H5A_info_t *info, void *attributes) {
    (void)info;
    cJSON *value = NULL;
    Error ignored;
    json_set(attributes, name, read_value(object, name, &value, &ignored) == OK ? value : cJSON_CreateNull());
    return 0;
}

Status hdf5_read_attributes(hid_t object, Pool *pool, cJSON **attributes, Error *error) {
    TRY(json_hold(cJSON_CreateObject(), pool, attributes, error));
    return hdf5_check(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, add_attribute, *attributes), error);
}

Status hdf5_read_attribute(hid_t object, const char *name, Pool *pool, cJSON **value, Error *error) {
    htri_t exists = H5Aexists(object, name);
    *value = NULL;
    TRY(hdf5_check(exists, error));
    if (!exists)
        return OK;
    Error ignored;
    return json_hold(read_value(object, name, value, &ignored) == OK ? *value : cJSON_CreateNull(), pool, value, error);
}

Status hdf5_write_attribute(hid_t object, const char *name, hid_t type, const void *values, size_t count,
                            Error *error) {
    SCOPED Pool scratch = {0};
    hid_t space, attribute;
    TRY(hdf5_hold(count == 1 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &(hsize_t){count}, NULL), &scratch, &space,
                  error));
    TRY(hdf5_hold(H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT), &scratch, &attribute, error));
    return hdf5_check(H5Awrite(attribute, type, values), error);
}

Status hdf5_write_pairs(hid_t object, const char *name, const cJSON *list, Error *error) {
    SCOPED Pool scratch = {0};
    hsize_t shape[] = {(hsize_t)cJSON_GetArraySize(list), 2};
    hid_t space, attribute;
    double *numbers, *next;
    TRY(NEW(numbers, 2 * shape[0], &scratch, error));
    next = numbers;
    for (const cJSON *pair = list->child; pair; pair = pair->next) {
        *next++ = pair->child->valuedouble;
        *next++ = pair->child->next->valuedouble;
    }
    TRY(hdf5_hold(H5Screate_simple(2, shape, NULL), &scratch, &space, error));
    TRY(hdf5_hold(H5Acreate2(object, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT), &scratch, &attribute,
                  error));
    return hdf5_check(H5Awrite(attribute, H5T_NATIVE_DOUBLE, numbers), error);
}

Status hdf5_text_type(Pool *pool, hid_t *type, Error *error) {
    TRY(hdf5_hold(H5Tcopy(H5T_C_S1), pool, type, error));
    TRY(hdf5_check(H5Tset_size(*type, H5T_VARIABLE), error));
    return hdf5_check(H5Tset_cset(*type, H5T_CSET_UTF8), error);
}

Status hdf5_write_text(hid_t object, const char *name, const char *text, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t type;
    TRY(hdf5_text_type(&scratch, &type, error));
    return hdf5_write_attribute(object, name, type, (const void *)&text, 1, error);
}
