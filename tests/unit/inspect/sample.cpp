// A small library with imports, exports and versions, for the ELF reader to be tried on.
#include <cstdio>

extern "C" __attribute__((visibility("default"))) int greet(const char* name) { return std::puts(name); }
