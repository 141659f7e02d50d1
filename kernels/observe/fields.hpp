#pragma once

// A group of result fields is declared once, as a template over what holds a field: a pointer in a launch, or
// a vector on the host. each_field(visit, groups...) calls visit(field, arrays...) for each.

namespace weightscape {

struct FieldInfo {
  const char* name;         // in a result file
  const char* description;  // likewise
  bool per_variable = false;
};

template <class T>
using Pointer = T*;

template <template <class> class Array, template <template <class> class> class... Groups>
struct FieldGroups : Groups<Array>... {
  static void each_field(const auto& visit, auto&... groups) {
    (Groups<Array>::each_field(visit, groups...), ...);
  }
};

}  // namespace weightscape
