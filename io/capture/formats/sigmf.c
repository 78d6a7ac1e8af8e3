// SigMF: interleaved samples in NAME.sigmf-data, and JSON that describes them in NAME.sigmf-meta.
#include "io/capture/formats/formats.h"

#include "pipeline/base/file.h"
#include "pipeline/base/numeric.h"

#include <string.h>

#define MAX_METADATA_BYTES (64 * MIB) // annotations can be many
enum { MAX_CHANNELS = 1 << 16 };

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

bool is_sigmf_metadata(const char *path) {
    return ends_with(path, ".sigmf-meta");
}

bool is_sigmf(const char *path) {
    return is_sigmf_metadata(path) || ends_with(path, ".sigmf-data") || ends_with(path, ".sigmf");
}

bool sigmf_is_pair(const char *metadata_path, const char *path) {
    size_t stem = strlen(metadata_path) - strlen("meta");
    return strncmp(metadata_path, path, stem) == 0 && strcmp(path + stem, "data") == 0;
}

static Status parse_datatype(const char *datatype, Interleaved *layout, Error *error) {
    static const struct {
        const char *code;
        Number number;
    } types[] = {{"i8", {NUMBER_SIGNED, 1}},    {"u8", {NUMBER_UNSIGNED, 1}}, {"i16", {NUMBER_SIGNED, 2}},
                 {"u16", {NUMBER_UNSIGNED, 2}}, {"i32", {NUMBER_SIGNED, 4}},  {"u32", {NUMBER_UNSIGNED, 4}},
                 {"f16", {NUMBER_FLOAT, 2}},    {"f32", {NUMBER_FLOAT, 4}},   {"f64", {NUMBER_FLOAT, 8}}};
    if (!datatype)
        return FAIL(error, "global has no core:datatype");
    Number *number = &layout->number;
    layout->is_real = *datatype == 'r';
    for (size_t t = 0; t < COUNT(types) && (layout->is_real || *datatype == 'c'); t++) {
        if (strncmp(datatype + 1, types[t].code, strlen(types[t].code)) != 0)
            continue;
        const char *order = datatype + 1 + strlen(types[t].code);
        bool big = strcmp(order, "_be") == 0;
        *number = types[t].number;
        number->swapped = number->bytes > 1 && big != HOST_IS_BIG_ENDIAN;
        if (big || strcmp(order, "_le") == 0 || (!*order && number->bytes == 1))
            return OK;
    }
    return FAIL(error, "core:datatype is \"%.40s\"; expected a type such as cf32_le, ci16_le, cu8 or ri16_le",
                datatype);
}

// Leaves `count` as it is if the key is absent.
static Status parse_count(const cJSON *object, const char *key, double min, double max, size_t *count, Error *error) {
    const cJSON *item = json_get(object, key);
    double number = cJSON_GetNumberValue(item);
    if (item && !(number >= min && number <= max && number == floor(number)))
        return FAIL(error, "%s: expected a whole number from %.0f to %.0f", key, min, max);
    *count = item ? (size_t)number : *count;
    return OK;
}

// The specification numbers a segment's samples from core:offset, but some writers number them from the file's start.
static size_t numbering_origin(const cJSON *captures, size_t offset) {
    const cJSON *segment = cJSON_GetArrayItem(captures, 0);
    return cJSON_GetNumberValue(json_get(segment, "core:sample_start")) < (double)offset ? 0 : offset;
}

// Segments number their samples from `first`.
static Status parse_captures(const cJSON *captures, size_t first, SigmfHeader *header, cJSON *attributes,
                             Error *error) {
    const cJSON *carrier = NULL;
    if (captures && !cJSON_IsArray(captures))
        return FAIL(error, "captures: expected a list");
    for (const cJSON *segment = captures ? captures->child : NULL; segment; segment = segment->next) {
        size_t start = 0, header_bytes = 0;
        TRY(parse_count(segment, "core:sample_start", 0, 0x1p63, &start, error));
        TRY(parse_count(segment, "core:header_bytes", 0, 0x1p53, &header_bytes, error));
        if (cJSON_IsString(json_get(segment, "core:global_index")))
            return FAIL(error, "core:global_index: expected a number, without quotation marks");
        if (header_bytes && start > first)
            return FAIL(error, "core:header_bytes: headers among the samples are not supported");
        header->layout.header_bytes = max_size(header->layout.header_bytes, header_bytes);
        header->least_samples = max_size(header->least_samples, start - min_size(first, start));
        const cJSON *frequency = json_get(segment, "core:frequency");
        header->retunings += carrier && frequency && !cJSON_Compare(carrier, frequency, true);
        carrier = frequency ? frequency : carrier;
    }
    // Recordings at baseband, or of an unknown frequency, often say 0.
    if (carrier && !header->retunings && cJSON_GetNumberValue(carrier) != 0)
        json_set(attributes, "carrier_hz", cJSON_Duplicate(carrier, true));
    return OK;
}

// The radar's other values may stand in the global object as radarchain:prf_hz and so on.
static void take_globals(const cJSON *global, cJSON *attributes) {
    static const char ours[] = "radarchain:";
    for (const cJSON *item = global->child; item; item = item->next) {
        const char *name = strcmp(item->string, "core:sample_rate") == 0 ? "sample_rate_hz" : item->string;
        json_set(attributes, name + (strncmp(name, ours, strlen(ours)) == 0 ? strlen(ours) : 0),
                 cJSON_Duplicate(item, true));
    }
}

