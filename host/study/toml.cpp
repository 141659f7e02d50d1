// toml++ is compiled once, here.
#define TOML_IMPLEMENTATION
#include <toml++/toml.h>
