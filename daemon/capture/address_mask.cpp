#include "daemon/capture/address_mask.hpp"

#include <bitset>

namespace accelvitals {
namespace {

std::string bits_of(const std::string& bytes) {
  std::string bits;
  for (const char byte : bytes) bits += std::bitset<8>(static_cast<unsigned char>(byte)).to_string();
  return bits;
}

}  // namespace

void AddressMask::note(const std::string& address) {
  const std::string bits = bits_of(address);
  for (std::size_t at = bits.size(); at > 0 && bits[at - 1] == '0'; --at) flips_[bits.substr(0, at - 1)] = false;
}

std::string AddressMask::masked(const std::string& address) {
  const std::string bits = bits_of(address);
  std::string result = address;
  for (std::size_t at = kept_bits_; at < bits.size(); ++at) {
    if (flips_.try_emplace(bits.substr(0, at), random_() % 2 != 0).first->second)
      result[at / 8] = static_cast<char>(result[at / 8] ^ (0x80 >> (at % 8)));
  }
  return result;
}

}  // namespace accelvitals
