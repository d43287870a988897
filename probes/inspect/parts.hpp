// The libraries that open their own parts by name, when they are first called.
#pragma once

#include "inspect/inspection.hpp"

namespace accelvitals::inspect {

struct LibraryPart {
  Strings names;     ///< What is given to dlopen, in that order.
  std::string name;  ///< The one of them that every installation has.
};

/// The parts that no use of this library can do without; none for most libraries.
std::vector<LibraryPart> parts_of(Inspection& inspection, const Library& library);

}  // namespace accelvitals::inspect
