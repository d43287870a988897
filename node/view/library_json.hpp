#pragma once

#include "node/json.hpp"
#include "node/view/library.hpp"

namespace accelvitals {

ACCELVITALS_JSON_ENUM(ElfDefect, {{ElfDefect::none, "none"},
                                  {ElfDefect::unreadable, "unreadable"},
                                  {ElfDefect::empty, "empty"},
                                  {ElfDefect::not_elf, "not_elf"},
                                  {ElfDefect::truncated, "truncated"},
                                  {ElfDefect::malformed, "malformed"},
                                  {ElfDefect::not_shared, "not_shared"}})
ACCELVITALS_JSON_ENUM(Origin, {{Origin::direct, "direct"},
                               {Origin::rpath, "rpath"},
                               {Origin::library_path, "library_path"},
                               {Origin::setting, "setting"},
                               {Origin::runpath, "runpath"},
                               {Origin::cache, "cache"},
                               {Origin::system, "system"}})
ACCELVITALS_JSON_ENUM(PassedOver::Why, {{PassedOver::Why::dangling, "dangling"},
                                        {PassedOver::Why::unreadable, "unreadable"},
                                        {PassedOver::Why::foreign, "foreign"}})
ACCELVITALS_JSON(ElfHeader, type, machine, native_class, has_dynamic_section, no_default_folders, binds_at_once,
                 is_position_independent_program, interpreter, soname, needed, rpath, runpath)
ACCELVITALS_JSON(Library, path, real_path, origin, folder, header, defect, defect_detail, rpath_owner)
ACCELVITALS_JSON(PassedOver, path, why, detail, is_link_loop)
ACCELVITALS_JSON(Lookup, library, passed_over)

}  // namespace accelvitals
