#include "io/hdf5_samples.h"

#include "pipeline/numeric.h"

#include <string.h>

// Large enough that a compressed chunk which spans several CPIs is seldom inflated twice.
#define CHUNK_CACHE_BYTES (256 * MIB)
enum { CHUNK_CACHE_SLOTS = 12421 };

// HDF5 converts compounds slowly and plain numbers fast. So samples are read as pairs of their stored numbers, which
// is normally no conversion at all, and those are then converted if they have to be.
typedef struct {
    Array array;
    hid_t dataset, pair, stored_number, given_number;
    Pool *pool;
    void *staging; // for numbers that shrink
    size_t staging_bytes;
} Samples;

static bool member_is(hid_t type, unsigned member, const char *name) {
    char *own = H5Tget_member_name(type, member);
    H5T_class_t class = H5Tget_member_class(type, member);
    bool same = own && strcasecmp(own, name) == 0;
    H5free_memory(own);
    return same && (class == H5T_INTEGER || class == H5T_FLOAT);
}

bool hdf5_complex_members(hid_t type, unsigned members[2]) {
    static const char *const names[][2] = {{"r", "i"}, {"real", "imag"}, {"re", "im"}, {"i", "q"}};
    if (H5Tget_class(type) != H5T_COMPOUND || H5Tget_nmembers(type) != 2)
        return false;
    for (size_t n = 0; n < COUNT(names); n++) {
        for (members[0] = 0; members[0] < 2; members[0]++) {
            members[1] = 1 - members[0];
            if (member_is(type, members[0], names[n][0]) && member_is(type, members[1], names[n][1]))
                return true;
        }
    }
    return false;
}

Status hdf5_type_name(hid_t type, Pool *pool, const char **name, Error *error) {
    SCOPED Pool scratch = {0};
    unsigned members[2];
    hid_t number = type;
    bool is_complex = hdf5_complex_members(type, members);
    if (is_complex)
        TRY(hdf5_hold(H5Tget_member_type(type, 0), &scratch, &number, error));
    H5T_class_t class = H5Tget_class(number);
    if (class != H5T_INTEGER && class != H5T_FLOAT) {
        *name = class == H5T_COMPOUND ? "table" : class == H5T_STRING ? "text" : "other";
        return OK;
    }
    const char *kind = class == H5T_FLOAT ? "float" : H5Tget_sign(number) == H5T_SGN_NONE ? "uint" : "int";
    return pool_printf(pool, name, error, "%s%s%zu", is_complex ? "complex " : "", kind, 8 * H5Tget_size(number));
}

Status hdf5_shape(hid_t dataset, Shape *shape, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t space;
    hsize_t lengths[H5S_MAX_RANK];
    TRY(hdf5_hold(H5Dget_space(dataset), &scratch, &space, error));
    int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    TRY(hdf5_check(rank, error));
    if (rank > MAX_RANK)
        return FAIL(error, "%d axes are more than the limit of %d", rank, MAX_RANK);
    *shape = (Shape){.rank = (size_t)rank};
    for (int d = 0; d < rank; d++)
        shape->length[d] = lengths[d];
    return OK;
}

static Status read_samples(Array *array, const Box *box, void *data, Error *error) {
    Samples *self = (Samples *)array;
    hsize_t start[MAX_RANK], count[MAX_RANK];
    for (size_t d = 0; d < array->shape.rank; d++) {
        start[d] = box->start[d];
        count[d] = box->count[d];
    }
    size_t samples = box_size(box, array->shape.rank);
    size_t stored_bytes = samples * H5Tget_size(self->pair), bytes = samples * element_size(array->element);
    if (stored_bytes > max_size(bytes, self->staging_bytes)) {
        if (!(self->staging = pool_alloc(self->pool, 2, stored_bytes, error)))
            return FAILED;
        self->staging_bytes = 2 * stored_bytes;
    }
    void *landing = stored_bytes > bytes ? self->staging : data;
    TRY(hdf5_read_box(self->dataset, self->pair, start, count, landing, error));
    TRY(hdf5_check(H5Tconvert(self->stored_number, self->given_number, 2 * samples, landing, NULL, H5P_DEFAULT),
                   error));
    if (landing != data)
        memcpy(data, landing, bytes);
    return OK;
}

