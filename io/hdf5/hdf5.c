#include "io/hdf5/hdf5.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// After a failed write, the library's own exit handler crashes.
static void start_library(void) {
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

Status hdf5_enter_thread(Error *error) {
    hbool_t safe = false;
    start_library();
    H5is_library_threadsafe(&safe);
    return safe ? OK : FAIL(error, "several devices or ranks need an HDF5 library that was built thread-safe");
}

// A failed system call's account is long, and quotes strerror somewhere in it.
static herr_t note_innermost(unsigned depth, const H5E_error2_t *record, void *error) {
    static const char marker[] = "error message = '";
    const char *quote = strstr(record->desc, marker);
    if (depth == 0 && quote)
        error_set(error, "%.*s", (int)strcspn(quote + strlen(marker), "'"), quote + strlen(marker));
    else if (depth == 0)
        error_set(error, "%s", record->desc);
    return 0;
}

Status hdf5_check(herr_t code, Error *error) {
    if (code >= 0)
        return OK;
    error_set(error, "HDF5 failed");
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_innermost, error);
    H5Eclear2(H5E_DEFAULT); // the library leaks the errors of a thread that ends with some
    if (strstr(error->message, "version number"))
        error_append(error, "; it is damaged, or in a format newer than HDF5 %d.%d reads", H5_VERS_MAJOR,
                     H5_VERS_MINOR);
    return FAILED;
}

static void release_id(void *id) {
    if (*(hid_t *)id >= 0)
        H5Idec_ref(*(hid_t *)id);
}

Status hdf5_hold(hid_t created, Pool *pool, hid_t *id, Error *error) {
    TRY(hdf5_check(created < 0 ? -1 : 0, error));
    hid_t *held;
    *id = created;
    if (NEW(held, 1, pool, error) != OK) {
        release_id(id);
        return FAILED;
    }
    *held = created;
    return pool_hold(pool, held, release_id, error);
}

bool hdf5_recognises(const char *path) {
    start_library();
    return H5Fis_hdf5(path) > 0;
}

// The superblock follows a user block of 0, 512, 1024 or more bytes. Bit 0 of its flags marks the file as open, but
// releases before 1.8 left bits 0 and 1 set in every file.
bool hdf5_is_unclosed(const char *path) {
    enum { VERSION_AT = 8, NEW_FLAGS_AT = 11, OLD_FLAGS_AT = 20 };
    unsigned char block[OLD_FLAGS_AT + 1];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool found = false;
    if (file < 0)
        return false;
    for (off_t at = 0; !found && pread(file, block, sizeof block, at) == sizeof block; at = at ? 2 * at : 512)
        found = memcmp(block, "\x89HDF\r\n\x1a\n", VERSION_AT) == 0;
    close(file);
    return found && (block[block[VERSION_AT] < 2 ? OLD_FLAGS_AT : NEW_FLAGS_AT] & 3) == 1;
}

Status hdf5_open_known(const char *path, Pool *pool, hid_t *file, Error *error) {
    if (hdf5_hold(H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT), pool, file, error) == OK)
        return OK;
    if (strcmp(error->message, strerror(EWOULDBLOCK)) == 0) // of its lock
        return FAIL(error, "is locked: another program still has it open for writing; close it there, or wait");
    if (hdf5_is_unclosed(path))
        error_prepend(error, "its writer still has it open, or never closed it. If the writer has stopped, `h5clear -s "
                             "--increment` on a copy may recover what was flushed. HDF5 says: ");
    return FAILED;
}

