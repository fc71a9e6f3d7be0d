// The host's record of what it has assigned to small `constant` variables.
//
// Programs set such a variable before each launch, often to the value that it has. With the record, the launch takes the
// value from the host, which is far quicker than a copy within the GPU, and needs no copy if the value is the same.
//
// Invariant: the variable itself always gets the value too, in the order of stream 0. So all else may ignore the record.
#pragma once

#include <string>

#include "registry.h"

namespace cuf {

// Starts a record for a variable that a launch reads as `constant` data, as no kernel writes that unseen. Returns its
// bytes, or none if they are not on record.
std::string watch_constant(const Block& variable);

// Assigns host memory to all of such a variable, and says whether it could. If not, an ordinary transfer is needed.
bool assign_constant(void* to, const void* from, std::size_t bytes, const char* site);

}  // namespace cuf
