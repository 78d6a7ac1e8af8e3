#include "io/capture/capture_writer.h"

#include "io/capture/capture.h"
#include "io/hdf5/hdf5.h"
#include "io/hdf5/stations.h"
#include "pipeline/base/numeric.h"
#include "pipeline/model/truth.h"

#include <hdf5_hl.h>
#include <string.h>

struct CaptureWriter {
    Hdf5Output *file;
    hid_t samples, type;
    hsize_t transmitters, receivers, pulse_samples;
    Hdf5Table truth;
};

// PRFs and stations that are lists go into datasets. A lone position says nothing, since only differences count.
static Status write_radar_value(hid_t file, const cJSON *item, Error *error) {
    if (cJSON_IsString(item))
        return hdf5_write_text(file, item->string, item->valuestring, error);
    if (!cJSON_IsArray(item))
        return hdf5_write_attribute(file, item->string, H5T_NATIVE_DOUBLE, &item->valuedouble, 1, error);
    return strstr(item->string, "_positions_m") && item->child->next ? hdf5_write_pairs(file, item->string, item, error)
                                                                     : OK;
}

// Only a capture with several transmitters has an axis for them. Its axes then need their names, as do those of real
// samples.
static Status create_samples(CaptureWriter *self, const Source *source, Pool *pool, Error *error) {
    static const char *const names[] = {"cpi", "transmitter", "channel", "pulse", "sample"};
    const Cube *cube = &source->cube;
    hsize_t cpis = source->cpis.count;
    self->transmitters = max_size(cube->array.transmitters, 1);
    self->receivers = cube->channels / self->transmitters;
    self->pulse_samples = cube->columns.length;
    bool plain = self->transmitters == 1;
    hsize_t shape[] = {cpis, plain ? cpis : self->transmitters, self->receivers, cube->rows.length,
                       self->pulse_samples};
    TRY(hdf5_element_type(cube->element, pool, &self->type, error));
    TRY(hdf5_create_array(self->file->id, "iq", self->type, shape + plain, 5 - plain, pool, &self->samples, error));
    for (unsigned d = 0; (!plain || cube->real_samples) && d < COUNT(names) - plain; d++)
        TRY(hdf5_check(H5DSset_label(self->samples, d, names[d ? d + plain : 0]), error));
    return OK;
}

static Status lay_out(CaptureWriter *self, const Source *source, const cJSON *attributes, const TableType *truth,
                      Pool *pool, Error *error) {
    hid_t file = self->file->id;
    for (const cJSON *item = attributes->child; item; item = item->next)
        TRY(write_radar_value(file, item, error));
    TRY(create_samples(self, source, pool, error));
    return hdf5_create_table(file, truth->name, truth, pool, &self->truth, error);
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

Status capture_writer_write(CaptureWriter *writer, size_t record, size_t first_pulse, size_t pulses,
                            const void *samples, Rows truth, Error *error) {
    bool plain = writer->transmitters == 1;
    hsize_t start[] = {record, plain ? record : 0, 0, first_pulse, 0};
    hsize_t count[] = {1, writer->transmitters, writer->receivers, pulses, writer->pulse_samples};
    TRY_WRITING(hdf5_write_box(writer->samples, writer->type, start + plain, count + plain, samples, error),
                writer->file, error);
    TRY_WRITING(hdf5_append(&writer->truth, truth, error), writer->file, error);
    return OK;
}

Status capture_writer_add_series(CaptureWriter *writer, const char *name, const double *values, size_t count,
                                 Error *error) {
    SCOPED Pool scratch = {0};
    hid_t dataset;
    TRY_WRITING(hdf5_write_array(writer->file->id, name, H5T_NATIVE_DOUBLE, (hsize_t[]){count}, 1, values, &scratch,
                                 &dataset, error),
                writer->file, error);
    return OK;
}

Status capture_writer_commit(CaptureWriter *writer, Error *error) {
    TRY_WRITING(hdf5_close(writer->file, error), writer->file, error);
    return output_commit(&writer->file->output, 1, error);
}

static Status open_dataset(hid_t file, const char *name, H5D_layout_t layout, size_t rank, Pool *pool, hid_t *dataset,
                           Error *error) {
    hid_t properties;
    Shape shape;
    TRY(hdf5_hold(H5Dopen2(file, name, H5P_DEFAULT), pool, dataset, error));
    TRY(hdf5_hold(H5Dget_create_plist(*dataset), pool, &properties, error));
    TRY(hdf5_shape(*dataset, &shape, error));
    bool plain = H5Pget_layout(properties) == layout && H5Pget_nfilters(properties) == 0;
    bool has_transmitters = rank > 1 && shape.rank == rank + 1;
    return plain && (shape.rank == rank || has_transmitters) ? OK : FAIL(error, "/%s is stored in another way", name);
}

// Users give their recordings an /iq and a /truth too, so the way in which they are stored counts.
static Status check_simulated(const char *path, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t file, samples, truth, row;
    H5G_info_t root;
    cJSON *attributes;
    TRY(hdf5_open(path, &scratch, &file, error));
    TRY(open_dataset(file, "iq", H5D_CONTIGUOUS, 4, &scratch, &samples, error));
    TRY(open_dataset(file, truth_table.name, H5D_CHUNKED, 1, &scratch, &truth, error));
    TRY(hdf5_hold(H5Dget_type(truth), &scratch, &row, error));
    TRY(hdf5_check(H5Tget_member_index(row, "snr_db"), error));
    TRY(hdf5_read_attributes(file, &scratch, &attributes, error));
    for (const cJSON *item = attributes->child; item; item = item->next)
        if (!is_radar_value(item->string))
            return FAIL(error, "it has other attributes");
    TRY(hdf5_check(H5Gget_info(file, &root), error));
    bool has_stations = hdf5_exists(file, "stations_m") || hdf5_exists(file, "stations_deg");
    bool has_prfs = hdf5_exists(file, PRF_SERIES) && !json_get(attributes, "prf_hz");
    bool has_bursts = hdf5_exists(file, BURST_SERIES), has_times = has_bursts && hdf5_exists(file, TIME_SERIES);
    return root.nlinks == 2U + has_stations + has_prfs + has_bursts + has_times ? OK
                                                                                : FAIL(error, "it has other datasets");
}

bool is_simulated_capture(const char *path) {
    return check_simulated(path, &(Error){0}) == OK;
}
