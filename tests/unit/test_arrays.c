// Properties of the readers on seeded random cases.
#include "io/capture/formats/formats.h"
#include "io/hdf5/hdf5.h"
#include "pipeline/base/numeric.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum { IN_C_ORDER, IN_FORTRAN_ORDER, IN_MATLAB_ORDER, IN_CHUNKS, IN_MATLAB_CHUNKS, KEEPINGS } Keeping;

// Deals the prime factors of `size` out among the axes.
static Shape random_shape(size_t size) {
    Shape shape = {random_between(1, 4), {1, 1, 1, 1}};
    for (size_t factor = 2; size > 1; factor++)
        for (; size % factor == 0; size /= factor)
            shape.length[random_between(0, shape.rank - 1)] *= factor;
    return shape;
}

static size_t flat_index(const Shape *shape, const size_t *index, bool first_fastest) {
    size_t flat = 0;
    for (size_t n = 0; n < shape->rank; n++) {
        size_t d = first_fastest ? shape->rank - 1 - n : n;
        flat = flat * shape->length[d] + index[d];
    }
    return flat;
}

static void unravel(size_t flat, const size_t *lengths, size_t rank, size_t *index) {
    for (size_t d = rank; d-- > 0; flat /= lengths[d])
        index[d] = flat % lengths[d];
}

static Store *chunked_store(const char *path, const Shape *shape, const float complex *samples) {
    SCOPED Pool writing = {0};
    hsize_t lengths[MAX_RANK], chunk[MAX_RANK];
    hid_t file, type, space, layout, dataset;
    Capture *capture;
    Dataset opened;
    for (size_t d = 0; d < shape->rank; d++) {
        lengths[d] = shape->length[d];
        chunk[d] = random_between(divide_up(shape->length[d], 5), shape->length[d]);
    }
    MUST(hdf5_hold(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), &writing, &file, &error));
    MUST(hdf5_element_type(ELEMENT_COMPLEX64, &writing, &type, &error));
    MUST(hdf5_hold(H5Screate_simple((int)shape->rank, lengths, NULL), &writing, &space, &error));
    MUST(hdf5_hold(H5Pcreate(H5P_DATASET_CREATE), &writing, &layout, &error));
    MUST(hdf5_check(H5Pset_chunk(layout, (int)shape->rank, chunk), &error));
    MUST(hdf5_check(random_between(0, 1) ? H5Pset_shuffle(layout) : 0, &error));
    MUST(hdf5_check(random_between(0, 1) ? H5Pset_deflate(layout, 1) : 0, &error));
    MUST(hdf5_hold(H5Dcreate2(file, "iq", type, space, H5P_DEFAULT, layout, H5P_DEFAULT), &writing, &dataset, &error));
    MUST(hdf5_check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, samples), &error));
    pool_release(&writing);
    MUST(capture_open(path, &(RawLayout){NO_CHOICE, NO_CHOICE, UNSET}, &pool, &capture, &error));
    MUST(capture->open(capture, "iq", &pool, &opened, &error));
    return opened.store;
}

// Each sample's value is its place in the file.
static Array *random_array(Keeping keeping, size_t size) {
    char path[] = P_tmpdir "/radarchain-test-XXXXXX";
    int descriptor = mkstemp(path);
    float complex *samples = allocate(size, sizeof *samples);
    Shape shape = random_shape(size);
    Dataset dataset = {.column_major = keeping == IN_MATLAB_ORDER || keeping == IN_MATLAB_CHUNKS};
    InputFile file;
    Array *array;
    for (size_t i = 0; i < size; i++)
        samples[i] = (float)i * (1 - I);
    CHECK(write(descriptor, samples, size * sizeof *samples) == (ssize_t)(size * sizeof *samples), "cannot write");
    close(descriptor);
    MUST(input_file_open(path, &pool, &file, &error));
    if (keeping >= IN_CHUNKS)
        dataset.store = chunked_store(path, &shape, samples);
    else
        MUST(store_in_file(file, 0, &shape, keeping == IN_FORTRAN_ORDER ? FIRST_AXIS_FASTEST : LAST_AXIS_FASTEST,
                           record_packed((Number){NUMBER_FLOAT, sizeof(float)}, 2), &pool, &dataset.store, &error));
    unlink(path);
    MUST(array_create("file", "array", &dataset, (SampleForm){0}, &pool, &array, &error));
    return array;
}

// A random box, bound for memory with its axes rotated.
static Slice random_slice(const Shape *shape, float *peak) {
    Slice slice = {.peak = peak};
    size_t bytes = sizeof(float complex), first = random_between(0, shape->rank - 1);
    for (size_t n = shape->rank; n-- > 0;) {
        size_t d = (first + n) % shape->rank;
        slice.box.count[d] = random_between(0, 1) ? shape->length[d] : random_between(1, shape->length[d]);
        slice.box.start[d] = random_between(0, shape->length[d] - slice.box.count[d]);
        slice.stride[d] = bytes;
        bytes *= slice.box.count[d];
    }
    slice.data = allocate(bytes, 1);
    return slice;
}

static void check_slice(const Array *array, Keeping keeping, const Shape *shape, const Slice *slice, uint64_t seed) {
    size_t index[MAX_RANK], highest = 0;
    for (size_t n = 0; n < box_size(&slice->box, shape->rank); n++) {
        const char *given = slice->data;
        unravel(n, slice->box.count, shape->rank, index);
        for (size_t d = 0; d < shape->rank; d++) {
            given += index[d] * slice->stride[d];
            index[d] += slice->box.start[d];
        }
        size_t place = flat_index(shape, index, array->dataset.column_major);
        if (keeping == IN_FORTRAN_ORDER) {
            unravel(place, array->shape.length, array->shape.rank, index);
            place = flat_index(&array->shape, index, true);
        }
        highest = max_size(highest, place);
        CHECK(*(const float complex *)given == (float)place * (1 - I), "seed %d: element %zu is wrong", (int)seed, n);
    }
    CHECK(*slice->peak == (float)highest, "seed %d: the peak is %g, not %zu", (int)seed, *slice->peak, highest);
}

