#include "view/picture/recognise.h"

#include "view/picture/canvas.h"
#include "view/picture/seal.h"

#include <string.h>

// Cairo follows a PNG's header with a white background colour. An editor that saves it again writes other chunks.
enum { AFTER_HEADER = 33, LEAST_SIDE = 120 };
static const char cairo_background[] = "\0\0\0\6bKGD\0\xff\0\xff\0\xff";

static void release_surface(void *surface) {
    cairo_surface_destroy(surface);
}

// Whether most pixels of a side of the frame, going on from its top left corner by this step, are of the frame's
// colour.
static bool has_side(cairo_surface_t *image, Box frame, size_t right, size_t down) {
    const unsigned char *pixels = cairo_image_surface_get_data(image);
    size_t stride = (size_t)cairo_image_surface_get_stride(image), matching = 0;
    for (size_t i = 0; i < LEAST_SIDE && (right ? frame.width : frame.height) >= LEAST_SIDE; i++) {
        Colour colour;
        size_t x = (size_t)frame.left - 1 + i * right, y = (size_t)frame.top - 1 + i * down;
        memcpy(&colour, pixels + y * stride + x * sizeof colour, sizeof colour);
        matching += (colour & COLOUR_PAPER) == COLOUR_FAINT;
    }
    return 2 * matching > LEAST_SIDE;
}

// Every picture has that corner in the same place, though one side may be short. Marks and labels may cross them.
static bool has_frame(cairo_surface_t *image, Box frame) {
    return frame.width > 0 && frame.height > 0 && (has_side(image, frame, 0, 1) || has_side(image, frame, 1, 0));
}

static bool is_own_png(const char *path, const char *head) {
    SCOPED Pool scratch = {0};
    Error ignored;
    Canvas blank;
    if (memcmp(head + AFTER_HEADER, cairo_background, sizeof cairo_background - 1) != 0)
        return false;
    cairo_surface_t *image = cairo_image_surface_create_from_png(path);
    return pool_hold(&scratch, image, release_surface, &ignored) == OK &&
           cairo_image_surface_get_format(image) == CAIRO_FORMAT_RGB24 &&
           canvas_create(cairo_image_surface_get_width(image), cairo_image_surface_get_height(image), 0, &scratch,
                         &blank, &ignored) == OK &&
           has_frame(image, blank.frame);
}

static bool starts_with(const char *head, const char *opening) {
    return strncmp(head, opening, strlen(opening)) == 0;
}

bool is_picture(const char *head) {
    return starts_with(head, "\x89PNG") || starts_with(head, "%PDF-") ||
           (starts_with(head, "<?xml") && strstr(head, "<svg")) || starts_with(head, "<svg");
}

bool is_own_picture(const char *path, const char *head) {
    return starts_with(head, "\x89PNG") ? is_own_png(path, head) : seal_is_intact(path);
}
