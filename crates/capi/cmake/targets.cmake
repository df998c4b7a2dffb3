# Declares reglaze::static and reglaze::shared, for the build tree and for the installed package alike.
function(reglaze_add_targets scope include_dir static_library shared_library import_library system_libraries)
  add_library(reglaze::static STATIC IMPORTED ${scope})
  set_target_properties(reglaze::static PROPERTIES
    IMPORTED_LOCATION "${static_library}"
    INTERFACE_INCLUDE_DIRECTORIES "${include_dir}"
    INTERFACE_LINK_LIBRARIES "${system_libraries}")

  add_library(reglaze::shared SHARED IMPORTED ${scope})
  set_target_properties(reglaze::shared PROPERTIES
    IMPORTED_LOCATION "${shared_library}"
    INTERFACE_INCLUDE_DIRECTORIES "${include_dir}")
  if(WIN32)
    set_target_properties(reglaze::shared PROPERTIES IMPORTED_IMPLIB "${import_library}")
  endif()
endfunction()
