#include "daemon/capture/anonymize.hpp"

#include <arpa/inet.h>

#include <array>
#include <ranges>
#include <regex>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "daemon/capture/address_mask.hpp"

namespace accelvitals {
namespace {

using Replace = std::function<std::string(const std::string&)>;

bool is_word_character(char character) { return std::isalnum(static_cast<unsigned char>(character)) != 0; }

bool has_digit(const std::string& value) { return value.find_first_of("0123456789") != std::string::npos; }

/// Replaces the first group of each match.
std::string replace_matches(const std::string& value, const std::regex& pattern, const Replace& replace) {
  std::string result;
  auto copied = value.begin();
  for (std::sregex_iterator match(value.begin(), value.end(), pattern); match != std::sregex_iterator(); ++match) {
    result.append(copied, (*match)[1].first).append(replace((*match)[1]));
    copied = (*match)[1].second;
  }
  return result.append(copied, value.end());
}

std::string replace_word(std::string value, const std::string& word, const std::string& by) {
  for (std::size_t at = 0; (at = value.find(word, at)) != std::string::npos;) {
    const std::size_t end = at + word.size();
    const bool is_whole = (at == 0 || !is_word_character(value[at - 1])) && !is_word_character(value[end]);
    if (is_whole) value.replace(at, word.size(), by);
    at += is_whole ? by.size() : 1;
  }
  return value;
}

std::string bytes_of_hex(std::string spelled) {
  std::erase_if(spelled, [](char character) { return !is_word_character(character); });
  std::string bytes;
  for (std::size_t at = 0; at + 1 < spelled.size(); at += 2)
    bytes += static_cast<char>(parse_integer<unsigned char>(spelled.substr(at, 2), 16).value_or(0));
  return bytes;
}

/// With the separators of `model`.
std::string hex_like(std::string model, const std::string& bytes) {
  std::string digits;
  for (const char byte : bytes) digits += text("{:02x}", int{static_cast<unsigned char>(byte)});
  for (std::size_t next = 0; char& character : model) {
    if (is_word_character(character)) character = digits.at(next++);
  }
  return model;
}

/// It goes over the capture twice: first to learn the values, and then to replace them.
class Anonymizer {
 public:
  Json apply(Json capture) {
    const std::string node = capture.at("node");
    for (const std::string& name : {node, std::string(before(node, "."))}) learn_host(name, "node");
    visit(capture, "");
    is_learning_ = false;
    visit(capture, "");
    capture["node"] = "node";
    capture["report"]["node"] = "node";
    return capture;
  }

 private:
  void visit(Json& json, const std::string& key) {  // NOLINT(misc-no-recursion): a capture's depth is limited
    if (json.is_string()) {
      visit_text(json.get_ref<std::string&>(), key);
    } else if (json.is_array()) {
      for (Json& item : json) visit(item, key);
    } else if (json.is_object()) {
      Json renamed = Json::object();
      for (const auto& [name, value] : json.items()) {
        visit(value, name);
        renamed[replaced(name, "")] = std::move(value);
      }
      json = std::move(renamed);
    }
  }

  void visit_text(std::string& value, const std::string& key) {  // NOLINT(misc-no-recursion): as above
    // A probe's state and the names of its parts are JSON inside a text.
    if (Json inner = value.starts_with('{') ? Json::parse(value, nullptr, false) : Json(); inner.is_object()) {
      visit(inner, key);
      value = dump(inner);
      return;
    }
    if (key == "note") value.clear();
    if (is_learning_ && contains(key, "serial")) learn_serial(value);
    value = replaced(value, key);
  }

  std::string replaced(std::string value, const std::string& key) {
    const auto apply = [&](const std::regex& pattern, const Replace& replace) {
      if (std::string result = replace_matches(value, pattern, replace); !is_learning_) value = std::move(result);
    };
    if (contains(value, "pod/")) apply(pod_, [&](const auto& pod) { return alias(jobs_, pod, "namespace/name"); });
    if (contains(value, "container/")) apply(container_, [&](const auto& id) { return alias(jobs_, id, "id"); });
    if (contains(value, "erial")) apply(logged_serial_, [&](const auto& serial) { return learn_serial(serial); });
    if (contains(value, ":/")) apply(file_server_, [&](const auto& name) { return learn_host(name, "server"); });
    if (contains(value, "/home/")) apply(home_, [&](const auto& user) { return alias(users_, user, "user"); });
    if (has_digit(value)) {
      apply(uuid_, [&](const auto& uuid) { return hex_like(uuid, mask(uuids_, bytes_of_hex(uuid))); });
      apply(colon_address_, [&](const auto& address) { return colon_address(address); });
      // A version of four numbers looks like an address.
      if (!std::regex_search(key, version_key_)) apply(ipv4_, [&](const auto& address) { return ipv4(address); });
    }
    if (is_learning_) return value;
    // Backwards, so that a host's full name comes before its short one.
    for (const auto& [word, stand_in] : words_ | std::views::reverse) value = replace_word(value, word, stand_in);
    return value;
  }

