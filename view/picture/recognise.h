// Tells the pictures that this program drew from any others, so that only its own are replaced.
#pragma once

#include <stdbool.h>

// Whether a file with this first kilobyte is a PNG, SVG or PDF.
bool is_picture(const char *head);

// For such a file.
bool is_own_picture(const char *path, const char *head);
