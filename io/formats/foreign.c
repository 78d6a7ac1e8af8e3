// Files that users take for captures. Read as raw, their headers or compressed bytes would pass for samples.
#include "io/formats/formats.h"

#include <string.h>

static bool has_at(const unsigned char *start, size_t offset, const char *text) {
    return memcmp(start + offset, text, strlen(text)) == 0;
}

Status refuse_foreign(const unsigned char *start, Error *error) {
    if (has_at(start, 0, "PK\3\4"))
        return FAIL(error, "is a zip archive, as .npz files are; unzip it, and give one of its files");
    if (has_at(start, 0, "\x1f\x8b\x08"))
        return FAIL(error, "is compressed with gzip; gunzip it first");
    if (has_at(start, 8, "WAVE"))
        return FAIL(error, "is a WAV file; read it as raw, with its raw_type and with header_bytes, often 44, at the "
                           "first sample of its \"data\" chunk");
    if (has_at(start, 0, "# Created by Octave"))
        return FAIL(error, "is in Octave's text format; write it with `save -v7`");
    if (memmem(start, SIGNATURE_BYTES, "rx_time", 7) && memmem(start, SIGNATURE_BYTES, "cplx", 4))
        return FAIL(error, "has the headers of GNU Radio's File Meta Sink, which recur among the samples; record with "
                           "a detached header or a File Sink, and read the samples as raw");
    return OK;
}
