#include "knowledge/chips.hpp"

#include "knowledge/releases.hpp"

namespace accelvitals::nvidia {
namespace {

constexpr std::uint32_t first_graphics_pascal = 0x1B00;
constexpr std::uint32_t first_graphics_ampere = 0x2200;
constexpr std::uint32_t first_blackwell = 0x2900;
constexpr std::uint32_t first_after_blackwell = 0x3200;

constexpr std::uint32_t ga100_block = 0x20;
constexpr std::uint32_t hopper_block = 0x23;
constexpr std::uint32_t gb100_block = 0x29;
constexpr std::uint32_t gb10_block = 0x2E;
constexpr std::uint32_t last_geforce_block = 0x2F;

}  // namespace

std::string_view name_of(Flavour flavour) {
  if (flavour == Flavour::unknown) return "";
  return flavour == Flavour::open ? "open" : "proprietary";
}

Flavour Chip::required_flavour() const {
  if (id >= first_blackwell) return Flavour::open;
  return id != 0 && id < first_turing ? Flavour::proprietary : Flavour::unknown;
}

bool Chip::rejects(Flavour flavour) const {
  return flavour != Flavour::unknown && required_flavour() != Flavour::unknown && flavour != required_flavour();
}

std::optional<int> Chip::last_branch() const {
  if (id == 0 || id >= first_turing) return std::nullopt;
  return id < first_maxwell ? 470 : 580;
}

std::string_view Chip::firmware(int branch) const {
  if (id < first_turing) return "";
  // The files had other names before 530, and a later chip may get one of its own.
  if (branch < 530 || id >= first_after_blackwell) return "gsp*.bin";
  return id < first_graphics_ampere ? "gsp_tu10x.bin" : "gsp_ga10x.bin";
}

bool Chip::is_hopper_or_newer() const { return id >> 8U == hopper_block || id >= first_blackwell; }

bool Chip::is_geforce() const {
  const std::uint32_t block = id >> 8U;
  if (id < first_graphics_pascal || block > last_geforce_block) return false;
  if (block == ga100_block || block == hopper_block || block == gb100_block || block == gb10_block) return false;
  // Of each 64 ids of a graphics chip, the last 16 are its workstation and data-centre boards.
  return (id & 0x30U) != 0x30U;
}

}  // namespace accelvitals::nvidia
