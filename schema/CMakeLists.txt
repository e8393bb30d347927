# Generates C for the messages into the build tree; it is included as "schema/NAME.pb-c.h".
find_program(PROTOC_C protoc-c REQUIRED)
find_library(NANOPB_LIBRARY protobuf-nanopb REQUIRED)

set(messages xla_data xla_hlo tensor argument)
list(TRANSFORM messages APPEND .proto OUTPUT_VARIABLE protos)
list(TRANSFORM messages APPEND .pb-c.c OUTPUT_VARIABLE sources)
list(TRANSFORM messages APPEND .pb-c.h OUTPUT_VARIABLE headers)
list(TRANSFORM protos PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_custom_command(OUTPUT ${sources} ${headers} DEPENDS ${protos}
  COMMAND ${PROTOC_C} -I${CMAKE_CURRENT_SOURCE_DIR} --c_out=. ${protos})

add_library(reprise_schema STATIC ${sources})
target_include_directories(reprise_schema SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_link_libraries(reprise_schema PUBLIC PkgConfig::CODEC_DEPS ${NANOPB_LIBRARY})
# protoc-c leaves out the braces in the initializer of a oneof.
target_compile_options(reprise_schema PRIVATE -Wno-missing-braces)
