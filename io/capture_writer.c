#include "io/capture_writer.h"

#include "io/hdf5.h"
#include "io/tdoa/files.h"

struct CaptureWriter {
    Hdf5Output *file;
    hid_t samples, type;
    hsize_t cpi_shape[4];
    Hdf5Table truth;
};

static Status lay_out(CaptureWriter *self, const Source *source, const cJSON *attributes, const TableType *truth,
                      Pool *pool, Error *error) {
    hid_t file = self->file->id;
    const Cube *cube = &source->cube;
    hsize_t shape[] = {source->cpis.count, cube->channels, cube->rows.length, cube->columns.length};
    for (size_t d = 0; d < 4; d++)
        self->cpi_shape[d] = d ? shape[d] : 1;
    for (const cJSON *item = attributes->child; item; item = item->next)
        if (!cJSON_IsArray(item))
            TRY(cJSON_IsString(item)
                    ? hdf5_write_text(file, item->string, item->valuestring, error)
                    : hdf5_write_attribute(file, item->string, H5T_NATIVE_DOUBLE, &item->valuedouble, 1, error));
    TRY(hdf5_element_type(cube->element, pool, &self->type, error));
    TRY(hdf5_create_array(file, "iq", self->type, shape, 4, pool, &self->samples, error));
    return hdf5_create_table(file, truth, pool, &self->truth, error);
}

Status capture_writer_create(const char *path, const Source *source, const cJSON *attributes, Pool *pool,
                             CaptureWriter **writer, Error *error) {
    TRY(NEW(*writer, 1, pool, error));
    TRY(hdf5_create(path, pool, &(*writer)->file, error));
    TRY_WRITING(lay_out(*writer, source, attributes, &truth_table, pool, error), (*writer)->file, error);
    return OK;
}

Status capture_writer_create_passive(const char *path, const Source *source, const cJSON *attributes,
                                     const Radar *radar, Pool *pool, CaptureWriter **writer, Error *error) {
    TRY(NEW(*writer, 1, pool, error));
    TRY(hdf5_create(path, pool, &(*writer)->file, error));
    TRY_WRITING(lay_out(*writer, source, attributes, emitter_table_of(radar), pool, error), (*writer)->file, error);
    TRY_WRITING(stations_write((*writer)->file->id, radar, error), (*writer)->file, error);
    return OK;
}

Status capture_writer_write(CaptureWriter *writer, size_t cpi, const void *samples, Rows truth, Error *error) {
    TRY_WRITING(hdf5_write_box(writer->samples, writer->type, (hsize_t[4]){cpi}, writer->cpi_shape, samples, error),
                writer->file, error);
    TRY_WRITING(hdf5_append(&writer->truth, truth, error), writer->file, error);
    return OK;
}

Status capture_writer_write_pulses(CaptureWriter *writer, size_t first, size_t count, const void *samples,
                                   Error *error) {
    TRY_WRITING(hdf5_write_box(writer->samples, writer->type, (hsize_t[4]){0, 0, first},
                               (hsize_t[]){1, 1, count, writer->cpi_shape[3]}, samples, error),
                writer->file, error);
    return OK;
}

Status capture_writer_commit(CaptureWriter *writer, Error *error) {
    TRY_WRITING(hdf5_close(writer->file, error), writer->file, error);
    return output_commit(&writer->file->output, 1, error);
}
