// Doppler against time, for micro-Doppler: the spectra of view/picture/spectra.h, side by side.
#pragma once

#include "view/picture/kind.h"

extern const PictureKind spectrogram_picture;
