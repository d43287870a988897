#include "daemon/shared_library.hpp"

#include <dlfcn.h>

#include <stdexcept>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace accelvitals {

SharedLibrary::SharedLibrary(const std::string& file, const char* need, const char* packages)
    : need_(need), packages_(packages), handle_(required(::dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL))) {}

void* SharedLibrary::address_of(const char* name) const { return required(::dlsym(handle_, name)); }

void* SharedLibrary::required(void* result) const {
  if (result != nullptr) return result;
  const char* error = ::dlerror();
  throw std::runtime_error(text("{}, which cannot be loaded ({}); install the package {}", need_,
                                printable(error != nullptr ? error : "no reason given", 300), packages_));
}

}  // namespace accelvitals
