#pragma once

#include <string>

namespace accelvitals {

/// A library that is opened only when it is needed, so that it takes no memory otherwise. It is never closed: its
/// threads may outlive their work. Both calls throw "NEED, which cannot be loaded (...); install the package ...".
class SharedLibrary {
 public:
  SharedLibrary(const std::string& file, const char* need, const char* packages);

  template <class Pointer>
  [[nodiscard]] Pointer find(const char* name) const {
    return reinterpret_cast<Pointer>(address_of(name));
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const;
  void* required(void* result) const;

  const char* need_;
  const char* packages_;
  void* handle_;
};

}  // namespace accelvitals
