#pragma once

// The spectra of some cells, as arrays.

#include <string_view>
#include <vector>

#include "kernels/spectrum/launch.hpp"

namespace weightscape {

// One spectrum for each cell, largest exponent first.
struct SpectrumColumns {
  int width = 0;
  std::vector<double> exponents, errors;
  std::vector<std::int16_t> positive_count;
  std::vector<double> growth;  // if kept: in nats, cell by exponent by block
};

template <class T>
using HostArray = std::vector<T>;

struct Spectra : CellFields<HostArray> {
  SpectrumColumns whole, conditional;

  // Room for what the launch reports of so many cells.
  Spectra(const SpectrumLaunch& launch, std::int64_t cells, bool keeps_growth);

  // Points the launch's outputs at place(array) for each array.
  template <class Place>
  void attach(SpectrumLaunch& launch, const Place& place) {
    for (const auto& [request, columns] :
         {std::pair(&launch.whole, &whole), {&launch.conditional, &conditional}}) {
      request->exponents = place(columns->exponents);
      request->errors = place(columns->errors);
      request->positive_count = place(columns->positive_count);
      request->growth = place(columns->growth);
    }
    each_field([&](FieldInfo /*field*/, auto& array, auto*& pointer) { pointer = place(array); }, *this,
               launch);
  }

  // Takes these cells' values from the rows of another.
  void replace(const std::vector<std::int64_t>& cells, const Spectra& rows);
};

// The spectra that `launch` asks for, from those of the Jacobian's blocks along the same orbits.
Spectra unite(SpectrumLaunch launch, const std::vector<Spectra>& parts, bool keeps_growth);

std::string_view name_of(Status status);
std::string_view name_of(Regime regime);

}  // namespace weightscape
