#include "view/picture/seal.h"

#include "pipeline/base/file.h"
#include "pipeline/base/numeric.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define SEAL "Drawn by radarchain, CRC-32 "
#define MOST_PICTURE_BYTES (1024 * MIB)
enum { MOST_TAIL_BYTES = 80 }; // from the seal's start to the file's end

// In the file's tail, which is text. NULL if it is not there.
static const char *find_in_tail(const char *contents, size_t size, const char *text) {
    size_t tail = min_size(size, MOST_TAIL_BYTES);
    return memmem(contents + size - tail, tail, text, strlen(text));
}

static unsigned long checksum(unsigned long so_far, const char *bytes, size_t count) {
    return crc32_z(so_far, (const unsigned char *)bytes, count);
}

void seal_write(const char *contents, size_t size, SealPlace place, FILE *stream) {
    const char *closing = find_in_tail(contents, size, place.closing);
    size_t body = closing ? (size_t)(closing - contents) : size;
    fwrite(contents, 1, body, stream);
    fprintf(stream, "%s" SEAL "%08lx%s\n", place.before,
            checksum(checksum(0, contents, body), place.before, strlen(place.before)), place.after);
    fwrite(contents + body, 1, size - body, stream);
}

bool seal_is_intact(const char *path) {
    SCOPED Pool scratch = {0};
    char *contents;
    size_t size;
    if (file_read(path, MOST_PICTURE_BYTES, &scratch, &contents, &size, &(Error){0}) != OK)
        return false;
    const char *seal = find_in_tail(contents, size, SEAL);
    return seal && strtoul(seal + strlen(SEAL), NULL, 16) == checksum(0, contents, (size_t)(seal - contents));
}
