// WAV and its larger forms, RF64 and Wave64. libsndfile reads the header. Plain samples are then read from their place
// in the file, as a raw file's are, and libsndfile decodes compressed ones.
#include "io/capture/formats/formats.h"

#include "pipeline/base/numeric.h"

#include <ctype.h>
#include <sndfile.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK_HEADER_BYTES = 8, WAVE64_HEADER_BYTES = 24, MOST_PADDING = 7, ID3V1_BYTES = 128 };

bool is_wav(const unsigned char *start) {
    return memcmp(start + 8, "WAVE", 4) == 0 || (memcmp(start, "riff", 4) == 0 && memcmp(start + 24, "wave", 4) == 0);
}

static void close_sound(void *sound) {
    sf_close(sound);
}

// Of no bytes if the samples are compressed.
static Number number_of(SNDFILE *sound, const SF_INFO *info) {
    bool swapped = sf_command(sound, SFC_RAW_DATA_NEEDS_ENDSWAP, NULL, 0);
    switch (info->format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_U8: return (Number){NUMBER_UNSIGNED, 1};
    case SF_FORMAT_PCM_16: return (Number){NUMBER_SIGNED, 2, swapped};
    case SF_FORMAT_PCM_24: return (Number){NUMBER_SIGNED, 3, swapped};
    case SF_FORMAT_PCM_32: return (Number){NUMBER_SIGNED, 4, swapped};
    case SF_FORMAT_FLOAT: return (Number){NUMBER_FLOAT, 4, swapped};
    case SF_FORMAT_DOUBLE: return (Number){NUMBER_FLOAT, 8, swapped};
    default: return (Number){0};
    }
}

static uint64_t integer_at(const unsigned char *bytes, size_t count, bool big_endian) {
    uint64_t value = 0;
    for (size_t b = 0; b < count; b++)
        value = value << 8 | bytes[big_endian ? b : count - 1 - b];
    return value;
}

// libsndfile makes do with a file that is shorter than this, and does not tell.
static uint64_t stated_file_bytes(const unsigned char *start) {
    if (memcmp(start, "riff", 4) == 0)
        return integer_at(start + 16, 8, false);
    bool is_rf64 = memcmp(start + 12, "ds64", 4) == 0;
    return CHUNK_HEADER_BYTES +
           (is_rf64 ? integer_at(start + 20, 8, false) : integer_at(start + 4, 4, start[3] == 'X'));
}

static bool starts_chunk(const unsigned char *bytes, size_t room, const unsigned char *start) {
    for (size_t b = 0; b < 4; b++)
        if (bytes[b] > 'z' || !(isalnum(bytes[b]) || bytes[b] == ' ' || bytes[b] == '_'))
            return false;
    bool is_wave64 = memcmp(start, "riff", 4) == 0; // whose names are of 16 bytes
    return (is_wave64 ? integer_at(bytes + 16, 8, false) : integer_at(bytes + 4, 4, start[3] == 'X')) <= room;
}

// A recorder that is stopped, or that passes 4 GiB, leaves a header that counts too few samples. So what follows those
// is more of them, unless it is padding, another chunk or a tag.
static Status find_overrun(InputFile file, size_t end, const unsigned char *start, bool *overruns, Error *error) {
    unsigned char next[32] = {0};
    size_t rest = file.bytes - min_size(end, file.bytes);
    TRY(place_read((Place){NULL, file.descriptor, end}, min_size(rest, sizeof next), next, error));
    size_t padding = 0;
    while (padding < MOST_PADDING && !next[padding])
        padding++;
    const unsigned char *after = next + padding;
    bool is_tag = memcmp(after, "ID3", 3) == 0 || (memcmp(after, "TAG", 3) == 0 && rest - padding == ID3V1_BYTES);
    *overruns = rest >= CHUNK_HEADER_BYTES && !is_tag && !starts_chunk(after, rest, start);
    return OK;
}