// An extension that is not optional may change what the bytes mean. Before version 1, they were an object that gave
// each name its version, or "optional".
static Status check_extensions(const cJSON *extensions, Error *error) {
    for (const cJSON *item = extensions ? extensions->child : NULL; item; item = item->next) {
        const char *name = item->string ? item->string : cJSON_GetStringValue(json_get(item, "name"));
        bool is_needed = item->string && cJSON_IsString(item) ? strcmp(item->valuestring, "optional") != 0
                                                              : cJSON_IsFalse(json_get(item, "optional"));
        if (is_needed && name && strcmp(name, "radarchain") != 0)
            return FAIL(error,
                        "core:extensions: the extension \"%.100s\" is not optional, and is not supported; if it does "
                        "not change how the samples are stored, mark it as optional",
                        name);
    }
    return OK;
}

Status sigmf_parse(const cJSON *metadata, Pool *pool, SigmfHeader *header, cJSON *attributes, Error *error) {
    const cJSON *global = json_get(metadata, "global"), *data_name = json_get(global, "core:dataset");
    const cJSON *captures = json_get(metadata, "captures");
    size_t offset = 0;
    *header = (SigmfHeader){{.channels = 1}, cJSON_GetStringValue(data_name)};
    if (!cJSON_IsObject(global))
        return FAIL(error, "has no \"global\" object");
    if (data_name && (!header->data_name || strchr(header->data_name, '/')))
        return FAIL(error, "core:dataset: expected the name of a file in the same folder");
    TRY(check_extensions(json_get(global, "core:extensions"), error));
    TRY(parse_datatype(cJSON_GetStringValue(json_get(global, "core:datatype")), &header->layout, error));
    TRY(parse_count(global, "core:num_channels", 1, MAX_CHANNELS, &header->layout.channels, error));
    TRY(parse_count(global, "core:trailing_bytes", 0, 0x1p53, &header->layout.trailer_bytes, error));
    TRY(parse_count(global, "core:offset", 0, 0x1p63, &offset, error));
    size_t origin = numbering_origin(captures, offset);
    TRY(parse_captures(captures, origin, header, attributes, error));
    take_globals(global, attributes);
    return sigmf_find_gaps(captures, (double)offset, (double)origin,
                           cJSON_GetNumberValue(json_get(attributes, "sample_rate_hz")), pool, header, error);
}

static Status open_data(Capture *capture, const char *path, const SigmfHeader *header, Pool *pool, Error *error) {
    InputFile file;
    unsigned char start[SIGNATURE_BYTES];
    TRY(input_file_open(path, pool, &file, error));
    TRY(signature_read(file, start, error));
    TRY(refuse_compressed(start, error));
    Dataset dataset;
    TRY(interleaved_open(file, &header->layout, pool, &dataset, error));
    TRY(capture_hold_only(capture, dataset, pool, error));
    Store *store = capture->only.store;
    if (store->shape.length[0] < header->least_samples)
        return FAIL(error, "truncated: it has %zu samples, and a segment starts at %zu", store->shape.length[0],
                    header->least_samples);
    capture->only.gaps = header->gaps;
    if (header->first_lead >= 0 && header->last_lead >= 0 && fmax(header->first_lead, header->last_lead) < 0x1p53)
        capture->only.gaps.span =
            (SampleSpan){(uint64_t)header->first_lead, (uint64_t)header->last_lead + store->shape.length[0]};
    if (header->retunings)
        WARN(&store->warning, "the frequency changes during the recording, so that it has no one carrier");
    return OK;
}

typedef struct {
    const char *metadata_path, *data_path;
    SigmfHeader header;
} Pair;

// `path` may be either file.
static Status read_pair(const char *path, cJSON *attributes, Pool *pool, Pair *pair, Error *error) {
    SCOPED Pool scratch = {0};
    int stem = (int)(strrchr(path, '.') - path), folder = (int)(basename(path) - path);
    char *text;
    size_t size;
    cJSON *metadata;
    TRY(pool_printf(pool, &pair->metadata_path, error, "%.*s.sigmf-meta", stem, path));
    TRY(file_read(pair->metadata_path, MAX_METADATA_BYTES, &scratch, &text, &size, error));
    TRY_AT(json_parse_unlimited(text, &scratch, &metadata, error), error, "its metadata: ");
    TRY_AT(sigmf_parse(metadata, pool, &pair->header, attributes, error), error, "its metadata: ");
    const char *name = pair->header.data_name;
    return name ? pool_printf(pool, &pair->data_path, error, "%.*s%s", folder, path, name)
                : pool_printf(pool, &pair->data_path, error, "%.*s.sigmf-data", stem, path);
}

bool sigmf_includes(const char *path, const char *other) {
    SCOPED Pool scratch = {0};
    Error ignored;
    cJSON *attributes;
    Pair pair;
    return json_hold(cJSON_CreateObject(), &scratch, &attributes, &ignored) == OK &&
           read_pair(path, attributes, &scratch, &pair, &ignored) == OK &&
           (file_same(other, pair.metadata_path) || file_same(other, pair.data_path));
}

Status sigmf_open(Capture *capture, Pool *pool, Error *error) {
    Pair pair;
    if (ends_with(capture->path, ".sigmf"))
        return FAIL(error, "is a SigMF archive; unpack it with `tar xf`, and give its .sigmf-meta file");
    capture->format = "SigMF";
    TRY(read_pair(capture->path, capture->attributes, pool, &pair, error));
    TRY_AT(open_data(capture, pair.data_path, &pair.header, pool, error), error, "%s: ", pair.data_path);
    return OK;
}
