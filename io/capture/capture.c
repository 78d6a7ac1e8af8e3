#include "io/capture/capture.h"

#include "io/capture/formats/formats.h"
#include "io/hdf5/hdf5.h"
#include "pipeline/base/numeric.h"
#include "pipeline/model/truth.h"

#include <string.h>

static Status open_format(Capture *capture, const RawLayout *raw, Pool *pool, Error *error) {
    bool is_raw = raw->raw_type != NO_CHOICE;
    if (!is_raw && (raw->byte_order != NO_CHOICE || raw->header_bytes != UNSET))
        return FAIL(error, "byte_order and header_bytes are for raw files, which need a raw_type too");
    if (!is_raw && is_sigmf(capture->path))
        return sigmf_open(capture, pool, error);

    InputFile file;
    unsigned char start[SIGNATURE_BYTES];
    TRY(input_file_open(capture->path, pool, &file, error));
    TRY(signature_read(file, start, error));
    bool is_hdf5 = hdf5_recognises(capture->path);
    bool describes_itself = is_hdf5 || is_npy(start) || is_matlab_5(start) || is_wav(start);
    if (!describes_itself)
        TRY(refuse_compressed(start, error));
    if (!describes_itself && raw->header_bytes == UNSET)
        TRY(refuse_foreign(start, error));
    if (is_raw && raw->header_bytes == UNSET && (describes_itself || is_sigmf_metadata(capture->path)))
        return FAIL(error, "is not raw, and describes its own samples; leave out raw_type");
    if (is_raw && raw->header_bytes == UNSET && is_text_of_numbers(start, file.bytes))
        return FAIL(error, "is not raw, but text; leave out raw_type");
    if (is_raw)
        return raw_open(capture, file, raw, pool, error);
    if (is_hdf5)
        return hdf5_capture_open(capture, memcmp(start, "MATLAB", 6) == 0, pool, error);
    if (is_npy(start))
        return npy_open(capture, file, pool, error);
    if (is_wav(start))
        return wav_open(capture, file, start, pool, error);
    if (is_matlab_4(start) || is_matlab_5(start))
        return matlab_open(capture, file, start, pool, error);
    if (is_text(start, file.bytes) && *start != '{') // as a config does
        TRY(text_open(capture, file, pool, error));
    if (capture->format)
        return OK;
    return FAIL(error,
                "%snot an HDF5 file, nor MATLAB, .npy, SigMF, WAV or columns of numbers; for raw I/Q, give its "
                "raw_type, as in --set "
                "input.raw_type=int16, or float32 for GNU Radio's complex",
                file.bytes ? "" : "is empty: ");
}

// Some recorders write every attribute as text.
static void read_quoted_numbers(cJSON *attributes) {
    for (cJSON *item = attributes->child, *next; item; item = next) {
        SCOPED Pool scratch = {0};
        const char *text = is_radar_value(item->string) ? cJSON_GetStringValue(item) : NULL;
        cJSON *parsed;
        Error ignored;
        next = item->next;
        if (text && json_parse(text, &scratch, &parsed, &ignored) == OK && cJSON_IsNumber(parsed))
            json_set(attributes, item->string, cJSON_CreateNumber(parsed->valuedouble));
    }
}

static Status create(const char *path, Pool *pool, Capture **capture, Error *error) {
    TRY(NEW(*capture, 1, pool, error));
    **capture = (Capture){.path = path, .file = H5I_INVALID_HID};
    return json_hold(cJSON_CreateObject(), pool, &(*capture)->attributes, error);
}

Status capture_of_store(const char *name, Store *store, const RawLayout *raw, Pool *pool, Capture **capture,
                        Error *error) {
    if (raw->raw_type != NO_CHOICE || raw->byte_order != NO_CHOICE || raw->header_bytes != UNSET)
        return FAIL(error, "%s: is no raw file; leave out input.raw_type, byte_order and header_bytes", name);
    TRY(create(name, pool, capture, error));
    (*capture)->format = "memory";
    return capture_hold_only(*capture, (Dataset){store}, pool, error);
}

Status capture_open(const char *path, const RawLayout *raw, Pool *pool, Capture **capture, Error *error) {
    TRY(create(path, pool, capture, error));
    TRY_AT(open_format(*capture, raw, pool, error), error, "%s: ", path);
    read_quoted_numbers((*capture)->attributes);
    return OK;
}

Status capture_attributes_of(const Capture *capture, const char *name, Pool *pool, cJSON **attributes, Error *warning,
                             Error *error) {
    TRY(json_hold(cJSON_CreateObject(), pool, attributes, error));
    for (const cJSON *item = capture->attributes->child; item; item = item->next)
        if (!strchr(item->string, '/') && is_radar_value(item->string))
            json_set(*attributes, item->string, cJSON_Duplicate(item, true));
    if (capture->add_attributes)
        TRY(capture->add_attributes(capture, name, *attributes, warning, error));
    read_quoted_numbers(*attributes);
    return OK;
}

bool capture_includes(const char *path, const char *other) {
    return file_same(path, other) || (is_sigmf(path) ? sigmf_includes : hdf5_includes)(path, other);
}

Status capture_check_distinct(const char *const *paths, size_t count, Error *error) {
    for (size_t m = 0; m < count; m++)
        for (size_t d = 0; d < count && is_sigmf_metadata(paths[m]); d++)
            if (sigmf_is_pair(paths[m], paths[d]))
                return FAIL(error, "%s and %s are one recording, which would be read twice; give only the first",
                            paths[m], paths[d]);
    return OK;
}

Rows capture_truth(const Capture *capture, Pool *pool) {
    Rows truth;
    Error ignored;
    bool has_truth = capture->file >= 0 &&
                     hdf5_read_table(capture->file, truth_table.name, &truth_table, pool, &truth, &ignored) == OK;
    return has_truth ? truth : (Rows){0};
}
