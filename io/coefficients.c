#include "io/coefficients.h"

#include "io/hdf5_samples.h"
#include "pipeline/numeric.h"

// They go into the resolved config, which has to stay small enough to be loaded again.
enum { MAX_COEFFICIENTS = 1 << 20 };

typedef struct {
    size_t count;
    Error names; // of the datasets, joined by commas
} Survey;

static herr_t note_dataset(hid_t root, const char *name, const H5L_info_t *link, void *context) {
    SCOPED Pool scratch = {0};
    Survey *survey = context;
    Error ignored;
    hid_t dataset;
    if (link->type == H5L_TYPE_HARD && hdf5_hold(H5Dopen2(root, name, H5P_DEFAULT), &scratch, &dataset, &ignored) == OK)
        error_append(&survey->names, "%s/%s", survey->count++ ? ", " : "", name);
    return 0;
}

static Status choose_dataset(hid_t file, const char **name, Pool *pool, Error *error) {
    Survey survey = {0};
    if (*name && hdf5_exists(file, *name))
        return OK;
    TRY(hdf5_check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note_dataset, &survey), error));
    if (survey.count == 0)
        return FAIL(error, "has no datasets");
    if (*name)
        return FAIL(error, "has no dataset %.200s; \"dataset\" can be %.500s", *name, survey.names.message);
    if (survey.count > 1)
        return FAIL(error, "has %zu datasets; \"dataset\" can be %.500s", survey.count, survey.names.message);
    return pool_printf(pool, name, error, "%s", survey.names.message);
}

static Status read_shape(hid_t dataset, Matrix *matrix, Error *error) {
    Shape shape;
    TRY(hdf5_shape(dataset, &shape, error));
    if (shape.rank < 1 || shape.rank > 2)
        return FAIL(error, "has %zu axes; coefficients have 1 or 2", shape.rank);
    *matrix = (Matrix){shape.rank == 2 ? shape.length[0] : 1, shape.length[shape.rank - 1]};
    if (matrix->rows == 0 || matrix->columns == 0 || matrix->rows > MAX_COEFFICIENTS / matrix->columns)
        return FAIL(error, "is %s; expected 1 to %d coefficients", shape_text(&shape).text, MAX_COEFFICIENTS);
    return OK;
}

static Status read_real(hid_t dataset, Matrix *matrix, Error *error) {
    SCOPED Pool scratch = {0};
    size_t count = matrix->rows * matrix->columns;
    double *numbers;
    TRY(NEW(numbers, count, &scratch, error));
    TRY(hdf5_check(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers), error));
    for (size_t i = 0; i < count; i++)
        matrix->items[i] = numbers[i];
    return OK;
}

// HDF5 matches the members of compounds by name.
static Status read_complex(hid_t dataset, hid_t type, const unsigned members[2], Matrix *matrix, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t pair;
    TRY(hdf5_hold(H5Tcreate(H5T_COMPOUND, sizeof *matrix->items), &scratch, &pair, error));
    for (size_t part = 0; part < 2; part++) {
        char *member = H5Tget_member_name(type, members[part]);
        herr_t code = H5Tinsert(pair, member, part * sizeof(double), H5T_NATIVE_DOUBLE);
        H5free_memory(member);
        TRY(hdf5_check(code, error));
    }
    return hdf5_check(H5Dread(dataset, pair, H5S_ALL, H5S_ALL, H5P_DEFAULT, matrix->items), error);
}

static Status read_dataset(hid_t file, const char *name, Pool *pool, Matrix *matrix, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t dataset, type;
    unsigned members[2];
    TRY(hdf5_hold(H5Dopen2(file, name, H5P_DEFAULT), &scratch, &dataset, error));
    TRY(hdf5_hold(H5Dget_type(dataset), &scratch, &type, error));
    bool is_complex = hdf5_complex_members(type, members);
    if (!is_complex && H5Tget_class(type) != H5T_FLOAT && H5Tget_class(type) != H5T_INTEGER)
        return FAIL(error, "holds neither real nor complex numbers");
    TRY(read_shape(dataset, matrix, error));
    TRY(NEW(matrix->items, matrix->rows * matrix->columns, pool, error));
    return is_complex ? read_complex(dataset, type, members, matrix, error) : read_real(dataset, matrix, error);
}

Status coefficients_read(const char *path, const char *dataset, Pool *pool, Matrix *matrix, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t file;
    TRY(hdf5_open(path, &scratch, &file, error));
    TRY_AT(choose_dataset(file, &dataset, &scratch, error), error, "%s: ", path);
    TRY_AT(read_dataset(file, dataset, pool, matrix, error), error, "%s: %s: ", path, dataset);
    return OK;
}