static void any_slices_of_any_reshaping_of_any_store(void **state) {
    (void)state;
    static const size_t sizes[] = {1, 30, 360, 2310, 5040, 110880}; // the last is several pieces
    for (uint64_t seed = 0; seed < 300; seed++) {
        random_seed(seed);
        Keeping keeping = (Keeping)(seed % KEEPINGS);
        size_t size = sizes[seed / KEEPINGS % COUNT(sizes)];
        Array *array = random_array(keeping, size);
        for (int round = 0; round < 3; round++) {
            Shape shape = round == 1 ? array->shape : random_shape(size);
            float peaks[2] = {0};
            Slice slices[] = {random_slice(&shape, &peaks[0]), random_slice(&shape, &peaks[1])};
            MUST(array_read_slices(array, &shape, slices, COUNT(slices), &error));
            for (size_t s = 0; s < COUNT(slices); s++)
                check_slice(array, keeping, &shape, &slices[s], seed);
        }
        pool_release(&pool);
    }
}

// Each copy is exactly as long as its contents, so that a sanitizer sees any read past them.
static char *damaged(const char *text, size_t *length) {
    *length = random_between(0, 9) ? *length : random_between(1, *length);
    char *copy = memcpy(allocate(*length, 1), text, *length);
    for (size_t changes = random_between(1, 3); changes > 0; changes--)
        copy[random_between(0, *length - 1)] = text[random_between(0, *length - 1)];
    return copy;
}

static void a_damaged_npy_header_is_refused_or_sound(void **state) {
    (void)state;
    static const char text[] = "\x93NUMPY\1\0\x5e\0{'descr': [('re', '<i2'), ('im', '<i2')], 'fortran_order': False, "
                               "'shape': (90071, 6548, 3), }";
    size_t accepted = 0;
    NpyHeader header;
    MUST(npy_parse(text, sizeof text - 1, &header, &error));
    assert_string_equal(shape_text(&header.shape).text, "90071 x 6548 x 3");
    random_seed(1);
    for (int round = 0; round < 20000; round++) {
        size_t length = sizeof text - 1;
        const char *copy = damaged(text, &length);
        if (npy_parse(copy, length, &header, &error) != OK)
            continue;
        accepted++;
        CHECK(header.data_offset <= length && header.record.bytes == 2 * header.record.number.bytes, "round %d", round);
    }
    CHECK(accepted > 100 && accepted < 5000, "%zu were accepted", accepted);
}

static void damaged_sigmf_metadata_are_refused_or_sound(void **state) {
    (void)state;
    static const char text[] =
        "{\"global\":{\"core:datatype\":\"ci16_le\",\"core:num_channels\":1024,\"core:offset\":7},"
        "\"captures\":[{\"core:header_bytes\":1e15,\"core:frequency\":-1},{}]}";
    size_t accepted = 0;
    random_seed(2);
    for (int round = 0; round < 20000; round++, pool_release(&pool)) {
        size_t length = sizeof text - 1;
        const char *copy = damaged(text, &length), *ended;
        cJSON *metadata, *attributes;
        SigmfHeader header;
        MUST(pool_printf(&pool, &ended, &error, "%.*s", (int)length, copy));
        MUST(json_hold(cJSON_CreateObject(), &pool, &attributes, &error));
        if (json_parse(ended, &pool, &metadata, &error) != OK ||
            sigmf_parse(metadata, &pool, &header, attributes, &error) != OK)
            continue;
        accepted++;
        CHECK(header.layout.number.bytes > 0 && header.layout.channels > 0 && header.layout.channels <= 1 << 16 &&
                  header.layout.header_bytes <= (size_t)1 << 53,
              "%s", ended);
    }
    CHECK(accepted > 100 && accepted < 15000, "%zu were accepted", accepted);
}

// The HDF5 library would give zeros for what has gone.
static void a_file_that_shrinks_once_it_is_open_is_an_error(void **state) {
    (void)state;
    Shape shape = {2, {64, 500}};
    Box whole = shape_box(&shape);
    float complex *samples = allocate(shape_size(&shape), sizeof *samples);
    Slice slice = slice_packed(&whole, shape.rank, sizeof *samples, samples);
    Conversion floats = {{NUMBER_FLOAT, sizeof(float)}};
    for (uint64_t seed = 0; seed < 8; seed++) {
        char path[] = P_tmpdir "/radarchain-test-XXXXXX";
        int descriptor = mkstemp(path);
        random_seed(seed);
        Store *store = chunked_store(path, &shape, samples);
        unlink(path);
        MUST(store_read(store, &shape, &slice, 1, &floats, &error));
        CHECK(ftruncate(descriptor, lseek(descriptor, 0, SEEK_END) - 100) == 0, "cannot truncate");
        close(descriptor);
        CHECK(store_read(store, &shape, &slice, 1, &floats, &error) != OK && strstr(error.message, "has shrunk"),
              "seed %d: it is read, or the cause is not named", (int)seed);
    }
}

TESTS(TEST(any_slices_of_any_reshaping_of_any_store), TEST(a_file_that_shrinks_once_it_is_open_is_an_error),
      TEST(a_damaged_npy_header_is_refused_or_sound), TEST(damaged_sigmf_metadata_are_refused_or_sound))