static void choose_element(Samples *self) {
    size_t size = H5Tget_size(self->stored_number);
    bool integer = H5Tget_class(self->stored_number) == H5T_INTEGER;
    bool is_unsigned = self->array.is_unsigned = integer && H5Tget_sign(self->stored_number) == H5T_SGN_NONE;
    if (integer && size == 1) {
        self->array.element = ELEMENT_INT8;
        self->given_number = is_unsigned ? H5T_NATIVE_UINT8 : H5T_NATIVE_INT8;
    } else if (integer && size == 2) {
        self->array.element = ELEMENT_INT16;
        self->given_number = is_unsigned ? H5T_NATIVE_UINT16 : H5T_NATIVE_INT16;
    } else if (integer && size == 4) {
        self->array.element = ELEMENT_INT32;
        self->given_number = is_unsigned ? H5T_NATIVE_UINT32 : H5T_NATIVE_INT32;
    } else {
        self->array.element = ELEMENT_COMPLEX64;
        self->given_number = H5T_NATIVE_FLOAT;
    }
}

static Status choose_types(Samples *self, Pool *pool, Error *error) {
    hid_t type, imaginary;
    unsigned members[2];
    const char *name;
    TRY(hdf5_hold(H5Dget_type(self->dataset), pool, &type, error));
    TRY(hdf5_type_name(type, pool, &name, error));
    if (!hdf5_complex_members(type, members))
        return FAIL(error, "its type is %s; I/Q is a compound of {r, i}, {real, imag}, {re, im} or {I, Q}", name);
    TRY(hdf5_hold(H5Tget_member_type(type, members[0]), pool, &self->stored_number, error));
    TRY(hdf5_hold(H5Tget_member_type(type, members[1]), pool, &imaginary, error));
    if (H5Tequal(self->stored_number, imaginary) <= 0)
        return FAIL(error, "its real and imaginary parts have different types");

    size_t size = H5Tget_size(self->stored_number);
    TRY(hdf5_hold(H5Tcreate(H5T_COMPOUND, 2 * size), pool, &self->pair, error));
    for (size_t part = 0; part < 2; part++) {
        char *member = H5Tget_member_name(type, members[part]);
        herr_t code = H5Tinsert(self->pair, member, part * size, self->stored_number);
        H5free_memory(member);
        TRY(hdf5_check(code, error));
    }
    choose_element(self);
    if (self->array.is_unsigned && self->array.element == ELEMENT_COMPLEX64)
        return FAIL(error, "its type is %s; unsigned samples have 8, 16 or 32 bits", name);
    return OK;
}

static Status check_filters(hid_t dataset, Pool *pool, Error *error) {
    hid_t layout;
    TRY(hdf5_hold(H5Dget_create_plist(dataset), pool, &layout, error));
    for (int f = 0; f < H5Pget_nfilters(layout); f++) {
        char name[64] = "";
        H5Z_filter_t filter = H5Pget_filter2(layout, (unsigned)f, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return FAIL(error, "it is compressed with filter %d (%s), which this HDF5 library lacks", filter, name);
    }
    return OK;
}

Status hdf5_samples_open(hid_t file, const char *path, const char *name, Pool *pool, Array **array, Error *error) {
    Samples *self;
    hid_t access;
    TRY(NEW(self, 1, pool, error));
    *self = (Samples){.array = {.path = path, .name = name, .read = read_samples}, .pool = pool};
    *array = &self->array;
    TRY(hdf5_hold(H5Pcreate(H5P_DATASET_ACCESS), pool, &access, error));
    TRY(hdf5_check(H5Pset_chunk_cache(access, CHUNK_CACHE_SLOTS, CHUNK_CACHE_BYTES, 1), error));
    TRY(hdf5_hold(H5Dopen2(file, name, access), pool, &self->dataset, error));
    TRY(choose_types(self, pool, error));
    TRY(check_filters(self->dataset, pool, error));
    return hdf5_shape(self->dataset, &self->array.shape, error);
}
