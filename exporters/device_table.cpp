#include "exporters/device_table.hpp"

#include <cctype>

#include "base/strings.hpp"
#include "report/names.hpp"

namespace accelvitals {
namespace {

std::string aligned_columns(const std::vector<Strings>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Strings& row : rows) {
    for (std::size_t at = 0; at < row.size(); ++at) widths[at] = std::max(widths[at], row[at].size());
  }
  std::string table;
  for (Strings row : rows) {
    for (std::size_t at = 0; at + 1 < row.size(); ++at) row[at].resize(widths[at], ' ');
    table += join(row, "  ") + "\n";
  }
  return table;
}

std::string table_of_kind(std::vector<Device> devices, const std::string& kind) {
  std::erase_if(devices, [&](const Device& device) { return device.kind != kind; });
  std::vector<DeviceDetail> columns;
  Strings titles{kind, "status", "present"};
  for (const DeviceDetail& detail : device_details) {
    if (std::ranges::none_of(devices, [&](const Device& device) { return detail.applies_to(device); })) continue;
    columns.push_back(detail);
    titles.emplace_back(detail.name);
  }
  for (auto& title : titles) {
    for (char& letter : title) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  }
  std::vector<Strings> rows{titles};
  for (const Device& device : devices) {
    Strings row{device.device, std::string(name_of(device.status)), device.is_present ? "yes" : "no"};
    for (const DeviceDetail& column : columns)
      row.push_back((device.*column.value).empty() ? "-" : device.*column.value);
    rows.push_back(std::move(row));
  }
  return aligned_columns(rows);
}

}  // namespace

std::string to_device_table(const std::vector<Device>& devices) {
  if (devices.empty()) return "No GPU and no RDMA port is known.\n";
  Strings kinds;
  for (const Device& device : devices) add_unique(kinds, device.kind);
  Strings tables;
  for (const auto& kind : kinds) tables.push_back(table_of_kind(devices, kind));
  return join(tables, "\n");
}

}  // namespace accelvitals