  static std::string alias(std::map<std::string, std::string>& aliases, const std::string& name, const char* stem) {
    return aliases.try_emplace(name, text("{}{}", stem, aliases.size() + 1)).first->second;
  }

  /// A host with a plain word for its name, such as "gpu", is not looked for in other text.
  std::string learn_host(const std::string& name, const char* stem) {
    if (name.size() < 3 || (!has_digit(name) && name.find_first_of(".-") == std::string::npos)) return stem;
    if (std::isalpha(static_cast<unsigned char>(name[0])) != 0) alias(words_, name, stem);
    return name;
  }

  std::string learn_serial(const std::string& serial) {
    if (serial.size() >= 5 && serial.find_first_of("123456789") != std::string::npos) alias(words_, serial, "SERIAL");
    return serial;
  }

  std::string mask(AddressMask& kind, const std::string& bytes) const {
    if (!is_learning_) return kind.masked(bytes);
    kind.note(bytes);
    return bytes;
  }

  /// Loopback, link-local and multicast addresses and netmasks name no site.
  std::string ipv4_bytes(const std::string& bytes) {
    const auto first = static_cast<unsigned char>(bytes[0]);
    return first == 0 || first == 127 || first >= 224 || bytes.starts_with("\xa9\xfe") ? bytes : mask(ipv4s_, bytes);
  }

  /// The second half of a GID is the port's GUID.
  std::string ipv6_bytes(const std::string& bytes) {
    if (bytes.starts_with(std::string(10, '\0')))
      return bytes.substr(0, 12) + (bytes[10] == 0 ? bytes.substr(12) : ipv4_bytes(bytes.substr(12)));
    return mask(networks_, bytes.substr(0, 8)) + mask(guids_, bytes.substr(8));
  }

  std::string ipv4(const std::string& spelled) { return internet_address(AF_INET, spelled); }

  std::string internet_address(int family, const std::string& spelled) {
    std::string bytes(family == AF_INET ? 4 : 16, '\0');
    if (::inet_pton(family, spelled.c_str(), bytes.data()) != 1) return spelled;
    bytes = family == AF_INET ? ipv4_bytes(bytes) : ipv6_bytes(bytes);
    std::array<char, INET6_ADDRSTRLEN> buffer{};
    return ::inet_ntop(family, bytes.data(), buffer.data(), buffer.size());
  }

  std::string colon_address(const std::string& spelled) {
    const Strings groups = split(spelled, ':');
    const auto has = [&](std::size_t count, std::size_t digits) {
      return groups.size() == count && std::ranges::all_of(groups, [&](auto& group) { return group.size() == digits; });
    };
    const std::string bytes = bytes_of_hex(spelled);
    if (has(8, 4)) return hex_like(spelled, ipv6_bytes(bytes));
    if (has(4, 4) || has(8, 2)) return hex_like(spelled, mask(guids_, bytes));
    if (has(6, 2)) return hex_like(spelled, mask(macs_, bytes));
    if (has(20, 2)) return hex_like(spelled, bytes.substr(0, 4) + ipv6_bytes(bytes.substr(4)));  // IPoIB
    return contains(spelled, ".") ? spelled : internet_address(AF_INET6, spelled);
  }

  bool is_learning_ = true;
  std::map<std::string, std::string> words_;  ///< Replaced wherever they stand.
  std::map<std::string, std::string> users_;
  std::map<std::string, std::string> jobs_;
  AddressMask uuids_{0};
  AddressMask guids_{0};
  AddressMask macs_{0};
  AddressMask networks_{16};
  AddressMask ipv4s_{8};
  // Each repeat is bounded, since std::regex recurses.
  std::regex logged_serial_{R"([Ss]erial [Nn]umber:? (\w{1,64}))"};
  std::regex file_server_{R"((?:^| )([\w.-]{1,100}):/(?!/))"};
  std::regex home_{R"(/home/([\w.-]{1,64}))"};
  std::regex pod_{R"((?:^|[^\w/-])pod/((?:[a-z0-9-]{1,63}/)?[a-z0-9.-]{0,252}[a-z0-9]))"};
  std::regex container_{R"(\bcontainer/([[:xdigit:]]{12})\b)"};
  std::regex uuid_{R"(\b([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12})\b)"};
  std::regex colon_address_{
      R"((?:^|[^\w:.])([[:xdigit:]]{1,4}(?::[[:xdigit:]]{0,4}){1,18}:(?::|[[:xdigit:]]{0,4}\b|\B))(?!\w|\.\d))"};
  std::regex ipv4_{R"((?:^|[^\w.-])((?:\d{1,3}\.){3}\d{1,3})(?![\w+~-]|\.\w))"};
  std::regex version_key_{"version|release|firmware|vbios"};
};

}  // namespace

Json anonymized(Json capture) { return Anonymizer().apply(std::move(capture)); }

}  // namespace accelvitals
