// A user's program, which runs a job and then leaves a file of its own for HDF5 to close at exit.

#include <hdf5.h>

#include <weightscape/weightscape.hpp>

int main() {
  namespace ws = weightscape::api;
  ws::map(ws::Toml{"network = {activation = 'tanh', weights = 0.5}"}, {.output = "map.h5"});
  const hid_t file = H5Fcreate("own.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t data = H5Dcreate2(file, "answer", H5T_NATIVE_INT, H5Screate(H5S_SCALAR), H5P_DEFAULT,
                                H5P_DEFAULT, H5P_DEFAULT);
  const int answer = 42;
  H5Dwrite(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, &answer);
  H5E_auto2_t print_errors = nullptr;
  H5Eget_auto2(H5E_DEFAULT, &print_errors, nullptr);
  return print_errors == nullptr ? 1 : 0;
}
