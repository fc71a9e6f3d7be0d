// Copies between the host and the device.
// These files are compiled as one, so the names in their unnamed namespaces must differ.
#include "../assignment.cpp"
#include "../constant_values.cpp"
#include "../copy_threads.cpp"
#include "../layout.cpp"
#include "../replay.cpp"
#include "../replica.cpp"
#include "../staging.cpp"
#include "../transfer.cpp"
