foreach(name IN ITEMS a b)
  add_library(${name} SHARED ${example}/${name}.cu)
  target_link_libraries(${name} PRIVATE common)
endforeach()