Status hdf5_open(const char *path, Pool *pool, hid_t *file, Error *error) {
    struct stat status;
    start_library();
    if (access(path, R_OK) != 0 || stat(path, &status) != 0)
        return FAIL(error, "%s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode) || H5Fis_hdf5(path) == 0)
        return FAIL(error, "%s: not an HDF5 file", path);
    TRY_AT(hdf5_open_known(path, pool, file, error), error, "%s: ", path);
    return OK;
}

Status hdf5_create(const char *path, Pool *pool, Hdf5Output **file, Error *error) {
    hid_t access;
    start_library();
    TRY(NEW(*file, 1, pool, error));
    TRY(output_create(path, pool, &(*file)->output, error));
    TRY(hdf5_hold(H5Pcreate(H5P_FILE_ACCESS), pool, &access, error));
    TRY(hdf5_check(H5Pset_fclose_degree(access, H5F_CLOSE_STRONG), error));
    (*file)->id = H5Fcreate((*file)->output->partial, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    TRY_AT(hdf5_note_write(hdf5_check((*file)->id < 0 ? -1 : 0, error)), error, "%s: cannot write: ", path);
    return pool_hold(pool, &(*file)->id, release_id, error);
}

static atomic_bool has_failed_to_write;

Status hdf5_note_write(Status status) {
    if (status != OK)
        has_failed_to_write = true;
    return status;
}

bool hdf5_write_has_failed(void) {
    return has_failed_to_write;
}

Status hdf5_close(Hdf5Output *file, Error *error) {
    TRY(hdf5_check(H5Fflush(file->id, H5F_SCOPE_LOCAL), error));
    hid_t id = file->id;
    file->id = H5I_INVALID_HID;
    return hdf5_check(H5Fclose(id), error);
}

bool hdf5_exists(hid_t parent, const char *path) {
    htri_t exists = H5Oexists_by_name(parent, path, H5P_DEFAULT);
    return hdf5_check(exists, &(Error){""}) == OK && exists;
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

Status hdf5_create_array(hid_t parent, const char *path, hid_t type, const hsize_t *shape, int rank, Pool *pool,
                         hid_t *dataset, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t space, link;
    TRY(hdf5_hold(H5Screate_simple(rank, shape, NULL), &scratch, &space, error));
    TRY(hdf5_hold(H5Pcreate(H5P_LINK_CREATE), &scratch, &link, error));
    TRY(hdf5_check(H5Pset_create_intermediate_group(link, true), error));
    return hdf5_hold(H5Dcreate2(parent, path, type, space, link, H5P_DEFAULT, H5P_DEFAULT), pool, dataset, error);
}

Status hdf5_write_array(hid_t parent, const char *path, hid_t type, const hsize_t *shape, int rank, const void *values,
                        Pool *pool, hid_t *dataset, Error *error) {
    TRY(hdf5_create_array(parent, path, type, shape, rank, pool, dataset, error));
    return hdf5_check(H5Dwrite(*dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), error);
}

Status hdf5_element_type(Element element, Pool *pool, hid_t *type, Error *error) {
    hid_t part = element_bits(element) == 16 ? H5T_NATIVE_INT16 : H5T_NATIVE_FLOAT;
    if (element_parts(element) == 1)
        return hdf5_hold(H5Tcopy(part), pool, type, error);
    TRY(hdf5_hold(H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part)), pool, type, error));
    TRY(hdf5_check(H5Tinsert(*type, "r", 0, part), error));
    return hdf5_check(H5Tinsert(*type, "i", H5Tget_size(part), part), error);
}

static Status select_box(hid_t dataset, const hsize_t *start, const hsize_t *count, Pool *pool, hid_t *in_memory,
                         hid_t *in_file, Error *error) {
    TRY(hdf5_hold(H5Dget_space(dataset), pool, in_file, error));
    TRY(hdf5_check(H5Sselect_hyperslab(*in_file, H5S_SELECT_SET, start, NULL, count, NULL), error));
    return hdf5_hold(H5Screate_simple(H5Sget_simple_extent_ndims(*in_file), count, NULL), pool, in_memory, error);
}

Status hdf5_read_box(hid_t dataset, hid_t type, const hsize_t *start, const hsize_t *count, void *data, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t in_memory, in_file;
    TRY(select_box(dataset, start, count, &scratch, &in_memory, &in_file, error));
    return hdf5_check(H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, data), error);
}

Status hdf5_write_box(hid_t dataset, hid_t type, const hsize_t *start, const hsize_t *count, const void *data,
                      Error *error) {
    SCOPED Pool scratch = {0};
    hid_t in_memory, in_file;
    TRY(select_box(dataset, start, count, &scratch, &in_memory, &in_file, error));
    return hdf5_check(H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, data), error);
}
