file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(reprise_runtime_objects OBJECT ${sources})
target_include_directories(reprise_runtime_objects PUBLIC include ../codec/include ${PROJECT_SOURCE_DIR})

# Neither flag changes a value; without them, loops that hold a comparison or a root stay scalar.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.c)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS
  "-ftree-vectorize;-fno-math-errno;-fno-trapping-math")

# The runtime uses the codec's internals, so its shared library takes them from the archive.
reprise_add_libraries(runtime reprise::codec Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_libraries(reprise_runtime INTERFACE reprise::codec)
if(REPRISE_SHARED)
  target_link_libraries(reprise_runtime_shared INTERFACE reprise::codec_shared)
endif()
