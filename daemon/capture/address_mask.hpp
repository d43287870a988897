#pragma once

#include <map>
#include <random>
#include <string>

namespace accelvitals {

/// Replaces addresses of one kind with random ones. Two that share their first bits still do, and no more, so subnets
/// and routes keep their meaning. An address is a string of bytes.
class AddressMask {
 public:
  /// The first `kept_bits` tell the kind of network, and stay.
  explicit AddressMask(std::size_t kept_bits) : kept_bits_(kept_bits) {}

  /// Call this for all addresses first. It keeps an address's last zeros, so that a network's own address stays one.
  void note(const std::string& address);
  std::string masked(const std::string& address);

 private:
  std::size_t kept_bits_;
  std::map<std::string, bool> flips_;  ///< By the bits before the one to flip.
  std::random_device random_;
};

}  // namespace accelvitals
