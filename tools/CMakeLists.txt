file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp)
add_executable(weightscape ${sources})
target_link_libraries(weightscape PRIVATE weightscape_host weightscape_program)
target_include_directories(weightscape SYSTEM PRIVATE ${CLI11_INCLUDE_DIR} ${JSON_INCLUDE_DIR})
set_source_files_properties(commands/plot.cpp PROPERTIES
  COMPILE_DEFINITIONS WEIGHTSCAPE_VENV_PYTHON="${PROJECT_SOURCE_DIR}/.venv/bin/python")

# `weightscape plot` looks for the Python package relative to itself.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/weightscape)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/python ${PROJECT_BINARY_DIR}/share/weightscape/python SYMBOLIC)