// libsndfile takes any later chunks of a Wave64 file for samples.
static Status count_wave64_frames(InputFile file, size_t offset, size_t frame_bytes, size_t *frames, Error *error) {
    unsigned char length[8];
    TRY(place_read((Place){NULL, file.descriptor, offset - sizeof length}, sizeof length, length, error));
    *frames =
        (max_size(integer_at(length, sizeof length, false), WAVE64_HEADER_BYTES) - WAVE64_HEADER_BYTES) / frame_bytes;
    return OK;
}

static Shape shape_of(size_t frames, const SF_INFO *info) {
    return (Shape){info->channels > 1 ? 2 : 1, {frames, (size_t)info->channels}};
}

static Status open_plain(InputFile file, const unsigned char *start, const SF_INFO *info, Number number, Pool *pool,
                         Store **store, Error *error) {
    size_t offset = (size_t)lseek(file.descriptor, 0, SEEK_CUR); // libsndfile has stopped at the first sample
    size_t frame_bytes = (size_t)info->channels * number.bytes, stated = (size_t)info->frames;
    size_t held = (file.bytes - min_size(offset, file.bytes)) / frame_bytes;
    bool overruns;
    if ((info->format & SF_FORMAT_TYPEMASK) == SF_FORMAT_W64)
        TRY(count_wave64_frames(file, offset, frame_bytes, &stated, error));
    TRY(find_overrun(file, offset + min_size(stated, held) * frame_bytes, start, &overruns, error));
    Shape shape = shape_of(overruns ? held : min_size(stated, held), info);
    TRY(store_in_file(file, offset, &shape, LAST_AXIS_FASTEST, record_packed(number, 1), pool, store, error));
    if (shape.length[0] > stated)
        WARN(&(*store)->warning,
             "its header counts %zu samples, as if its recorder had not finished it, but %zu follow; all are read",
             stated, held);
    return OK;
}

// The codecs that WAV has are all of 16 bits or fewer.
static Status open_compressed(SNDFILE *sound, const SF_INFO *info, Pool *pool, Store **store, Error *error) {
    short *samples;
    TRY(NEW(samples, (size_t)info->frames * (size_t)info->channels, pool, error));
    Shape shape = shape_of((size_t)sf_readf_short(sound, samples, info->frames), info);
    if (sf_error(sound))
        return FAIL(error, "corrupt: %s", sf_strerror(sound));
    return store_in_memory(samples, &shape, record_packed((Number){NUMBER_SIGNED, 2}, 1), pool, store, error);
}

Status wav_open(Capture *capture, InputFile file, const unsigned char *start, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    SF_INFO info = {0};
    Store *store;
    // libsndfile closes the descriptor of a file that it cannot read, whatever it is told. A copy shares the position.
    SNDFILE *sound = sf_open_fd(dup(file.descriptor), SFM_READ, &info, SF_TRUE);
    if (!sound)
        return FAIL(
            error,
            "is a WAV file that libsndfile cannot read: %s If its samples are whole, give raw_type and header_bytes",
            sf_strerror(NULL));
    TRY(pool_hold(&scratch, sound, close_sound, error));
    Number number = number_of(sound, &info);
    TRY(number.bytes ? open_plain(file, start, &info, number, pool, &store, error)
                     : open_compressed(sound, &info, pool, &store, error));
    if (!store->shape.length[0])
        return FAIL(error, "is a WAV file without samples");
    if (stated_file_bytes(start) > file.bytes + MOST_PADDING + 1)
        WARN(&store->warning,
             "it is shorter than its header says, since it was cut short or written to a pipe; the %zu samples that it "
             "has are read",
             store->shape.length[0]);
    capture->format = "WAV";
    json_set(capture->attributes, "sample_rate_hz", cJSON_CreateNumber(info.samplerate));
    Dataset dataset = {store, .interleaves_channels = info.channels > 1, .is_real = info.channels == 1,
                       .is_offset_binary = number.kind == NUMBER_UNSIGNED};
    return capture_hold_only(capture, dataset, pool, error);
}
