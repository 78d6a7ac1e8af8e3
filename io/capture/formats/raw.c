#include "io/capture/formats/formats.h"

#include "pipeline/base/numeric.h"

Status interleaved_open(InputFile file, const Interleaved *layout, Pool *pool, Dataset *dataset, Error *error) {
    Record record = record_packed(layout->number, layout->is_real ? 1 : 2);
    size_t skipped = layout->header_bytes + layout->trailer_bytes, sample_bytes = layout->channels * record.bytes;
    if (file.bytes < skipped + sample_bytes)
        return FAIL(error, "holds no sample: it has %zu bytes, of which %zu are to be skipped", file.bytes, skipped);
    size_t bytes = file.bytes - skipped;
    Shape shape = {layout->channels > 1 ? 2 : 1, {bytes / sample_bytes, layout->channels}};
    Store *store;
    TRY(store_in_file(file, layout->header_bytes, &shape, LAST_AXIS_FASTEST, record, pool, &store, error));
    if (bytes % sample_bytes)
        WARN(&store->warning,
             "%zu bytes are left over after the last whole sample: the file is truncated, or its type or "
             "header length is wrong",
             bytes % sample_bytes);
    *dataset = (Dataset){store, .interleaves_channels = layout->channels > 1, .is_real = layout->is_real};
    return OK;
}

Status raw_open(Capture *capture, InputFile file, const RawLayout *raw, Pool *pool, Error *error) {
    static const Number numbers[] = {
        [RAW_INT8] = {NUMBER_SIGNED, 1},     [RAW_UINT8] = {NUMBER_UNSIGNED, 1}, [RAW_INT16] = {NUMBER_SIGNED, 2},
        [RAW_UINT16] = {NUMBER_UNSIGNED, 2}, [RAW_INT32] = {NUMBER_SIGNED, 4},   [RAW_UINT32] = {NUMBER_UNSIGNED, 4},
        [RAW_FLOAT16] = {NUMBER_FLOAT, 2},   [RAW_FLOAT32] = {NUMBER_FLOAT, 4},  [RAW_FLOAT64] = {NUMBER_FLOAT, 8}};
    Interleaved layout = {numbers[raw->raw_type], 1, raw->header_bytes == UNSET ? 0 : raw->header_bytes};
    layout.number.swapped = layout.number.bytes > 1 && (raw->byte_order == ENDIAN_BIG) != HOST_IS_BIG_ENDIAN;
    capture->format = "raw";
    Dataset pairs, numbers_alone;
    TRY(interleaved_open(file, &layout, pool, &pairs, error));
    layout.is_real = true;
    TRY(interleaved_open(file, &layout, pool, &numbers_alone, error));
    pairs.unpaired = numbers_alone.store;
    return capture_hold_only(capture, pairs, pool, error);
}
