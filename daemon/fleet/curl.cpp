#include "daemon/fleet/curl.hpp"

#include "daemon/shared_library.hpp"

namespace accelvitals::fleet {
namespace {

Curl open_curl() {
  const SharedLibrary library("libcurl.so.4", "this command needs libcurl", "libcurl4 or libcurl");
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = library.find<Function>(name);
  };
  Curl curl;
  find(curl.easy_init, "curl_easy_init");
  find(curl.easy_cleanup, "curl_easy_cleanup");
  find(curl.easy_setopt, "curl_easy_setopt");
  find(curl.easy_getinfo, "curl_easy_getinfo");
  find(curl.easy_strerror, "curl_easy_strerror");
  find(curl.multi_init, "curl_multi_init");
  find(curl.multi_cleanup, "curl_multi_cleanup");
  find(curl.multi_add_handle, "curl_multi_add_handle");
  find(curl.multi_remove_handle, "curl_multi_remove_handle");
  find(curl.multi_perform, "curl_multi_perform");
  find(curl.multi_wait, "curl_multi_wait");
  find(curl.multi_info_read, "curl_multi_info_read");
  find(curl.multi_strerror, "curl_multi_strerror");
  find(curl.slist_append, "curl_slist_append");
  find(curl.slist_free_all, "curl_slist_free_all");
  return curl;
}

}  // namespace

const Curl& Curl::load() {
  static const Curl curl = open_curl();
  return curl;
}

}  // namespace accelvitals::fleet
