// Plays a canvas's drawing onto the surface of a file format.
#include "pipeline/base/numeric.h"
#include "view/picture/canvas.h"
#include "view/picture/seal.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <string.h>

// Its text and lines stay sharp at any size.
typedef struct {
    const char *extension;
    cairo_surface_t *(*create)(cairo_write_func_t write, void *context, double width, double height);
    SealPlace seal;
} VectorFormat;

static const VectorFormat vector_formats[] = {
    {".svg", cairo_svg_surface_create_for_stream, {"</svg>", "<!-- ", " -->"}},
    {".pdf", cairo_pdf_surface_create_for_stream, {"startxref", "% ", ""}},
};

// It is NULL for PNG, which is also the format of a name with no extension, such as /dev/stdout.
static Status find_format(const char *path, const VectorFormat **format, Error *error) {
    const char *extension = strrchr(basename(path), '.');
    *format = NULL;
    for (size_t f = 0; extension && f < COUNT(vector_formats); f++)
        if (strcasecmp(extension, vector_formats[f].extension) == 0)
            *format = &vector_formats[f];
    if (extension && !*format && strcasecmp(extension, ".png") != 0)
        return FAIL(error, "%s: a picture is a .png, .svg or .pdf file, not %s", path, extension);
    return OK;
}

Status canvas_check_name(const char *path, Error *error) {
    const VectorFormat *format;
    return find_format(path, &format, error);
}

static Status check(cairo_status_t status, Error *error) {
    return status == CAIRO_STATUS_SUCCESS ? OK : FAIL(error, "cannot draw: %s", cairo_status_to_string(status));
}

static void release_surface(void *surface) {
    cairo_surface_destroy(surface);
}

// The pool takes the surface.
static Status play(const Canvas *canvas, cairo_surface_t *surface, Pool *pool, Error *error) {
    TRY(pool_hold(pool, surface, release_surface, error));
    TRY(check(cairo_status(canvas->cairo), error));
    cairo_t *cairo = cairo_create(surface);
    cairo_set_source_surface(cairo, cairo_get_target(canvas->cairo), 0, 0);
    cairo_paint(cairo);
    cairo_status_t status = cairo_status(cairo);
    cairo_destroy(cairo);
    return check(status, error);
}

Status canvas_encode(const Canvas *canvas, cairo_write_func_t write, void *context, Error *error) {
    SCOPED Pool scratch = {0};
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, canvas->width, canvas->height);
    TRY(play(canvas, image, &scratch, error));
    return check(cairo_surface_write_to_png_stream(image, write, context), error);
}

// The stream remembers a failed write, and output_check gives its cause.
static cairo_status_t write_bytes(void *stream, const unsigned char *bytes, unsigned count) {
    fwrite(bytes, 1, count, stream);
    return CAIRO_STATUS_SUCCESS;
}

typedef struct {
    Vector bytes;
    Pool *pool;
} Collected;

static cairo_status_t collect_bytes(void *context, const unsigned char *bytes, unsigned count) {
    Collected *self = context;
    Error ignored;
    return vector_append(&self->bytes, bytes, count, 1, self->pool, &ignored) == OK ? CAIRO_STATUS_SUCCESS
                                                                                    : CAIRO_STATUS_NO_MEMORY;
}

// A surface writes as it is released, so it goes before the bytes do.
static Status write_vectors(const Canvas *canvas, const VectorFormat *format, FILE *stream, Error *error) {
    SCOPED Pool bytes_pool = {0};
    Collected collected = {.pool = &bytes_pool};
    SCOPED Pool surface_pool = {0};
    cairo_surface_t *surface = format->create(collect_bytes, &collected, canvas->width, canvas->height);
    TRY(play(canvas, surface, &surface_pool, error));
    cairo_surface_finish(surface);
    TRY(check(cairo_surface_status(surface), error));
    seal_write(collected.bytes.items, collected.bytes.count, format->seal, stream);
    return OK;
}

Status canvas_write(const Canvas *canvas, OutputFile *file, Error *error) {
    const VectorFormat *format;
    TRY(find_format(file->path, &format, error));
    TRY(format ? write_vectors(canvas, format, file->stream, error)
               : canvas_encode(canvas, write_bytes, file->stream, error));
    return output_check(file, error);
}
