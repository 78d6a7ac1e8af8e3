// What `probe` has found, as text.
#pragma once

#include "analysis/probe_inquiry.h"

void print_answer(const ProbeAnswer *answer);
