#include "report/device_json.hpp"

#include "base/strings.hpp"
#include "report/names.hpp"

namespace accelvitals {

Json device_json(const Device& device) {
  Json json;
  json["device"] = device.device;
  json["kind"] = device.kind;
  json["status"] = name_of(device.status);
  json["present"] = device.is_present;
  for (const DeviceDetail& detail : device_details) {
    if (!detail.applies_to(device)) continue;
    const std::string& value = device.*detail.value;
    const auto number = detail.is_number ? parse_integer<std::uint32_t>(value) : std::nullopt;
    json[detail.name] = number ? Json(*number) : text_or_null(value);
  }
  return json;
}

Json devices_json(const std::vector<Device>& devices) {
  Json array = Json::array();
  for (const Device& device : devices) array.push_back(device_json(device));
  return array;
}

Device reported_device_from(const Json& object) {
  Device device{text_field(object, "device", 256), text_field(object, "kind", 32)};
  // A later release may have more statuses, and its report must still be readable.
  device.status = status_named(text_field(object, "status")).value_or(Status::unknown);
  device.is_present = object.value("present", true);
  if (device.device.empty()) throw std::runtime_error("a device has no name");
  for (const DeviceDetail& detail : device_details) {
    const Json value = object.value(detail.name, Json());
    device.*detail.value = value.is_number_unsigned() ? value.dump() : text_field(object, detail.name, 256);
  }
  return device;
}

std::vector<Device> devices_from(const Json& array) {
  std::vector<Device> devices;
  for (const auto& each : array) devices.push_back(reported_device_from(each));
  return devices;
}

}  // namespace accelvitals
