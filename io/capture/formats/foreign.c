// Files that users take for captures. Read as raw, their headers or compressed bytes would pass for samples.
#include "io/capture/formats/formats.h"

#include "pipeline/base/numeric.h"

#include <string.h>

Status signature_read(InputFile file, unsigned char start[SIGNATURE_BYTES], Error *error) {
    memset(start, 0, SIGNATURE_BYTES);
    return place_read((Place){.file = file.descriptor}, min_size(file.bytes, SIGNATURE_BYTES), start, error);
}

static bool has_at(const unsigned char *start, size_t offset, const char *text) {
    return memcmp(start + offset, text, strlen(text)) == 0;
}

// Three bytes could be samples, so its flags, its level and its operating system must make sense too.
static bool is_gzip(const unsigned char *start) {
    return has_at(start, 0, "\x1f\x8b\x08") && start[3] < 32 && start[8] <= 4 && (start[9] < 20 || start[9] == 255);
}

// Zstandard and LZ4 may start with a frame that is to be skipped, as pzstd's files do.
static const unsigned char *first_frame(const unsigned char *start) {
    bool skips = start[0] >> 4 == 5 && has_at(start, 1, "\x2a\x4d\x18") && !start[5] && !start[6] && !start[7];
    return skips ? start + 8 + start[4] : start;
}

Status refuse_compressed(const unsigned char *start, Error *error) {
    const struct {
        bool found;
        const char *name, *command;
    } kinds[] = {
        {is_gzip(start), "gzip", "gunzip"},
        {has_at(start, 0, "\3757zXZ"), "xz", "unxz"},
        {has_at(start, 0, "BZh") && has_at(start, 4, "1AY&SY"), "bzip2", "bunzip2"},
        {has_at(first_frame(start), 0, "\x28\xb5\x2f\xfd"), "Zstandard", "unzstd"},
        {has_at(first_frame(start), 0, "\x04\x22\x4d\x18") || has_at(start, 0, "\x02\x21\x4c\x18"), "LZ4", "unlz4"},
        {memcmp(start, "\x5d\0\0", 3) == 0 && has_at(start, 5, "\xff\xff\xff\xff\xff\xff\xff\xff") &&
             start[3] != 0xff && !start[13],
         "LZMA", "unlzma"},
        {has_at(start, 0, "LZIP\1"), "lzip", "lzip -d"},
        {has_at(start, 0, "\x89LZO"), "lzop", "lzop -d"},
        {has_at(start, 0, "7z\xbc\xaf\x27\x1c"), "7-Zip", "7z x"},
        {has_at(start, 0, "Rar!\x1a\x07"), "RAR", "unrar x"},
    };
    for (size_t k = 0; k < COUNT(kinds); k++)
        if (kinds[k].found)
            return FAIL(error, "is compressed with %s; unpack it with `%s` first", kinds[k].name, kinds[k].command);
    if (has_at(start, 0, "PK\3\4") && start[8] != 0) // the method of its first file
        return FAIL(error, "is a zip archive, and compressed; unzip it, and give one of its files");
    return OK;
}

// Its mark could be a sample, but not with so many characters after it.
static bool is_utf16(const unsigned char *start) {
    bool is_big_endian = has_at(start, 0, "\xfe\xff"), is_plain = is_big_endian || has_at(start, 0, "\xff\xfe");
    for (size_t b = 2; b < 64; b += 2)
        is_plain &= start[b + is_big_endian] >= '\t' && !start[b + !is_big_endian];
    return is_plain && (memchr(start, '\n', SIGNATURE_BYTES) || memchr(start, '\r', SIGNATURE_BYTES));
}

Status refuse_foreign(const unsigned char *start, Error *error) {
    if (has_at(start, 0, "PK\3\4"))
        return FAIL(error,
                    "is a zip archive, as .npz files are, compressed or not; unzip it, and give one of its files");
    if (has_at(start, 257, "ustar"))
        return FAIL(error, "is a tar archive; unpack it with `tar xf`, and give one of its files");
    if (has_at(start, 0, "CDF\1") || has_at(start, 0, "CDF\2") || has_at(start, 0, "CDF\5"))
        return FAIL(error, "is in netCDF's classic format; convert it with `nccopy -k nc4`");
    if (is_utf16(start))
        return FAIL(error, "is text in UTF-16; save it in UTF-8");
    if (has_at(start, 0, "# Created by Octave"))
        return FAIL(error, "is in Octave's text format; write it with `save -v7`");
    if (memmem(start, SIGNATURE_BYTES, "rx_time", 7) && memmem(start, SIGNATURE_BYTES, "cplx", 4))
        return FAIL(error, "has the headers of GNU Radio's File Meta Sink, which recur among the samples; record with "
                           "a detached header or a File Sink, and read the samples as raw");
    return OK;
}
