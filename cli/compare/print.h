// A comparison as text.
#pragma once

#include "analysis/compare.h"

void print_comparison(const Comparison *comparison);
