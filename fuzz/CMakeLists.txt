# NAME_fuzz.c is the program NAME_fuzz: a libFuzzer target if the build is instrumented for one, and
# otherwise a test that replays corpus/NAME.
add_library(reprise_fuzz_driver OBJECT driver.c)
add_custom_target(fuzzers)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_fuzz.c)
foreach(source IN LISTS sources)
  string(REGEX REPLACE "_fuzz\\.c$" "" name ${source})
  add_executable(${name}_fuzz ${source})
  add_dependencies(fuzzers ${name}_fuzz)
  target_include_directories(${name}_fuzz PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_fuzz PRIVATE reprise::runtime reprise_schema m)
  # libFuzzer has no header that declares a target's entry point.
  target_compile_options(${name}_fuzz PRIVATE -Wno-missing-prototypes)
  if(REPRISE_SANITIZE MATCHES fuzzer)
    target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(${name}_fuzz PRIVATE reprise_fuzz_driver)
    add_test(NAME ${name}_fuzz COMMAND ${name}_fuzz ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
  endif()
endforeach()
